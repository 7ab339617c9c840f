// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "LevelZeroTest.h"

namespace offload::test {
namespace {

constexpr uint32_t HostFlag = ZE_KERNEL_INDIRECT_ACCESS_FLAG_HOST;
constexpr uint32_t DeviceFlag = ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE;
constexpr uint32_t SharedFlag = ZE_KERNEL_INDIRECT_ACCESS_FLAG_SHARED;

uint32_t flagsOfALaunch(Workspace &Space) {
  must(Space.launch(Space.Queue, Space.kernel("doNothing"), OneItem));
  return FAKE(fakeZeLastCalls).IndirectAccess;
}

/// Of the context's second device.
uint32_t *allocateOnPeer(const Workspace &Both) {
  void *Memory = nullptr;
  must(olMemAlloc(Both.Context, devicesOf(LevelZero)[1], OL_ALLOC_TYPE_DEVICE,
                  256, &Memory));
  return static_cast<uint32_t *>(Memory);
}

using IndirectAccess = CountingTest;

TEST_F(IndirectAccess, StartsAtNoneAndIsSetOnlyWhenItChanges) {
  const Calls Settings("zeKernelSetIndirectAccess");
  EXPECT_EQ(flagsOfALaunch(*this), 0U);
  EXPECT_EQ(Settings(), 0U);
  for (auto [Kind, Flags] :
       {std::pair(OL_ALLOC_TYPE_DEVICE, DeviceFlag),
        {OL_ALLOC_TYPE_MANAGED, DeviceFlag | SharedFlag},
        {OL_ALLOC_TYPE_HOST, DeviceFlag | SharedFlag | HostFlag}})
    for (int Repeat = 0; Repeat < 5; ++Repeat) {
      allocate(MiB, Kind);
      EXPECT_EQ(flagsOfALaunch(*this), Flags);
    }
  EXPECT_EQ(Settings(), 3U);
}

TEST_F(IndirectAccess, IsUntouchedByOtherContextsAndByTheLibrarysOwnMemory) {
  const Workspace Other(Device);
  for (ol_alloc_type_t Kind : AllKinds)
    Other.allocate(1, Kind);
  EXPECT_EQ(flagsOfALaunch(*this), 0U);
  read(allocate(1), 1);
  newEvent(Queue, OL_EVENT_FLAGS_ENABLE_PROFILING);
  EXPECT_EQ(flagsOfALaunch(*this), DeviceFlag);
}

TEST_F(IndirectAccess, IsCompleteOnceTheContextIsHandedOut) {
  nativeOf<void *>(Context);
  EXPECT_EQ(flagsOfALaunch(*this), DeviceFlag | SharedFlag | HostFlag);
}

TEST_F(IndirectAccess, ReachesMemoryOfTheContextsOtherDevice) {
  Workspace Both(devicesOf(LevelZero));
  uint32_t *Words = allocateOnPeer(Both);
  ASSERT_OK(storeThroughStruct(Both, Words));
  EXPECT_EQ(Both.read(Words, 64), sequence(64));
}

/// A launch moves whole shared allocations, and the host's next touch moves one
/// back, from under a kernel that uses another part of it.
TEST_F(IndirectAccess, CannotTakeAManagedBlockAlongWithItsNeighbour) {
  const Calls Allocations("zeMemAllocShared");
  uint32_t *First = allocate(1, OL_ALLOC_TYPE_MANAGED);
  allocate(1, OL_ALLOC_TYPE_MANAGED);
  EXPECT_EQ(Allocations(), 2U);
  ASSERT_OK(olMemFree(Context, First));
  allocate(1, OL_ALLOC_TYPE_MANAGED);
  EXPECT_EQ(Allocations(), 2U);
}

/// What the tests of pointers in structs would meet without the flags.
class WithoutFlags : public UninitializedTest,
                     public testing::WithParamInterface<int> {};

TEST_P(WithoutFlags, APointerInAStructFaults) {
  if (ranInOwnProcess())
    return;
  openSession();
  Workspace Both(devicesOf(LevelZero));
  uint32_t *Words = GetParam() < int(std::size(AllKinds))
                        ? Both.allocate(64, AllKinds[GetParam()])
                        : allocateOnPeer(Both);
  const Failing Ignored("zeKernelSetIndirectAccess", ZE_RESULT_SUCCESS);
  ASSERT_OK(storeThroughStruct(Both, Words));
  EXPECT_FAILS(olSyncQueue(Both.Queue), UNKNOWN, "DEVICE_LOST",
               "pointerInStruct");
  EXPECT_EQ(FAKE(fakeZeTakeViolations), 1U);
}

INSTANTIATE_TEST_SUITE_P(EachKindAndAPeer, WithoutFlags, testing::Range(0, 4));

} // namespace
} // namespace offload::test
