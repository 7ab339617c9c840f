// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A queue whose hsa_queue_t was handed out, with the caller's packets in it.

#include "amdgpu/SimulatedTest.h"

#include <hsa/hsa.h>

namespace offload::test {
namespace {

class NativeRing : public DeviceTest {
protected:
  NativeRing() { ROCR(hsa_signal_create)(1, 0, nullptr, &Signal); }
  ~NativeRing() override {
    open();
    EXPECT_OK(olSyncQueue(Queue));
    ROCR(hsa_signal_destroy)(Signal);
  }

  hsa_queue_t *ring() const {
    return ask<hsa_queue_t *>(olGetQueueInfo, Queue,
                              OL_QUEUE_INFO_NATIVE_HANDLE);
  }
  static void push(hsa_queue_t *Ring, hsa_barrier_and_packet_t Barrier) {
    publish(Ring, ROCR(hsa_queue_add_write_index_relaxed)(Ring, 1), Barrier);
  }
  static void publish(hsa_queue_t *Ring, uint64_t Index,
                      hsa_barrier_and_packet_t Barrier) {
    auto &Place = static_cast<hsa_barrier_and_packet_t *>(
        Ring->base_address)[Index % Ring->size];
    Barrier.header = HSA_PACKET_TYPE_INVALID;
    Place = Barrier;
    std::atomic_ref(Place.header) =
        HSA_PACKET_TYPE_BARRIER_AND | 1 << HSA_PACKET_HEADER_BARRIER;
    ROCR(hsa_signal_store_screlease)(Ring->doorbell_signal, Index);
  }
  void open() const { ROCR(hsa_signal_store_screlease)(Signal, 0); }

