// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "support/Backends.h"
#include "support/Gate.h"

namespace offload::test {
namespace {

constexpr auto Lock = OL_MEMORY_REGISTER_FLAG_LOCK_MEMORY;
constexpr auto Unlock = OL_MEMORY_REGISTER_FLAG_UNLOCK_MEMORY;

class Registration : public DeviceTest {
protected:
  static constexpr size_t Size = 64 * KiB;

  ol_result_t tryPin(size_t Offset, size_t Length) {
    return olMemRegister(Device, &Buffer[Offset], Length, Lock, &Mapped);
  }
  uint8_t *pin(size_t Offset, size_t Length) {
    must(tryPin(Offset, Length));
    return static_cast<uint8_t *>(Mapped);
  }
  ol_result_t unpin(size_t Offset) {
    return olMemUnregister(Device, &Buffer[Offset], Unlock);
  }

  std::vector<uint8_t> Buffer = noise(Size);
  void *Mapped = nullptr;
};

TEST_F(Registration, LetsKernelsAndFillsReachTheMemory) {
  auto *Words = reinterpret_cast<uint32_t *>(pin(0, Size));
  ASSERT_OK(launch(Queue, kernel("storeIds"), OneGroup, Words));
  ASSERT_OK(fill(Queue, Words + 64, 64));
  ASSERT_OK(olSyncQueue(Queue));
  const auto *OnHost = reinterpret_cast<uint32_t *>(Buffer.data());
  EXPECT_EQ(std::vector(OnHost, OnHost + 65), sequence(65));
  ASSERT_OK(olMemUnregister(Device, Words, Unlock));
}

TEST_F(Registration, IsCounted) {
  uint8_t *Whole = pin(0, Size);
  EXPECT_EQ(pin(0, Size), Whole);
  EXPECT_EQ(pin(100, 50), Whole + 100);
  for (size_t Offset : {size_t{0}, Size - 1, size_t{100}})
    ASSERT_OK(unpin(Offset));
  EXPECT_FAILS(unpin(0), INVALID_ARGUMENT);
}

TEST_F(Registration, IsCountedForEachDevice) {
  std::vector<ol_device_handle_t> All;
  for (ol_device_handle_t Each : allDevices()) {
    ol_result_t Result =
        olMemRegister(Each, Buffer.data(), Size, Lock, &Mapped);
    if (Result && Each != devicesOf(backendOf(Each)).front() &&
        !backendWithKind(backendOf(Each))
             .can(Ability::RegisteringWithSeveralGpus)) {
      EXPECT_FAILS(Result, UNSUPPORTED, "another GPU");
      continue;
    }
    ASSERT_OK(Result);
    All.push_back(Each);
  }
  for (ol_device_handle_t Each : All) {
    ASSERT_OK(olMemUnregister(Each, Buffer.data(), Unlock));
    EXPECT_FAILS(olMemUnregister(Each, Buffer.data(), Unlock),
                 INVALID_ARGUMENT);
  }
}

TEST_F(Registration, RefusesPartialOverlaps) {
  pin(1000, 1000);
  EXPECT_FAILS(tryPin(500, 501), INVALID_ARGUMENT, "overlap");
  EXPECT_FAILS(tryPin(1999, 2), INVALID_ARGUMENT, "overlap");
  EXPECT_FAILS(tryPin(0, Size), INVALID_ARGUMENT, "overlap");
  ASSERT_OK(unpin(1000));
  EXPECT_FAILS(unpin(1000), INVALID_ARGUMENT);
}

TEST_F(Registration, RefusesRangesThatTheHostCannotUse) {
  const auto TryPin = [&](void *Start, size_t Length) {
    return olMemRegister(Device, Start, Length, Lock, &Mapped);
  };
  EXPECT_FAILS(tryPin(0, SIZE_MAX), INVALID_SIZE, "address space");
  uint8_t *Pinned = shared<uint8_t>(1000);
  EXPECT_FAILS(TryPin(Pinned, 1001), INVALID_ARGUMENT, "overruns");
  ASSERT_OK(olMemFree(Context, Pinned));
  EXPECT_FAILS(TryPin(Pinned, 1000), INVALID_ARGUMENT, "freed");
  if (Device != Host)
    EXPECT_FAILS(TryPin(allocate(1), 4), INVALID_ARGUMENT, "device memory");
}

TEST_F(Registration, TakesNeighboursInOnePage) {
  uint8_t *Pinned[] = {pin(0, 16), pin(16, 16), pin(32, 16)};
  // Each still works once its neighbours are gone.
  for (uint32_t Index : {1, 0, 2}) {
    ASSERT_OK(
        launch(Queue, kernel("storeValue"), line(1, 4), Pinned[Index], Index));
    ASSERT_OK(olSyncQueue(Queue));
    const auto *Words = reinterpret_cast<uint32_t *>(&Buffer[16 * Index]);
    EXPECT_EQ(std::vector(Words, Words + 4), sequence(4, Index, 0));
    ASSERT_OK(unpin(16 * Index));
  }
}

TEST_F(Registration, WithoutFlagsPinsNothingNew) {
  Mapped = this;
  ASSERT_OK(olMemRegister(Device, Buffer.data(), Size, 0, &Mapped));
  EXPECT_EQ(Mapped, nullptr);
  EXPECT_FAILS(unpin(0), INVALID_ARGUMENT);
  ASSERT_OK(olMemUnregister(Device, Buffer.data(), 0));

  uint8_t *Whole = pin(0, Size);
  ASSERT_OK(olMemRegister(Device, &Buffer[8], 8, 0, &Mapped));
  EXPECT_EQ(Mapped, Whole + 8);
  ASSERT_OK(unpin(0));
  ASSERT_OK(unpin(0));
}

TEST_F(Registration, OfHostAllocationsLeavesThemPinned) {
  uint32_t *Pinned = shared(64);
  ASSERT_OK(olMemRegister(Device, Pinned, 256, Lock, &Mapped));
  EXPECT_EQ(Mapped, Pinned);
  ASSERT_OK(olMemUnregister(Device, Pinned, Unlock));
  ASSERT_OK(launch(Queue, kernel("storeIds"), OneGroup, Pinned));
  EXPECT_EQ(read(Pinned, 64), sequence(64));
}

TEST_F(Registration, OfAPartDoesNotDisturbCopiesOfTheWhole) {
  uint8_t *OnDevice = allocate<uint8_t>(Size);
  for (auto [Offset, Length] : {std::pair<size_t, size_t>(0, Size),
                                {0, Size / 2},
                                {Size / 4, Size / 2},
                                {Size / 2, Size / 2}}) {
    const std::vector<uint8_t> Data = noise(Size, Offset + Length);
    std::ranges::copy(Data, Buffer.begin());
    pin(Offset, Length);
    ASSERT_OK(upload(nullptr, OnDevice, Buffer.data(), Size));
    std::ranges::fill(Buffer, 0);
    ASSERT_OK(download(Queue, Buffer.data(), OnDevice, Size));
    ASSERT_OK(olSyncQueue(Queue));
    EXPECT_TRUE(sameBytes(Buffer, Data));
    ASSERT_OK(unpin(Offset));
  }
}

} // namespace
} // namespace offload::test
