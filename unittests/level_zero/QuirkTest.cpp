// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What Intel's driver does that its specification does not say. The simulator
// complains, or blocks, if the plugin runs into one of these.

#include "LevelZeroTest.h"

namespace offload::test {
namespace {

constexpr auto Lock = OL_MEMORY_REGISTER_FLAG_LOCK_MEMORY;
constexpr auto Unlock = OL_MEMORY_REGISTER_FLAG_UNLOCK_MEMORY;

using Quirks = CountingTest;

TEST_F(Quirks, SmallUploadsDoNotWaitForTheirQueue) {
  const std::vector<uint32_t> Sent = sequence(64);
  uint32_t *Pinned = shared(64), *OnDevice = allocate(64);
  std::ranges::copy(Sent, Pinned);
  const Paused Busy;
  ASSERT_OK(fill(Queue, OnDevice, 0, 64));
  for (size_t Word = 0; Word < 64; ++Word)
    ASSERT_OK(upload(Queue, OnDevice + Word, Pinned + Word, 4));
  Paused::resume();
  EXPECT_EQ(read(OnDevice, 64), Sent);
}

TEST_F(Quirks, DriverThatWouldHandMappingsOutImportsMemoryInstead) {
  if (ranInOwnProcess({"FAKE_ZE_CACHES_MAPPINGS=1"}))
    return;
  std::vector<uint32_t> Own(MiB);
  Workspace Second(devicesOf(LevelZero)[1]);
  Workspace *Both[] = {this, &Second};
  for (Workspace *Space : Both) {
    void *Mapped = nullptr;
    ASSERT_OK(olMemRegister(Space->Device, Own.data(), 4 * MiB, Lock, &Mapped));
    ASSERT_OK(fill(Space->Queue, Own.data(), 5, MiB));
    ASSERT_OK(Space->launch(Space->Queue, Space->kernel("storeIds"), OneGroup,
                            Mapped));
    EXPECT_EQ(Space->read(&Own[63], 2), (std::vector{63U, 5U}));
    EXPECT_FAILS(storeThroughStruct(*Space, Own.data()), UNSUPPORTED,
                 "pointer parameter");
  }
  for (Workspace *Space : Both)
    ASSERT_OK(olMemUnregister(Space->Device, Own.data(), Unlock));
}

TEST_F(Quirks, RegisteredMemoryServesItsOwnGpuAndIsPageableToTheOther) {
  Workspace Second(devicesOf(LevelZero)[1]);
  std::vector<uint32_t> Own(64);
  void *Mapped = nullptr;
  ASSERT_OK(olMemRegister(Second.Device, Own.data(), 256, Lock, &Mapped));
  ASSERT_OK(
      Second.launch(nullptr, Second.kernel("storeIds"), OneGroup, Mapped));
  EXPECT_EQ(Own, sequence(64));

  uint32_t *OnFirst = allocate(64);
  ASSERT_OK(upload(Queue, OnFirst, Own.data(), 256));
  EXPECT_EQ(read(OnFirst, 64), Own);
  bool IsAccessible = true;
  ASSERT_OK(olMemIsAccessible(Context, Device, Mapped, 256, &IsAccessible));
  EXPECT_FALSE(IsAccessible);
  EXPECT_FAILS(launch(Queue, kernel("storeIds"), OneGroup, Mapped),
               INVALID_DEVICE, "registered with another");
  EXPECT_FAILS(fill(Queue, Own.data(), 0), INVALID_ARGUMENT, "reach");
  ASSERT_OK(olMemUnregister(Second.Device, Own.data(), Unlock));
}

TEST_F(Quirks, GpusOfTwoDriversRegisterOneRange) {
  if (ranInOwnProcess({"FAKE_ZE_DRIVERS=2"}))
    return;
  std::vector<uint32_t> Own(2);
  const auto All = devicesOf(LevelZero);
  for (uint32_t Index : {0, 1}) {
    Workspace Space(All[3 * size_t{Index}]);
    void *Mapped = nullptr;
    ASSERT_OK(olMemRegister(Space.Device, Own.data(), 8, Lock, &Mapped));
    ASSERT_OK(fill(Space.Queue, &Own[Index], 7));
  }
  EXPECT_EQ(Own, (std::vector{7U, 7U}));
  for (ol_device_handle_t Each : {All[0], All[3]})
    ASSERT_OK(olMemUnregister(Each, Own.data(), Unlock));
}

TEST_F(Quirks, FillsAbove4GiBGoInParts) {
  constexpr size_t Size = 4100 * MiB;
  auto *Bytes = allocate<uint8_t>(Size);
  // So that nothing is written.
  const Failing Refused("zeCommandListAppendMemoryFill", ZE_RESULT_SUCCESS);
  const Calls Fills("zeCommandListAppendMemoryFill");
  ASSERT_OK(fill(Queue, Bytes, 0, Size));
  EXPECT_EQ(Fills(), 3U);
}

TEST_F(Quirks, EventsOfADestroyedListAreUsedAgain) {
  uint32_t *Word = shared();
  for (int Round = 0; Round < 3; ++Round) {
    ol_queue_handle_t Urgent = nullptr;
    ASSERT_OK(olxCreateQueue(Context, Device, OLX_PRIORITY_HIGH, &Urgent));
    const Paused Busy;
    ASSERT_OK(fill(Urgent, Word, 1));
    ASSERT_OK(olDestroyEvent(newEvent(Urgent)));
    Paused::resume();
    ASSERT_OK(olSyncQueue(Urgent));
    ASSERT_OK(olDestroyQueue(Urgent));
  }
  EXPECT_LT(FAKE(fakeZeLive, "event"), 3U);
}

TEST_F(Quirks, HangThatLooksLikeALackOfMemoryFailsTheDevice) {
  if (ranInOwnProcess())
    return;
  uint32_t *Word = shared();
  FAKE(fakeZeLose, 0);
  const Failing Misnamed("zeCommandListAppendMemoryFill",
                         ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY);
  EXPECT_FAILS(fill(Queue, Word, 1), UNKNOWN, "DEVICE_LOST");
  EXPECT_FAILS(olSyncQueue(Queue), UNKNOWN, "DEVICE_LOST");
}

} // namespace
} // namespace offload::test