  hsa_signal_t Signal = {};
  uint8_t *OnHost = shared<uint8_t>(LargeCopy);
  uint8_t *OnDevice = allocate<uint8_t>(LargeCopy);
};

TEST_F(NativeRing, CallersPacketsHoldUpQueriesEventsAndCopies) {
  ASSERT_OK(fill(nullptr, OnDevice, 3, LargeCopy));
  push(ring(), {.dep_signal = {Signal}});
  EXPECT_FALSE(isIdle(Queue));
  push(ring(), {.dep_signal = {Signal}});
  ol_event_handle_t Event = newEvent(Queue);
  ASSERT_OK(download(Queue, OnHost, OnDevice, LargeCopy));
  runElsewhere();
  EXPECT_FALSE(isComplete(Event));
  EXPECT_EQ(std::atomic_ref(*OnHost), 0);
  open();
  ASSERT_OK(olSyncQueue(Queue));
  EXPECT_EQ(OnHost[LargeCopy - 1], 3);
}

TEST_F(NativeRing, CallersPacketsFollowWorkFromBeforeItWasAskedFor) {
  BusyKernel Busy(*this, Queue);
  push(ring(), {.completion_signal = Signal});
  runElsewhere();
  EXPECT_EQ(ROCR(hsa_signal_load_scacquire)(Signal), 1);
  Busy.open();
  ASSERT_OK(olSyncQueue(Queue));
  EXPECT_EQ(ROCR(hsa_signal_load_scacquire)(Signal), 0);
}

TEST_F(NativeRing, CallersPacketsFollowACopy) {
  hsa_queue_t *Ring = ring();
  ASSERT_OK(fill(nullptr, OnDevice, 3, LargeCopy));
  ASSERT_OK(download(Queue, OnHost, OnDevice, LargeCopy));
  push(Ring, {.completion_signal = Signal});
  pollUntil([&] { return ROCR(hsa_signal_load_scacquire)(Signal) == 0; });
  EXPECT_EQ(OnHost[LargeCopy - 1], 3);
}

TEST_F(NativeRing, TakesPageableMemory) {
  ring();
  for (size_t Size : {size_t{5}, 9 * MiB + 1}) {
    const std::vector<uint8_t> Data = noise(Size);
    auto *Bytes = allocate<uint8_t>(Size);
    ASSERT_OK(upload(Queue, Bytes, Data.data(), Size));
    EXPECT_TRUE(sameBytes(read(Bytes, Size), Data));
  }
}

TEST_F(NativeRing, OfTheCallerIsWrappedAndLeftToIt) {
  hsa_queue_t *Theirs = nullptr;
  ASSERT_EQ(ROCR(hsa_queue_create)(
                {deviceInfo<uint64_t>(OL_DEVICE_INFO_NATIVE_HANDLE)}, 64,
                HSA_QUEUE_TYPE_MULTI, nullptr, nullptr, 0, 0, &Theirs),
            HSA_STATUS_SUCCESS);
  push(Theirs, {.dep_signal = {Signal}});
  ol_queue_handle_t Wrapped = nullptr;
  EXPECT_FAILS(olxWrapQueue(Context, Device, nullptr, &Wrapped),
               INVALID_NULL_POINTER);
  ASSERT_OK(olxWrapQueue(Context, Device, Theirs, &Wrapped));
  EXPECT_FALSE(isIdle(Wrapped));
  ASSERT_OK(fill(Wrapped, OnDevice, 3, LargeCopy));
  ASSERT_OK(download(Wrapped, OnHost, OnDevice, LargeCopy));
  open();
  ASSERT_OK(olDestroyQueue(Wrapped));
  EXPECT_EQ(OnHost[LargeCopy - 1], 3);
  EXPECT_EQ(ROCR(hsa_queue_destroy)(Theirs), HSA_STATUS_SUCCESS);
}

TEST_F(NativeRing, TimestampsHaveTheRateOfTheAgentsCounter) {
  // NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): AMD's own.
  const auto TimerRate = static_cast<hsa_agent_info_t>(0xA016);
  uint64_t Rate = 0;
  ASSERT_EQ(ROCR(hsa_agent_get_info)(
                {deviceInfo<uint64_t>(OL_DEVICE_INFO_NATIVE_HANDLE)}, TimerRate,
                &Rate),
            HSA_STATUS_SUCCESS);
  EXPECT_EQ(Rate, 100'000'000U);
  EXPECT_EQ(deviceInfo<uint64_t>(OL_DEVICE_INFO_TIMESTAMP_FREQUENCY), Rate);
}

TEST_F(NativeRing, PacketsOfACallbackCountAsTheQueuesOwn) {
  ASSERT_OK(fill(Queue, OnDevice, 3, LargeCopy));
  ASSERT_OK(olxEnqueueNative(
      Queue,
      [](void *Ring, void *Awaited) {
        push(static_cast<hsa_queue_t *>(Ring),
             {.dep_signal = {*static_cast<hsa_signal_t *>(Awaited)}});
        return OL_ERRC_SUCCESS;
      },
      &Signal));
  ASSERT_OK(download(Queue, OnHost, OnDevice, LargeCopy));
  runElsewhere();
  EXPECT_FALSE(isIdle(Queue));
  EXPECT_EQ(std::atomic_ref(*OnHost), 0);
  open();
  ASSERT_OK(olSyncQueue(Queue));
  EXPECT_EQ(*OnHost, 3);
}

TEST_F(NativeRing, SimulatorObjectsToBrokenRules) {
  hsa_queue_t *Ring = ring();
  push(Ring, {.dep_signal = {Signal}});
  ROCR(hsa_signal_silent_store_relaxed)(Signal, 1);
  EXPECT_EQ(KFD(fakeKfdTakeViolations)(), 1U) << "a signal in use was reset";

  const uint64_t Index = ROCR(hsa_queue_add_write_index_relaxed)(Ring, 1);
  ROCR(hsa_signal_store_screlease)(Ring->doorbell_signal, Index);
  EXPECT_EQ(KFD(fakeKfdTakeViolations)(), 1U) << "the doorbell came first";
  publish(Ring, Index, {});
}

} // namespace
} // namespace offload::test
