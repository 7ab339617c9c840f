// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "support/Backends.h"
#include "support/Gate.h"

namespace offload::test {
namespace {

using Queues = DeviceTest;

TEST_F(Queues, StartIdleAndKnowTheirOwners) {
  EXPECT_TRUE(isIdle(Queue));
  EXPECT_TRUE(ask<bool>(olGetQueueInfo, Queue, OL_QUEUE_INFO_EMPTY));
  EXPECT_OK(olQueryQueue(Queue, nullptr));
  EXPECT_OK(olSyncQueue(Queue));
  EXPECT_EQ(
      ask<ol_device_handle_t>(olGetQueueInfo, Queue, OL_QUEUE_INFO_DEVICE),
      Device);
  EXPECT_EQ(
      ask<ol_context_handle_t>(olGetQueueInfo, Queue, OL_QUEUE_INFO_CONTEXT),
      Context);
}

TEST_F(Queues, BecomeIdleByPollingAlone) {
  BusyKernel Busy(*this, Queue);
  EXPECT_FALSE(isIdle(Queue));
  EXPECT_FALSE(ask<bool>(olGetQueueInfo, Queue, OL_QUEUE_INFO_EMPTY));
  onHost(Queue, [] {});
  Busy.open();
  pollUntil([&] { return isIdle(Queue); });
}

TEST_F(Queues, RunKernelsInOrder) {
  constexpr uint32_t Count = 40;
  uint32_t *Values = allocate(Count);
  std::vector<uint32_t> Wanted = {0, 1};
  for (uint32_t Index = 0; Index < Count; ++Index) {
    ASSERT_OK(launch(Queue, kernel("fibonacci"), OneItem, Index, Values));
    if (Index >= 2)
      Wanted.push_back(Wanted[Index - 1] + Wanted[Index - 2]);
  }
  EXPECT_EQ(read(Values, Count), Wanted);
}

TEST_F(Queues, HoldAKernelBehindAHostFunction) {
  uint32_t *Managed = shared(1, OL_ALLOC_TYPE_MANAGED);
  ol_symbol_handle_t Store = kernel("storeValue");
  Gate Closed(*this, Queue);
  ASSERT_OK(launch(Queue, Store, OneItem, Managed, 5));
  Closed.waitUntilReached();
  runElsewhere();
  EXPECT_EQ(*Managed, 0U);
  Closed.open();
  ASSERT_OK(olSyncQueue(Queue));
  EXPECT_EQ(*Managed, 5U);
}

TEST_F(Queues, TakeEverythingWhileGatedAndRunItAfterTheirEnd) {
  ol_queue_handle_t Doomed = newQueue();
  std::vector<uint32_t> Result(64);
  bool Ran = false;
  Gate Closed(*this, Doomed);
  Closed.waitUntilReached();

  for (ol_alloc_type_t Kind : AllKinds)
    ASSERT_OK(olMemFree(Context, allocate(MiB, Kind)));
  uint32_t *Words = allocate(64);
  ASSERT_OK(fill(Doomed, Words, 100, 64));
  ASSERT_OK(launch(Doomed, kernel("addPositions"), OneGroup, Words));
  ASSERT_OK(olDestroyEvent(newEvent(Doomed)));
  ASSERT_OK(download(Doomed, Result.data(), Words, 256));
  onHost(Doomed, [&] { Ran = true; });
  ol_event_handle_t Done = newEvent(Doomed);
  ASSERT_OK(olMemFree(Context, Words));
  ASSERT_OK(olDestroyQueue(Doomed));
  expectWorking();

  Closed.open();
  ASSERT_OK(olSyncEvent(Done));
  EXPECT_TRUE(Ran);
  EXPECT_EQ(Result, sequence(64, 100));
}

TEST_F(Queues, HoldMoreWorkThanADriverTakes) {
  constexpr uint32_t Launches = 3000;
  uint32_t *Count = shared();
  Gate Closed(*this, Queue);
  for (uint32_t Round = 0; Round < Launches; ++Round)
    ASSERT_OK(launch(Queue, kernel("countGroups"), OneItem, Count));
  Closed.open();
  EXPECT_EQ(read(Count, 1)[0], Launches);
}

TEST_F(Queues, CanBeDroppedBusyManyTimes) {
  uint32_t *Word = shared();
  for (uint32_t Round = 1; Round <= 200; ++Round) {
    ol_queue_handle_t Dropped = newQueue();
    Gate Closed(*this, Dropped);
    ASSERT_OK(fill(Dropped, Word, Round));
    ol_event_handle_t Done = newEvent(Dropped);
    ASSERT_OK(olDestroyQueue(Dropped));
    Closed.open();
    ASSERT_OK(olSyncEvent(Done));
    ASSERT_EQ(*Word, Round);
    ASSERT_OK(olDestroyEvent(Done));
  }
}

TEST_F(Queues, HandTheirNativeQueueOnOnceItIsFinished) {
  void *Native = nullptr;
  ol_queue_handle_t First = newQueue();
  ol_result_t Result = olGetQueueInfo(First, OL_QUEUE_INFO_NATIVE_HANDLE,
                                      sizeof(Native), &Native);
  if (!testedBackend().can(Ability::NativeHandles)) {
    EXPECT_FAILS(Result, UNSUPPORTED);
    return;
  }
  ASSERT_OK(Result);
  const auto NativeOfNewQueue = [&] {
    return ask<void *>(olGetQueueInfo, newQueue(), OL_QUEUE_INFO_NATIVE_HANDLE);
  };
  Gate Closed(*this, First);
  ol_event_handle_t Done = newEvent(First);
  ASSERT_OK(olDestroyQueue(First));
  EXPECT_NE(NativeOfNewQueue(), Native);
  Closed.open();
  ASSERT_OK(olSyncEvent(Done));
  EXPECT_EQ(NativeOfNewQueue(), Native);
}

TEST_F(Queues, ServeManyThreadsSharedOrNot) {
  ol_symbol_handle_t Store = kernel("storeValue");
  inThreads(20, [&](unsigned Thread) {
    ol_queue_handle_t Own = newQueue();
    for (uint32_t Round = 0; Round < 10; ++Round) {
      ol_queue_handle_t On = Round % 2 ? Own : Queue;
      const uint32_t Value = Thread * 100 + Round;
      uint32_t *Words = allocate(64);
      std::vector<uint32_t> Result(64);
      ASSERT_OK(launch(On, Store, OneGroup, Words, Value));
      ASSERT_OK(download(On, Result.data(), Words, 256));
      ASSERT_OK(olSyncQueue(On));
      ASSERT_EQ(Result, sequence(64, Value, 0));
      ASSERT_OK(olMemFree(Context, Words));
    }
  });
}

} // namespace
} // namespace offload::test
