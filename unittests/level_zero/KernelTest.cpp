// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Kernels and their arguments, on any Level Zero GPU.

#include "LevelZeroTest.h"
#include "support/Backends.h"

#include <cmath>

namespace offload::test {
namespace {

using PointerInStruct = DeviceTest;

TEST_F(PointerInStruct, ReachesEachKindOfMemoryAlone) {
  for (ol_alloc_type_t Kind : AllKinds) {
    Workspace Own(Device);
    uint32_t *Words = Own.allocate(64, Kind);
    ASSERT_OK(storeThroughStruct(Own, Words));
    EXPECT_EQ(Own.read(Words, 64), sequence(64)) << "kind " << Kind;
  }
}

TEST_F(PointerInStruct, ReachesKindsAllocatedAfterTheFirstLaunch) {
  ASSERT_OK(launch(Queue, kernel("callFunctionObject", "Arguments"), OneItem,
                   ScaleAndAdd{}));
  for (ol_alloc_type_t Kind : AllKinds) {
    uint32_t *Words = allocate(2, Kind);
    ASSERT_OK(fill(Queue, Words, 5, 2));
    ASSERT_OK(launch(Queue, kernel("callFunctionObject", "Arguments"), OneItem,
                     ScaleAndAdd{2, Words, Words + 1, 1}));
    EXPECT_EQ(read(Words, 2), (std::vector{5U, 15U})) << "kind " << Kind;
  }
}

TEST_F(PointerInStruct, ReachesRegisteredMemory) {
  std::vector<uint32_t> Words(64);
  void *Mapped = nullptr;
  ASSERT_OK(olMemRegister(Device, Words.data(), 256,
                          OL_MEMORY_REGISTER_FLAG_LOCK_MEMORY, &Mapped));
  Workspace Later(Device);
  for (Workspace *Space : {static_cast<Workspace *>(this), &Later}) {
    std::ranges::fill(Words, 0);
    // Some real drivers must import it instead.
    if (ol_result_t Refusal =
            storeThroughStruct(*Space, static_cast<uint32_t *>(Mapped))) {
      EXPECT_FALSE(testedBackend().IsSimulated());
      EXPECT_FAILS(Refusal, UNSUPPORTED, "pointer parameter");
      continue;
    }
    ASSERT_OK(olSyncQueue(Space->Queue));
    EXPECT_EQ(Words, sequence(64));
  }
  ASSERT_OK(olMemUnregister(Device, Words.data(),
                            OL_MEMORY_REGISTER_FLAG_UNLOCK_MEMORY));
}

class GroupLocalArgument : public DeviceTest {
protected:
  ol_result_t reverse(ol_queue_handle_t On, uint32_t *Out, uint32_t Items,
                      uint32_t Bias, size_t Bytes, void *Value = nullptr) {
    void *Pointers[] = {static_cast<void *>(&Out), Value, &Bias};
    const size_t Sizes[] = {sizeof(Out), Bytes, sizeof(Bias)};
    const Grid Shape = line(1, Items, Items * sizeof(uint32_t));
    return olLaunchKernel(On, Device, Kernel, &Shape, nullptr, 3, Pointers,
                          Sizes);
  }

