// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "CudaTest.h"

namespace offload::test {
namespace {

/// A workspace on each GPU. The library starts afresh, since a test may trap.
class TwoGpus : public UninitializedTest {
protected:
  static ol_device_handle_t gpu(size_t Index) {
    openSession();
    return devicesOf(OL_PLATFORM_BACKEND_CUDA).at(Index);
  }

  Workspace First{gpu(0)}, Second{gpu(1)};
};

TEST_F(TwoGpus, CopyDirectlyAndWithoutBlocking) {
  constexpr size_t Count = MiB;
  uint32_t *From = First.allocate(Count), *To = Second.allocate(Count);
  uint32_t Value = 0;
  for (const Workspace *Copier : {&First, &Second}) {
    ASSERT_OK(First.fill(nullptr, From, ++Value, Count));
    const auto CopyPaused = [&] {
      const Pause Zero(0), One(1);
      must(olMemcpy(Copier->Queue, To, Second.Device, From, First.Device,
                    Count * 4));
      EXPECT_FALSE(isIdle(Copier->Queue));
    };
    EXPECT_EQ(driverCallsIn(CopyPaused, "cuMemcpyDtoHAsync"), 0U);
    ASSERT_OK(olSyncQueue(Copier->Queue));
    EXPECT_EQ(Second.read(To + Count - 4, 4), sequence(4, Value, 0));
  }
}

TEST_F(TwoGpus, WaitForEachOtherInTheDriver) {
  uint32_t *Word = First.shared();
  ol_symbol_handle_t Add = Second.kernel("slowAdd");
  Second.kernel("doNothing");
  const Pause Paused(0);
  ASSERT_OK(First.fill(First.Queue, Word, 10));
  EXPECT_EQ(driverCallsIn([&] { First.chain(First.Queue, Second.Queue); },
                          "cuStreamWaitEvent"),
            1U);
  ASSERT_OK(Second.launch(Second.Queue, Add, OneItem, 1, 1, Word, Word));
  Second.runElsewhere();
  EXPECT_FALSE(isIdle(Second.Queue));
  Paused.end();
  ASSERT_OK(olSyncQueue(Second.Queue));
  EXPECT_EQ(*Word, 11U);
}

TEST_F(TwoGpus, PassAFaultOnlyToQueuesThatWait) {
  ol_queue_handle_t Waiter = Second.newQueue(), Indirect = Second.newQueue();
  ol_symbol_handle_t Trap = First.kernel("trapAtOnce");
  const Pause Paused(0);
  ASSERT_OK(First.launch(First.Queue, Trap, OneItem));
  First.chain(First.Queue, Waiter);
  First.chain(Waiter, Indirect);
  Second.onHost(Indirect, [] { ADD_FAILURE() << "it ran"; });
  ol_event_handle_t Dependent = Second.newEvent(Waiter);
  Paused.end();
  // In this order, nobody has looked at the queue that trapped.
  for (ol_result_t Result : {olSyncEvent(Dependent), olSyncQueue(Indirect),
                             olSyncQueue(Waiter), olSyncQueue(First.Queue)})
    EXPECT_FAILS(Result, UNKNOWN, "trapAtOnce", "CUDA_ERROR_LAUNCH_FAILED");
  Second.expectWorking();
}

TEST_F(TwoGpus, PassAFaultFromAmongHundredsOfPendingWaits) {
  ol_symbol_handle_t Trap = First.kernel("trapAtOnce"),
                     Nothing = First.kernel("doNothing");
  const Pause Paused(0);
  for (int Round = 0; Round < 300; ++Round) {
    ASSERT_OK(
        First.launch(First.Queue, Round == 280 ? Trap : Nothing, OneItem));
    First.chain(First.Queue, Second.Queue);
  }
  Paused.end();
  EXPECT_FAILS(olSyncQueue(Second.Queue), UNKNOWN, "trapAtOnce");
}

TEST_F(TwoGpus, ReportAFaultEvenIfTheWaitOnItNeverEnds) {
  ol_queue_handle_t Synced = Second.newQueue(), Polled = Second.newQueue();
  ol_symbol_handle_t Trap = First.kernel("trapAtOnce");
  ASSERT_OK(Second.launch(Synced, Second.kernel("doNothing"), OneItem));
  ol_event_handle_t Earlier = Second.newEvent(Synced);
  const Pause Stuck(1), Paused(0);
  ASSERT_OK(First.launch(First.Queue, Trap, OneItem));
  First.chain(First.Queue, Synced);
  First.chain(First.Queue, Polled);
  Paused.end();
  EXPECT_FAILS(olSyncQueue(Synced), UNKNOWN, "trapAtOnce");
  EXPECT_FAILS(olQueryQueue(Polled, nullptr), UNKNOWN, "trapAtOnce");
  Stuck.end();
  EXPECT_OK(olSyncEvent(Earlier));
}

TEST_F(TwoGpus, KeepKernelsOutOfEachOthersMemory) {
  uint32_t *Foreign = Second.allocate(64);
  EXPECT_FAILS(First.fill(First.Queue, Foreign, 1), INVALID_DEVICE);
  EXPECT_FAILS(
      First.launch(nullptr, First.kernel("storeIds"), OneGroup, Foreign),
      UNKNOWN, "storeIds", "CUDA_ERROR_ILLEGAL_ADDRESS");
  Second.expectWorking();
}

TEST_F(TwoGpus, ShareOnePinningOfARegisteredRange) {
  std::vector<uint32_t> Words(64);
  void *Mapped = nullptr;
  for (const Workspace *Each : {&First, &Second})
    ASSERT_OK(olMemRegister(Each->Device, Words.data(), 256,
                            OL_MEMORY_REGISTER_FLAG_LOCK_MEMORY, &Mapped));
  ASSERT_OK(olMemUnregister(First.Device, Words.data(), 0));
  ASSERT_OK(
      Second.launch(nullptr, Second.kernel("storeIds"), OneGroup, Mapped));
  EXPECT_EQ(Words, sequence(64));
  ASSERT_OK(olMemUnregister(Second.Device, Words.data(), 0));
  EXPECT_EQ(CUDA(fakeCudaLive)(FakeCudaRegistrations), 0U);
}

TEST_F(TwoGpus, HaveNoSingleNativeContext) {
  const Workspace Both({First.Device, Second.Device});
  size_t Size = 0;
  EXPECT_FAILS(
      olGetContextInfoSize(Both.Context, OL_CONTEXT_INFO_NATIVE_HANDLE, &Size),
      UNSUPPORTED);
}

} // namespace
} // namespace offload::test
