// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "KernelTypes.h"
#include "support/Scale.h"
#include "support/Workspace.h"

namespace offload::test {
namespace {

class Cooperation : public DeviceTest {
protected:
  template <typename... Ts>
  ol_result_t run(const char *Name, const Grid &Shape, Ts... Values) {
    return launch(Queue, kernel(Name, "Cooperation"), Shape, Values...);
  }

  ol_result_t touchBothKinds(ol_queue_handle_t On, uint32_t *Out,
                             uint32_t Size) {
    return launch(On, kernel("touchBothKinds", "DynamicMemory"),
                  line(1, 2, Size), Out, Size);
  }

  uint32_t mostDynamicBytes() const {
    return deviceInfo<uint64_t>(OL_DEVICE_INFO_WORK_GROUP_LOCAL_MEM_SIZE) -
           MixedStaticBytes;
  }
};

TEST_F(Cooperation, GroupsHaveTheirOwnStaticMemory) {
  uint32_t *Sums = shared(50);
  ASSERT_OK(run("sumInStaticMemory", line(50, 64), Sums));
  EXPECT_EQ(read(Sums, 50), sequence(50, 63 * 64 / 2, 64 * 64));
}

TEST_F(Cooperation, GroupsHaveTheirOwnDynamicMemory) {
  uint32_t *Out = shared(400);
  const Grid Shape = line(4, 100, 400);
  ASSERT_OK(launch(Queue, kernel("reverseInDynamicMemory", "DynamicMemory"),
                   Shape, Out));
  for (uint32_t Group = 0; Group < 4; ++Group)
    EXPECT_EQ(read(Out + Group * 100, 100),
              sequence(100, Group * 100 + 99, -1));
  ASSERT_OK(
      launch(Queue, kernel("sumInDynamicMemory", "DynamicMemory"), Shape, Out));
  EXPECT_EQ(read(Out, 4), sequence(4, 200, 0));
}

TEST_F(Cooperation, DynamicMemoryReachesTheDevicesLimit) {
  const uint32_t Most = mostDynamicBytes();
  for (size_t Size :
       {size_t{2}, 47 * KiB + 1, 48 * KiB, 100 * KiB, size_t{Most}}) {
    uint32_t *Out = shared();
    ASSERT_OK(touchBothKinds(Queue, Out, std::min<size_t>(Size, Most)));
    EXPECT_EQ(read(Out, 1)[0], 7U) << Size;
  }
  EXPECT_FAILS(touchBothKinds(Queue, shared(), Most + 1), INVALID_ARGUMENT,
               "touchBothKinds");
  expectWorking();
}

TEST_F(Cooperation, LargeAndSmallDynamicMemoryMayRace) {
  const uint32_t Rounds = scaled(10'000, 300), Most = mostDynamicBytes();
  inThreads(2, [&](unsigned Thread) {
    ol_queue_handle_t Own = newQueue();
    uint32_t *Out = shared();
    for (uint32_t Round = 0; Round < Rounds; ++Round)
      ASSERT_OK(touchBothKinds(Own, Out, Thread ? 4 : Most - Rounds + Round));
    ASSERT_OK(olSyncQueue(Own));
    EXPECT_EQ(*Out, 7U);
  });
}

TEST_F(Cooperation, BarriersWorkInLoops) {
  constexpr uint32_t Rounds = 9;
  for (uint32_t Size : {1, 33, 256, 1024}) {
    uint32_t *Out = shared(2 * Size);
    ASSERT_OK(run("rotateThroughBarriers", line(2, Size), Out, Rounds));
    std::vector<uint32_t> Wanted(2 * Size);
    for (uint32_t Item = 0; Item < 2 * Size; ++Item)
      Wanted[Item] = (Item + Rounds) % Size;
    EXPECT_EQ(read(Out, 2 * Size), Wanted);
  }
}

TEST_F(Cooperation, LanesExchangeValues) {
  const auto Lanes = deviceInfo<uint32_t>(OL_DEVICE_INFO_NUM_LANES);
  const auto EveryNth = [&](uint32_t Step, uint32_t First) {
    uint64_t Mask = 0;
    for (uint32_t Lane = First; Lane < Lanes; Lane += Step)
      Mask |= uint64_t{1} << Lane;
    return Mask;
  };
  auto *Results = shared<LaneResults>(2 * Lanes);
  ASSERT_OK(run("laneOperations", line(1, 2 * Lanes), Results));
  ASSERT_OK(olSyncQueue(Queue));
  for (uint32_t Item = 0; Item < 2 * Lanes && !HasFailure(); ++Item) {
    SCOPED_TRACE(Item);
    const LaneResults &Found = Results[Item];
    const uint32_t Lane = Item % Lanes, First = Item - Lane;
    EXPECT_EQ(Found.Lane, Lane);
    EXPECT_EQ(Found.Lanes, Lanes);
    EXPECT_EQ(Found.Ballot, EveryNth(3, 0));
    EXPECT_EQ(Found.First, First);
    EXPECT_EQ(Found.Next, First + (Lane + 1) % Lanes);
    EXPECT_EQ(Found.Wide, (uint64_t{Lane ^ 1} << 32) + (Item ^ 1));
    EXPECT_EQ(Found.Sum, Lanes * (Lanes - 1) / 2);
    EXPECT_EQ(Found.Scan, Lane * (Lane + 1) / 2);
    EXPECT_EQ(Found.MatchAny, EveryNth(4, Lane % 4));
    EXPECT_EQ(Found.MatchAll, EveryNth(1, 0));
    EXPECT_EQ(Found.MatchNone, 0U);
    EXPECT_EQ(Found.EvenSum, Lane % 2 ? 0 : Lanes / 2 * (Lanes / 2 - 1));
  }
}

TEST_F(Cooperation, AtomicsLoseNoUpdate) {
  constexpr uint32_t Items = 16 * 64;
  auto *Results = allocate<AtomicResults>(1);
  ASSERT_OK(fill(Queue, Results, {}));
  ASSERT_OK(run("atomics", line(16, 64), Results));
  const AtomicResults Found = read(Results, 1)[0];
  EXPECT_EQ(Found.Count, Items);
  EXPECT_EQ(Found.SwappedCount, Items);
  EXPECT_EQ(Found.WideSum, uint64_t{Items} << 33);
  EXPECT_EQ(Found.Maximum, Items - 1);
  EXPECT_EQ(Found.Bits, 0x7FFFFFFFU);
  EXPECT_EQ(Found.FloatSum, Items * 0.5F);
}

} // namespace
} // namespace offload::test