  ol_symbol_handle_t Kernel = kernel("reverseInArgument", "Parameters");
};

TEST_F(GroupLocalArgument, IsANullPointerWithASizeBesideDynamicMemory) {
  uint32_t *Out = shared(64);
  ASSERT_OK(reverse(Queue, Out, 64, 100, 256));
  EXPECT_EQ(read(Out, 64), sequence(64, 163, -1));
  Gate Closed(*this, Queue);
  ASSERT_OK(reverse(Queue, Out, 64, 200, 256));
  Closed.open();
  EXPECT_EQ(read(Out, 64), sequence(64, 263, -1));
}

TEST_F(GroupLocalArgument, IsRefusedWithAValueOrABadSize) {
  const auto Most =
      deviceInfo<uint64_t>(OL_DEVICE_INFO_WORK_GROUP_LOCAL_MEM_SIZE);
  uint32_t *Out = shared(64);
  for (ol_result_t Result :
       {reverse(Queue, Out, 64, 0, 8, static_cast<void *>(&Out)),
        reverse(Queue, Out, 64, 0, 0), reverse(Queue, Out, 64, 0, Most)})
    EXPECT_FAILS(Result, INVALID_ARGUMENT, "reverseInArgument");
}

TEST_F(GroupLocalArgument, StaysWithItsLaunchWhenThreadsShareTheKernel) {
  constexpr uint32_t Rounds = 50;
  inThreads(8, [&](unsigned Thread) {
    ol_queue_handle_t Own = newQueue();
    const uint32_t Items = 8 + Thread;
    uint32_t *Out = shared(size_t(Rounds) * Items);
    for (uint32_t Round = 0; Round < Rounds; ++Round)
      ASSERT_OK(reverse(Own, Out + Round * Items, Items, Round, 4 * Items));
    ASSERT_OK(olSyncQueue(Own));
    for (uint32_t Round = 0; Round < Rounds; ++Round, Out += Items)
      ASSERT_EQ(std::vector(Out, Out + Items),
                sequence(Items, Round + Items - 1, -1));
  });
}

using RequiredGroup = DeviceTest;

TEST_F(RequiredGroup, IsEnforcedAndSuggested) {
  ol_symbol_handle_t Kernel = kernel("needsItsShape", "Parameters");
  uint32_t *Out = shared(8);
  EXPECT_FAILS(launch(Queue, Kernel, line(1, 8), Out), INVALID_ARGUMENT,
               "needsItsShape", "4x2x1");
  ASSERT_OK(launch(Queue, Kernel, {2, {1, 1, 1}, {4, 2, 1}}, Out));
  EXPECT_EQ(read(Out, 8), sequence(8, 1, 0));
  size_t Size = 0;
  ASSERT_OK(olCalculateOptimalOccupancy(Device, Kernel, 0, &Size));
  EXPECT_EQ(Size, 8U);
}

using LargeMemory = DeviceTest;

TEST_F(LargeMemory, IsReachedBeyond4GiB) {
  constexpr uint64_t Edge = uint64_t(4) << 30, Size = Edge + 4097;
  for (ol_alloc_type_t Kind : AllKinds) {
    Workspace Own(Device);
    void *Memory = nullptr;
    if (ol_result_t Result = Own.tryAllocate(Kind, Size, &Memory)) {
      EXPECT_TRUE(testedBackend().isRealGpu()) << Result->Details;
      EXPECT_FAILS(Result, OUT_OF_RESOURCES);
      continue;
    }
    auto *Bytes = static_cast<uint8_t *>(Memory);
    ASSERT_OK(fill(Own.Queue, Bytes + Edge - 2, 1, 4));
    ASSERT_OK(launch(Own.Queue, Own.kernel("storeAt", "Parameters"), OneItem,
                     Bytes, Edge, uint8_t{2}));
    EXPECT_EQ(Own.read(Bytes + Edge - 2, 4),
              (std::vector<uint8_t>{1, 1, 2, 1}));
  }
}

class Language : public DeviceTest {
protected:
  template <typename... Ts>
  void run(const char *Name, const Grid &Shape, Ts... Values) {
    must(launch(Queue, kernel(Name, "Language"), Shape, Values...));
  }
};

TEST_F(Language, HasVirtualFunctions) {
  uint32_t *Out = shared(6);
  run("callVirtually", line(1, 6), Out);
  EXPECT_EQ(read(Out, 6), (std::vector<uint32_t>{3, 1, 3, 3, 3, 5}));
}

TEST_F(Language, HasAddressesInInitialValues) {
  uint32_t *Out = shared(2);
  run("followPointers", OneItem, Out, 1);
  EXPECT_EQ(read(Out, 2), (std::vector<uint32_t>{7, 5}));
}

TEST_F(Language, HasPointersIntoAnyAddressSpace) {
  constexpr uint32_t Groups = 40;
  uint32_t *Out = shared(size_t(Groups) * 64);
  run("addInEveryAddressSpace", line(Groups, 64), Out);
  for (uint32_t Group = 0; Group < Groups; ++Group, Out += 64)
    ASSERT_EQ(read(Out, 64), sequence(64, 1 + 11 + Group * 64 + 64, -1));
}

TEST_F(Language, SetsAndMovesBytes) {
  uint8_t *Bytes = shared<uint8_t>(40);
  run("moveBytes", OneItem, Bytes, 4);
  EXPECT_EQ(read(Bytes, 9), (std::vector<uint8_t>{1, 1, 2, 3, 9, 9, 9, 0, 0}));
}

TEST_F(Language, HasMaths) {
  float *Out = shared<float>(8);
  run("maths", OneItem, Out, 0.5F, 2.0);
  const float Wanted[] = {std::sin(0.5F), 8, 2, 3.75, 2.5, 3, 4.5, 32};
  const std::vector<float> Found = read(Out, 8);
  for (size_t I = 0; I < Found.size(); ++I)
    EXPECT_NEAR(Found[I], Wanted[I], 1e-5) << I;
}

TEST_F(Language, ExitsWithoutATrap) {
  uint32_t *Out = shared(4);
  run("leaveEarly", line(1, 4), Out);
  run("trapIfZero", OneItem, Out);
  EXPECT_EQ(read(Out, 4), (std::vector<uint32_t>{1, 0, 1, 0}));
}

TEST_F(Language, DestroysStaticObjects) {
  uint32_t *Mark = shared();
  run("setFarewellTarget", OneItem, Mark);
  ASSERT_OK(olDestroyProgram(program("Language")));
  EXPECT_EQ(*Mark, DestructorMark);
}

} // namespace
} // namespace offload::test
