// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "support/Backends.h"
#include "support/Workspace.h"

namespace offload::test {
namespace {

class Launches : public DeviceTest {
protected:
  static size_t volume(ol_dimensions_t Extent) {
    return size_t{Extent.x} * Extent.y * Extent.z;
  }

  ol_result_t countGroups(const Grid &Shape) {
    return launch(Queue, kernel("countGroups"), Shape, Count);
  }

  uint32_t *Count = shared();
};

TEST_F(Launches, WithoutAQueueAreCompleteOnReturn) {
  for (ol_alloc_type_t Kind : {OL_ALLOC_TYPE_HOST, OL_ALLOC_TYPE_MANAGED}) {
    uint32_t *Out = shared(64, Kind);
    ASSERT_OK(launch(nullptr, kernel("storeIds"), OneGroup, Out));
    EXPECT_EQ(std::vector(Out, Out + 64), sequence(64));
  }
}

TEST_F(Launches, ShowTheKernelTheirShape) {
  uint32_t *Seen = shared(6);
  for (const Grid &Shape :
       {Grid{3, {2, 3, 4}, {5, 6, 7}}, Grid{3, {64, 16, 8}, {32, 4, 2}}}) {
    ASSERT_OK(launch(Queue, kernel("storeShape"), Shape, Seen, Seen + 3));
    const auto [Dimensions, Groups, Items, Dynamic] = Shape;
    EXPECT_EQ(read(Seen, 6), (std::vector{Groups.x, Groups.y, Groups.z, Items.x,
                                          Items.y, Items.z}));
  }
}

TEST_F(Launches, RunEachItemOnceWhateverDimensionsSays) {
  const auto Largest = deviceInfo<uint32_t>(OL_DEVICE_INFO_MAX_WORK_GROUP_SIZE);
  for (const Grid &Shape :
       {Grid{0, {3, 2, 5}, {7, 3, 2}}, Grid{1, {1, 4, 1}, {1, 1, 33}},
        Grid{99, {257, 1, 1}, {1, 1, 1}}, line(3, Largest)}) {
    const size_t Items = volume(Shape.NumGroups) * volume(Shape.GroupSize);
    uint32_t *Out = shared(Items);
    ASSERT_OK(launch(Queue, kernel("addPositions"), Shape, Out));
    EXPECT_EQ(read(Out, Items), sequence(Items));
  }
}

TEST_F(Launches, RunLongGridsWhole) {
  constexpr uint32_t Groups = (1 << 21) + 1;
  Count = allocate(1);
  ASSERT_OK(fill(Queue, Count, 0));
  ASSERT_OK(countGroups(line(Groups, 1)));
  ASSERT_OK(countGroups({2, {1, 65535, 1}, {1, 1, 1}}));
  EXPECT_EQ(read(Count, 1)[0], Groups + 65535);
}

TEST_F(Launches, RefuseGridsThatCannotRunWhole) {
  const auto MostItems = deviceInfo<ol_dimensions_t>(
      OL_DEVICE_INFO_MAX_WORK_GROUP_SIZE_PER_DIMENSION);
  const auto MostGroups =
      deviceInfo<ol_dimensions_t>(OL_DEVICE_INFO_MAX_WORK_SIZE_PER_DIMENSION);
  std::vector<Grid> Impossible = {{2, {1, 1, 1}, {MostItems.x, 2, 1}},
                                  {2, {1, 1, 1}, {65536, 65536, 1}},
                                  line(1, 1, (size_t{1} << 32) + 16),
                                  line(1, 1, SIZE_MAX)};
  for (auto Axis :
       {&ol_dimensions_t::x, &ol_dimensions_t::y, &ol_dimensions_t::z}) {
    // Where the limit is UINT32_MAX, one more is zero.
    for (uint32_t Groups : {0U, MostGroups.*Axis + 1})
      Impossible.emplace_back(OneItem).NumGroups.*Axis = Groups;
    for (uint32_t Items : {0U, MostItems.*Axis + 1})
      Impossible.emplace_back(OneItem).GroupSize.*Axis = Items;
  }
  for (const Grid &Shape : Impossible)
    EXPECT_FAILS(countGroups(Shape), INVALID_ARGUMENT, "countGroups");
  EXPECT_FAILS(countGroups({3, {1, 1, 1}, {4, 0, 2}}), INVALID_ARGUMENT,
               "the group is 4x0x2");
  EXPECT_EQ(read(Count, 1)[0], 0U);
  expectWorking();
}

TEST_F(Launches, NeedAKernel) {
  ol_symbol_handle_t Variable = variable("Table");
  size_t Size = 0;
  EXPECT_FAILS(launch(Queue, Variable, OneItem), SYMBOL_KIND, "Table");
  EXPECT_FAILS(olCalculateOptimalOccupancy(Device, Variable, 0, &Size),
               SYMBOL_KIND);
  EXPECT_FAILS(
      olGetKernelMaxCooperativeGroupCount(Device, Variable, &OneItem, Count),
      SYMBOL_KIND);
}

TEST_F(Launches, NeedQueueAndKernelOfTheirDevice) {
  for (ol_device_handle_t Each : allDevices()) {
    if (Each == Device)
      continue;
    Workspace Other(Each);
    ol_symbol_handle_t Foreign = Other.kernel("doNothing");
    size_t Size = 0;
    for (ol_result_t Result :
         {launch(Other.Queue, kernel("doNothing"), OneItem),
          launch(Other.Queue, variable("Table"), OneItem),
          launch(Queue, Foreign, OneItem), launch(nullptr, Foreign, OneItem),
          olCalculateOptimalOccupancy(Device, Foreign, 0, &Size),
          olGetKernelMaxCooperativeGroupCount(Device, Foreign, &OneItem,
                                              Count)})
      EXPECT_FAILS(Result, INVALID_DEVICE);
  }
  expectWorking();
}

TEST_F(Launches, CheckPropertiesAfterTheSymbolAndBeforeTheGrid) {
  bool No = false;
  ol_kernel_launch_prop_t List[] = {
      {OL_KERNEL_LAUNCH_PROP_TYPE_IS_COOPERATIVE, &No},
      OL_KERNEL_LAUNCH_PROP_END,
      {OL_KERNEL_LAUNCH_PROP_TYPE_FORCE_UINT32, &No},
      OL_KERNEL_LAUNCH_PROP_END};
  ol_symbol_handle_t Kernel = kernel("doNothing");
  EXPECT_OK(launchWith(List, Queue, Kernel, OneItem));
  EXPECT_OK(launchWith(List + 1, Queue, Kernel, OneItem));
  EXPECT_FAILS(launchWith(List + 2, Queue, variable("Table"), OneItem),
               SYMBOL_KIND);
  EXPECT_FAILS(launchWith(List + 2, Queue, Kernel, line(1, 1, SIZE_MAX)),
               INVALID_ENUMERATION);
  List[0].data = nullptr;
  EXPECT_FAILS(launchWith(List, Queue, Kernel, OneItem), INVALID_NULL_POINTER);
}

TEST_F(Launches, RunWithTheSuggestedGroupSize) {
  const auto Most =
      deviceInfo<size_t>(OL_DEVICE_INFO_WORK_GROUP_LOCAL_MEM_SIZE);
  ol_symbol_handle_t Kernel = kernel("countGroups");
  size_t Size = 0;
  for (size_t Dynamic : {size_t{0}, KiB, Most}) {
    ASSERT_OK(olCalculateOptimalOccupancy(Device, Kernel, Dynamic, &Size));
    ASSERT_OK(countGroups(line(1, Size, Dynamic)));
  }
  EXPECT_EQ(read(Count, 1)[0], 3U);
  EXPECT_FAILS(olCalculateOptimalOccupancy(Device, Kernel, Most + 1, &Size),
               INVALID_ARGUMENT);
}

TEST_F(Launches, CooperateUpToTheReportedCount) {
  bool Yes = true;
  const ol_kernel_launch_prop_t Together[] = {
      {OL_KERNEL_LAUNCH_PROP_TYPE_IS_COOPERATIVE, &Yes},
      OL_KERNEL_LAUNCH_PROP_END};
  ol_symbol_handle_t Meet = kernel("meetAllGroups", "Cooperation");
  const auto Ask = [&](const Grid &Shape, uint32_t &Groups) {
    return olGetKernelMaxCooperativeGroupCount(Device, Meet, &Shape, &Groups);
  };
  uint32_t Most = 0, Same = 0;
  if (!testedBackend().can(Ability::CooperativeLaunch)) {
    EXPECT_FAILS(Ask(OneGroup, Most), UNSUPPORTED);
    EXPECT_FAILS(launchWith(Together, Queue, Meet, OneGroup, Count),
                 UNSUPPORTED);
    return;
  }

  uint32_t *Arrived = allocate(1);
  for (size_t Dynamic : {size_t{0}, 60 * KiB}) {
    ASSERT_OK(Ask(line(1, 64, Dynamic), Most));
    ASSERT_OK(Ask({1, {}, {64, 0, 7}, Dynamic}, Same));
    EXPECT_EQ(Same, Most);
    ASSERT_OK(fill(Queue, Arrived, 0));
    ASSERT_OK(
        launchWith(Together, Queue, Meet, line(Most, 64, Dynamic), Arrived));
    EXPECT_EQ(read(Arrived, 1)[0], Most);
    for (uint32_t TooMany : {Most + 1, 2 * Most})
      EXPECT_FAILS(launchWith(Together, Queue, Meet, line(TooMany, 64, Dynamic),
                              Arrived),
                   INVALID_ARGUMENT, "meetAllGroups");
  }
  EXPECT_FAILS(Ask(line(1, 1 << 20), Most), INVALID_ARGUMENT);
  expectWorking();
}

} // namespace
} // namespace offload::test
