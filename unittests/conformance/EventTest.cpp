// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "support/Gate.h"

namespace offload::test {
namespace {

constexpr auto Timed = OL_EVENT_FLAGS_ENABLE_PROFILING;

class Events : public DeviceTest {
protected:
  template <typename GateTy> void expectCoversExactlyEarlierWork() {
    shared(); // The pool has grown before a kernel can hold that up.
    GateTy Earlier(*this, Queue);
    ol_event_handle_t Event = newEvent(Queue);
    GateTy Later(*this, Queue);
    EXPECT_FALSE(isComplete(Event));
    Earlier.open();
    ASSERT_OK(olSyncEvent(Event));
    EXPECT_TRUE(isComplete(Event));
    EXPECT_FALSE(isIdle(Queue));
  }

  /// \p Waiter must not run past a wait for a queue that \p GateTy holds up.
  template <typename GateTy>
  static void expectWaitHolds(Workspace &Source, Workspace &Waiter) {
    ol_queue_handle_t Waiting = Waiter.newQueue();
    uint32_t *Word = Waiter.shared();
    ol_symbol_handle_t Store = Waiter.kernel("storeValue");
    GateTy Closed(Source, Source.Queue);
    ol_event_handle_t Awaited = newEvent(Source.Queue);
    ASSERT_OK(olWaitEvents(Waiting, &Awaited, 1));
    EXPECT_FALSE(isIdle(Waiting));
    EXPECT_FALSE(isComplete(newEvent(Waiting)));
    ASSERT_OK(Waiter.launch(Waiting, Store, OneItem, Word, 1));
    EXPECT_FALSE(isIdle(Waiting));
    EXPECT_EQ(*Word, 0U);
    Closed.open();
    ASSERT_OK(olSyncQueue(Waiting));
    ASSERT_OK(olSyncQueue(Waiting));
    EXPECT_EQ(*Word, 1U);
    ASSERT_OK(olSyncEvent(Awaited));
    ASSERT_OK(olSyncEvent(Awaited));
  }
};

TEST_F(Events, OfAnIdleQueueAreComplete) {
  for (auto Flags : {OL_EVENT_FLAGS_NONE, OL_EVENT_FLAGS_FORCE_UINT32}) {
    ol_event_handle_t Event = newEvent(Queue, Flags);
    EXPECT_TRUE(isComplete(Event));
    EXPECT_EQ(
        ask<ol_queue_handle_t>(olGetEventInfo, Event, OL_EVENT_INFO_QUEUE),
        Queue);
    ASSERT_OK(olSyncEvent(Event));
    ol_queue_handle_t Other = newQueue();
    ASSERT_OK(olWaitEvents(Other, &Event, 0));
    ASSERT_OK(olWaitEvents(Other, &Event, 1));
    EXPECT_TRUE(isIdle(Other));
    ASSERT_OK(olDestroyEvent(Event));
  }
}

TEST_F(Events, CoverExactlyEarlierHostFunctions) {
  expectCoversExactlyEarlierWork<Gate>();
}

TEST_F(Events, CoverExactlyEarlierKernels) {
  expectCoversExactlyEarlierWork<BusyKernel>();
}

TEST_F(Events, CompleteByPollingAlone) {
  uint32_t *Word = shared();
  for (uint32_t Round = 1; Round <= 100; ++Round) {
    ASSERT_OK(launch(Queue, kernel("storeValue"), OneItem, Word, Round));
    ol_event_handle_t Event = newEvent(Queue);
    pollUntil([&] { return isComplete(Event); });
    ASSERT_EQ(*Word, Round);
    ASSERT_OK(olDestroyEvent(Event));
  }
}

TEST_F(Events, OutliveTheirQueue) {
  for (bool Busy : {false, true}) {
    ol_queue_handle_t Doomed = newQueue();
    std::optional<BusyKernel> Running;
    if (Busy)
      Running.emplace(*this, Doomed);
    ol_event_handle_t Event = newEvent(Doomed);
    ASSERT_OK(olDestroyQueue(Doomed));
    EXPECT_EQ(isComplete(Event), !Busy);
    EXPECT_EQ(
        ask<ol_queue_handle_t>(olGetEventInfo, Event, OL_EVENT_INFO_QUEUE),
        Doomed);
    ASSERT_OK(olWaitEvents(Queue, &Event, 1));
    Running.reset();
    ASSERT_OK(olSyncEvent(Event));
    ASSERT_OK(olSyncQueue(Queue));
    ASSERT_OK(olDestroyEvent(Event));
  }
}

TEST_F(Events, MayBeSyncedByManyThreads) {
  uint32_t *Word = shared();
  Gate Closed(*this, Queue);
  ASSERT_OK(launch(Queue, kernel("slowAdd"), OneItem, 10000, 1, Word, Word));
  ol_event_handle_t Event = newEvent(Queue);
  inThreads(9, [&](unsigned Thread) {
    if (Thread == 8)
      Closed.open();
    ASSERT_OK(olSyncEvent(Event));
    ASSERT_OK(olSyncEvent(Event));
    EXPECT_EQ(*Word, 10000U);
  });
}

TEST_F(Events, ChainSixteenQueues) {
  for (bool Gated : {false, true}) {
    uint32_t *Sums = shared(17);
    ol_queue_handle_t Previous = newQueue();
    std::optional<Gate> Closed;
    if (Gated)
      Closed.emplace(*this, Previous);
    for (int Link = 0; Link < 16; ++Link) {
      ol_queue_handle_t Next = newQueue();
      chain(Previous, Next);
      ASSERT_OK(launch(Next, kernel("slowAdd"), OneItem, 1000, 1, Sums + Link,
                       Sums + Link + 1));
      Previous = Next;
    }
    Closed.reset();
    ASSERT_OK(olSyncQueue(Previous));
    EXPECT_EQ(std::vector(Sums, Sums + 17), sequence(17, 0, 1000));
  }
}

TEST_F(Events, PlayPingPongAmongHostFunctions) {
  const ol_queue_handle_t Players[] = {Queue, newQueue()};
  uint32_t *Count = shared();
  for (int Hop = 0; Hop < 300; ++Hop) {
    ol_queue_handle_t On = Players[Hop % 2];
    if (Hop % 7 == 0)
      onHost(On, [Count] { ++*Count; });
    else
      ASSERT_OK(launch(On, kernel("slowAdd"), OneItem, 1, 1, Count, Count));
    chain(On, Players[1 - Hop % 2]);
  }
  EXPECT_EQ(read(Count, 1)[0], 300U);
}

TEST_F(Events, OfTheWaitingQueueItselfAreHarmless) {
  Gate Closed(*this, Queue);
  chain(Queue, Queue);
  Closed.open();
  expectWorking();
}

TEST_F(Events, AreAllAwaited) {
  ol_queue_handle_t First = newQueue(), Second = newQueue();
  BusyKernel Running(*this, First);
  Gate Closed(*this, Second);
  ol_event_handle_t Awaited[] = {newEvent(First), newEvent(Second)};
  ASSERT_OK(olWaitEvents(Queue, Awaited, 2));
  Closed.open();
  ASSERT_OK(olSyncQueue(Second));
  EXPECT_FALSE(isIdle(Queue));
  Running.open();
  ASSERT_OK(olSyncQueue(Queue));
  EXPECT_TRUE(isComplete(Awaited[0]));
}

TEST_F(Events, HoldQueuesOfTheirOwnContext) {
  expectWaitHolds<Gate>(*this, *this);
  expectWaitHolds<BusyKernel>(*this, *this);
}

TEST_F(Events, HoldQueuesOfAnyDeviceOrPlatform) {
  for (ol_device_handle_t Each : allDevices()) {
    Workspace Other(Each);
    expectWaitHolds<Gate>(*this, Other);
    expectWaitHolds<Gate>(Other, *this);
    expectWaitHolds<BusyKernel>(*this, Other);
    expectWaitHolds<BusyKernel>(Other, *this);
  }
}

TEST_F(Events, GiveTheTimeBetweenThem) {
  uint32_t *Word = shared();
  ol_symbol_handle_t Slow = kernel("slowAdd");
  ol_event_handle_t Start = newEvent(Queue, Timed);
  ASSERT_OK(launch(Queue, Slow, OneItem, 20000, 1, Word, Word));
  ol_event_handle_t End = newEvent(Queue, Timed);
  ASSERT_OK(olDestroyQueue(Queue));
  ASSERT_OK(olSyncEvent(End));
  float Elapsed = -1, Again = -1;
  ASSERT_OK(olGetEventElapsedTime(Start, End, &Elapsed));
  ASSERT_OK(olGetEventElapsedTime(Start, End, &Again));
  EXPECT_GT(Elapsed, 0);
  EXPECT_EQ(Again, Elapsed);
}

TEST_F(Events, GiveNoTimeUnlessTimedCompleteAndOfOneDevice) {
  float Elapsed = -1;
  ol_event_handle_t Plain = newEvent(Queue), Start = newEvent(Queue, Timed);
  ASSERT_OK(olSyncQueue(Queue));
  EXPECT_FAILS(olGetEventElapsedTime(Plain, Start, &Elapsed), INVALID_ARGUMENT);
  EXPECT_FAILS(olGetEventElapsedTime(Start, Plain, &Elapsed), INVALID_ARGUMENT);
  for (ol_device_handle_t Each : allDevices()) {
    if (Each == Device)
      continue;
    const Workspace Other(Each);
    ol_event_handle_t Foreign = newEvent(Other.Queue, Timed);
    ASSERT_OK(olSyncEvent(Foreign));
    EXPECT_FAILS(olGetEventElapsedTime(Start, Foreign, &Elapsed),
                 INVALID_DEVICE);
    EXPECT_FAILS(olGetEventElapsedTime(Plain, Foreign, &Elapsed),
                 INVALID_ARGUMENT);
  }
  Gate Closed(*this, Queue);
  ol_event_handle_t Held = newEvent(Queue, Timed);
  EXPECT_FAILS(olGetEventElapsedTime(Start, Held, &Elapsed), INVALID_ARGUMENT);
  EXPECT_EQ(Elapsed, -1);
  Closed.open();
  ASSERT_OK(olSyncEvent(Held));
  ASSERT_OK(olGetEventElapsedTime(Start, Held, &Elapsed));
  EXPECT_GE(Elapsed, 0);
}

} // namespace
} // namespace offload::test
