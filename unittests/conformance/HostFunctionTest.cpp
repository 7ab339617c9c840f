// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "support/Gate.h"
#include "support/Process.h"
#include "support/Scale.h"
#include <latch>

namespace offload::test {
namespace {

using HostFunctions = DeviceTest;

TEST_F(HostFunctions, RunInOrderOnFewThreads) {
  const uint32_t Count = scaled(100'000, 10'000);
  const size_t ThreadsBefore = countInProc("task");
  std::vector<uint32_t> Order;
  // Once they run, each worker that is preempted may be joined by another.
  Gate Shut(*this, Queue);
  for (uint32_t Index = 0; Index < Count; ++Index) {
    onHost(Queue, [&Order, Index] { Order.push_back(Index); });
    if (Index == Count / 2) {
      EXPECT_LE(countInProc("task"), ThreadsBefore + 4);
      Shut.open();
    }
  }
  EXPECT_LE(countInProc("task"), ThreadsBefore + 64);
  ASSERT_OK(olSyncQueue(Queue));
  EXPECT_EQ(Order, sequence(Count));
}

TEST_F(HostFunctions, AlternateWithKernels) {
  uint32_t *Value = shared(), Wanted = 0;
  for (int Round = 0; Round < 30; ++Round) {
    ASSERT_OK(launch(Queue, kernel("slowAdd"), OneItem, 100, 1, Value, Value));
    onHost(Queue, [Value] { *Value *= 3; });
    Wanted = (Wanted + 100) * 3;
  }
  EXPECT_EQ(read(Value, 1)[0], Wanted);
}

TEST_F(HostFunctions, CountAsWorkWhileTheyRun) {
  for (bool ByEvent : {false, true}) {
    std::atomic<bool> Started = false, Asked = false, Ended = false;
    onHost(Queue, [&] {
      Started = true;
      pollUntil([&] { return Asked.load(); });
      runElsewhere();
      Ended = true;
    });
    pollUntil([&] { return Started.load(); });
    EXPECT_FALSE(isIdle(Queue));
    EXPECT_FALSE(ByEvent && isComplete(newEvent(Queue)));
    Asked = true;
    EXPECT_OK(ByEvent ? olSyncEvent(newEvent(Queue)) : olSyncQueue(Queue));
    EXPECT_TRUE(Ended);
  }
}

TEST_F(HostFunctions, ThatBlockStallNoOtherQueue) {
  std::list<Gate> Gates;
  for (int Index = 0; Index < 12; ++Index)
    Gates.emplace_back(*this, newQueue()).waitUntilReached();
  expectWorking();
}

TEST_F(HostFunctions, RunInTheOrderOfEventsEvenIfTheirQueueIsGone) {
  std::promise<bool> SawFirst;
  bool FirstRan = false;
  Gate Closed(*this, Queue);
  onHost(Queue, [&] { FirstRan = true; });
  ol_queue_handle_t Follower = newQueue();
  chain(Queue, Follower);
  onHost(Follower, [&] { SawFirst.set_value(FirstRan); });
  ol_event_handle_t Done = newEvent(Follower);
  ASSERT_OK(olDestroyQueue(Follower));
  Closed.open();
  EXPECT_TRUE(SawFirst.get_future().get());
  ASSERT_OK(olSyncEvent(Done));
}

TEST_F(HostFunctions, HaveALargeStackWhoeverWaitsForThem) {
  for (int Round = 0; Round < 50; ++Round) {
    size_t StackSize = 0;
    onHost(Queue, [&] {
      pthread_attr_t Attributes;
      pthread_getattr_np(pthread_self(), &Attributes);
      pthread_attr_getstacksize(&Attributes, &StackSize);
      pthread_attr_destroy(&Attributes);
    });
    ASSERT_OK(olSyncQueue(Queue));
    ASSERT_GE(StackSize, 16 * MiB);
  }
}

TEST_F(HostFunctions, MayCallTheApi) {
  Workspace Other(Device);
  uint32_t *Word = shared(), *Freed = allocate(1);
  ASSERT_OK(fill(Queue, Word, 1));
  ol_event_handle_t Earlier = newEvent(Queue);
  onHost(Queue, [&] {
    EXPECT_OK(olSyncEvent(Earlier));
    EXPECT_FALSE(isIdle(Queue));
    EXPECT_OK(olMemFree(Context, Freed));
    Other.expectWorking();
    runElsewhere();
    EXPECT_OK(launch(nullptr, kernel("slowAdd"), OneItem, 1, 1, Word, Word));
    EXPECT_OK(launch(Queue, kernel("slowAdd"), OneItem, 1, 10, Word, Word));
    EXPECT_EQ(*Word, 2U);
  });
  ASSERT_OK(olSyncQueue(Queue));
  EXPECT_EQ(read(Word, 1)[0], 12U);
}

TEST_F(HostFunctions, MayDestroyTheirOwnQueue) {
  Gate Closed(*this, Queue);
  onHost(Queue, [&] { EXPECT_OK(olDestroyQueue(Queue)); });
  ol_event_handle_t Done = newEvent(Queue);
  Closed.open();
  ASSERT_OK(olSyncEvent(Done));
  EXPECT_FAILS(olSyncQueue(Queue), INVALID_QUEUE);
}

TEST_F(HostFunctions, MayNotWaitForThemselves) {
  onHost(Queue, [&] {
    EXPECT_FAILS(olSyncQueue(Queue), INVALID_ARGUMENT, "host function");
    EXPECT_FAILS(olSyncEvent(newEvent(Queue)), INVALID_ARGUMENT);
    EXPECT_FAILS(olDestroyContext(Context), INVALID_ARGUMENT);
    EXPECT_FAILS(olShutDown(), INVALID_ARGUMENT);
  });
  ASSERT_OK(olSyncQueue(Queue));
  expectWorking();
}

TEST_F(HostFunctions, MayNotWaitForAQueueThatWaitsForThem) {
  Workspace OnHost(Host);
  for (ol_queue_handle_t Last : {newQueue(), OnHost.Queue}) {
    Gate Closed(*this, Queue);
    onHost(Queue,
           [Last] { EXPECT_FAILS(olSyncQueue(Last), INVALID_ARGUMENT); });
    ol_queue_handle_t Middle = newQueue();
    chain(Queue, Middle);
    chain(Middle, Last);
    Closed.open();
    ASSERT_OK(olSyncQueue(Last));
  }
}

TEST_F(HostFunctions, MayNotWaitForEachOtherAfterACopyBetweenPlatforms) {
  Workspace OnHost(Host);
  uint32_t *From = allocate(1), To = 0;
  // The waiting function often runs the copy, which has a wait of its own.
  for (int Round = 0; Round < 50; ++Round) {
    ol_result_t Results[2] = {};
    onHost(Queue, [&] {
      must(download(OnHost.Queue, &To, From, 4));
      OnHost.onHost(OnHost.Queue, [&] { Results[0] = olSyncQueue(Queue); });
      Results[1] = olSyncQueue(OnHost.Queue);
    });
    ASSERT_OK(olSyncQueue(Queue));
    ASSERT_OK(olSyncQueue(OnHost.Queue));
    EXPECT_FAILS(Results[0] ? Results[0] : Results[1], INVALID_ARGUMENT);
  }
}

TEST_F(HostFunctions, MayNotWaitForEachOther) {
  const ol_queue_handle_t Both[] = {Queue, newQueue()};
  for (int Round = 0; Round < 20; ++Round) {
    std::latch Running(2);
    ol_result_t Results[2] = {};
    for (int Side : {0, 1})
      onHost(Both[Side], [&, Side] {
        Running.arrive_and_wait();
        Results[Side] = olSyncQueue(Both[1 - Side]);
      });
    for (ol_queue_handle_t Each : Both)
      ASSERT_OK(olSyncQueue(Each));
    EXPECT_FAILS(Results[0] ? Results[0] : Results[1], INVALID_ARGUMENT);
  }
}

} // namespace
} // namespace offload::test
