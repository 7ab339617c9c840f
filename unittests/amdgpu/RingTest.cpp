// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// How queues share the rings and the DMA engines.

#include "amdgpu/SimulatedTest.h"

#include <deque>
#include <future>

namespace offload::test {
namespace {

/// Eight to lend, and the backlog's.
constexpr int64_t MostRings = 9;

/// So that no ring is held by an earlier test.
class Rings : RestartedLibrary, public DeviceTest {
protected:
  /// Queues that spin, each with a kernel behind that counts.
  struct Blockers {
    Blockers(Rings &Test, int Count) : Count(Test.shared()) {
      ol_symbol_handle_t Add = Test.kernel("countGroups");
      Test.kernel("waitForFlag");
      while (Count-- > 0) {
        Queues.push_back(Test.newQueue());
        Spinning.emplace_back(Test, Queues.back());
        must(Test.launch(Queues.back(), Add, OneItem, this->Count));
      }
    }

    void finish() {
      EXPECT_EQ(std::atomic_ref(*Count), 0U);
      Spinning.clear();
      for (ol_queue_handle_t Each : Queues)
        EXPECT_OK(olSyncQueue(Each));
      EXPECT_EQ(*Count, Queues.size());
    }

    uint32_t *Count;
    std::vector<ol_queue_handle_t> Queues;
    std::deque<BusyKernel> Spinning;
  };

  void expectOrderKept(std::vector<ol_queue_handle_t> Turns, uint32_t Steps) {
    uint32_t *Values = allocate(Steps);
    std::vector<uint32_t> Wanted;
    for (uint32_t Index = 0; Index < Steps; ++Index) {
      ol_queue_handle_t On = Turns[Index / 5 % Turns.size()];
      ASSERT_OK(launch(On, Step, OneItem, Index, Values));
      chain(On, Turns[(Index + 1) / 5 % Turns.size()]);
      if (Index + 1 == Steps)
        chain(On, Queue);
      Wanted.push_back(Index < 2 ? Index : Wanted.end()[-1] + Wanted.end()[-2]);
    }
    EXPECT_EQ(read(Values, Steps), Wanted);
  }

  ol_symbol_handle_t Step = kernel("fibonacci");
};

TEST_F(Rings, AreNotHeldByIdleQueues) {
  expectWorking();
  const Tally Since;
  for (int Round = 0; Round < 100; ++Round) {
    ol_queue_handle_t Each = newQueue();
    ASSERT_OK(launch(Each, kernel("doNothing"), OneItem));
    ASSERT_OK(olSyncQueue(Each));
  }
  EXPECT_EQ(Since[FakeKfdLiveRings], 0);
}

TEST_F(Rings, HaveThePriorityOfTheirQueue) {
  expectWorking();
  for (olx_priority_t Priority : {OLX_PRIORITY_HIGH, OLX_PRIORITY_LOW}) {
    const Tally Since;
    ASSERT_OK(olxCreateQueue(Context, Device, Priority, &Queue));
    expectWorking();
    EXPECT_EQ(Since[FakeKfdRaisedRings], Priority == OLX_PRIORITY_HIGH);
    EXPECT_EQ(Since[FakeKfdLoweredRings], Priority == OLX_PRIORITY_LOW);
  }
}

TEST_F(Rings, GatedQueuesStallNoOther) {
  std::deque<Gate> Closed;
  for (int Round = 0; Round < 20; ++Round) {
    ol_queue_handle_t Each = newQueue();
    Closed.emplace_back(*this, Each);
    ASSERT_OK(launch(Each, kernel("doNothing"), OneItem));
  }
  expectWorking();
}

TEST_F(Rings, MoreSpinningQueuesThanRingsStallNoOther) {
  if (ranInOwnProcess())
    return;
  Blockers Blocked(*this, 20);
  // Far enough for the shared ring to come round many times.
  expectOrderKept({Queue, newQueue(), newQueue()}, 500);
  expectWorking();
  EXPECT_LE(count(FakeKfdLiveRings), MostRings);
  Blocked.finish();
}

TEST_F(Rings, WorkWithoutARingRunsUnwatchedAndMovesBackToOne) {
  Blockers Blocked(*this, 8);
  uint32_t *Values = shared(40);
  BusyKernel Busy(*this, Queue);
  for (uint32_t Index = 0; Index < 20; ++Index)
    ASSERT_OK(launch(Queue, Step, OneItem, Index, Values));
  Blocked.finish();
  const Tally Since;
  for (uint32_t Index = 20; Index < 40; ++Index)
    ASSERT_OK(launch(Queue, Step, OneItem, Index, Values));
  EXPECT_EQ(Since[FakeKfdPackets] - Since[FakeKfdUnorderedPackets], 21);
  Busy.open();
  pollUntil([&] { return std::atomic_ref(Values[39]) != 0; });
  EXPECT_EQ(std::atomic_ref(Values[39]), 63245986U);
}

TEST_F(Rings, TimedEventsWorkWithoutARing) {
  Blockers Blocked(*this, 8);
  ol_event_handle_t Start = newEvent(Queue, OL_EVENT_FLAGS_ENABLE_PROFILING);
  expectWorking();
  ol_event_handle_t End = newEvent(Queue, OL_EVENT_FLAGS_ENABLE_PROFILING);
  ASSERT_OK(olSyncEvent(End));
  float Milliseconds = 0;
  ASSERT_OK(olGetEventElapsedTime(Start, End, &Milliseconds));
  EXPECT_GT(Milliseconds, 0);
  Blocked.finish();
}

TEST_F(Rings, ServeMoreThreadsThanThereAreRings) {
  if (ranInOwnProcess())
    return;
  inThreads(24, [&](unsigned) {
    ol_queue_handle_t Own = newQueue();
    uint32_t *Values = shared(200);
    for (uint32_t Index = 0; Index < 200; ++Index)
      ASSERT_OK(launch(Own, Step, OneItem, Index, Values));
    ASSERT_OK(olSyncQueue(Own));
    for (uint32_t Index = 2; Index < 200; ++Index)
      ASSERT_EQ(Values[Index], Values[Index - 1] + Values[Index - 2]);
    EXPECT_EQ(Values[39], 63245986U);
  });
  EXPECT_LE(count(FakeKfdLiveRings), MostRings);
}

TEST_F(Rings, FullOneHoldsUpOnlyItsSubmitter) {
  constexpr uint32_t Rounds = 100;
  auto *Staged = shared<uint8_t>(LargeCopy);
  auto *OnDevice = allocate<uint8_t>(LargeCopy);
  uint32_t *Values = shared(Rounds);
  ol_queue_handle_t Full = newQueue();
  expectWorking();
  BusyKernel Busy(*this, Full);
  const Tally Since;
  // A launch behind a copy takes two places, and only one may be left.
  auto Submitter = std::async(std::launch::async, [&] {
    for (uint32_t Index = 0; Index < Rounds; ++Index) {
      if (Index % 3 != 0)
        must(upload(Full, OnDevice, Staged, LargeCopy));
      must(launch(Full, Step, OneItem, Index, Values));
    }
  });
  pollUntil([&] { return Since[FakeKfdPackets] >= SmallRing - 2; });
  EXPECT_FALSE(isIdle(Full));
  expectWorking();
  Busy.open();
  Submitter.get();
  ASSERT_OK(olSyncQueue(Full));
  EXPECT_EQ(Values[39], 63245986U);
}

TEST_F(Rings, CopyBehindASpinningKernelStallsNoOtherCopy) {
  auto *OnDevice = allocate<uint8_t>(2 * LargeCopy);
  auto *OnHost = shared<uint8_t>(3 * LargeCopy);
  const std::vector<uint8_t> Data = noise(LargeCopy - 3);
  std::ranges::copy(Data, OnHost + LargeCopy);
  ol_queue_handle_t Blocked = newQueue();
  BusyKernel Busy(*this, Blocked);
  ASSERT_OK(upload(Blocked, OnDevice, OnHost, LargeCopy));
  ASSERT_OK(download(Blocked, OnHost, OnDevice, LargeCopy));

  uint8_t *Back = OnHost + 2 * LargeCopy + 2;
  const auto RoundTrip = [&] {
    must(upload(Queue, OnDevice + LargeCopy + 1, OnHost + LargeCopy,
                Data.size()));
    must(download(Queue, Back, OnDevice + LargeCopy + 1, Data.size()));
    must(olSyncQueue(Queue));
  };
  RoundTrip();
  EXPECT_TRUE(sameBytes({Back, Back + Data.size()}, Data));

  Busy.open();
  ASSERT_OK(olSyncQueue(Blocked));
  const Tally Since;
  RoundTrip();
  EXPECT_EQ(Since[FakeKfdCopies], 2);
}

TEST_F(Rings, SignalOutlivesItsEventAndQueueWhileAWaitNamesIt) {
  ol_queue_handle_t Source = newQueue(), Waiter = newQueue();
  uint32_t *Count = shared();
  ol_symbol_handle_t Add = kernel("countGroups");
  BusyKernel WaiterIsLate(*this, Waiter);
  {
    const BusyKernel Busy(*this, Source);
    chain(Source, Waiter);
  }
  ASSERT_OK(launch(Waiter, Add, OneItem, Count));
  // The simulator objects if any of these takes the awaited signal.
  for (ol_queue_handle_t Each : {Source, Queue}) {
    for (int Round = 0; Round < 4 * SmallRing; ++Round)
      ASSERT_OK(launch(Each, kernel("doNothing"), OneItem));
    ASSERT_OK(olSyncQueue(Each));
    ASSERT_OK(olDestroyQueue(Each));
  }
  WaiterIsLate.open();
  ASSERT_OK(olSyncQueue(Waiter));
  EXPECT_EQ(*Count, 1U);
}

TEST_F(Rings, CooperativeLaunchesOfTwoQueuesTakeTurns) {
  bool Yes = true;
  const ol_kernel_launch_prop_t Together[] = {
      {OL_KERNEL_LAUNCH_PROP_TYPE_IS_COOPERATIVE, &Yes},
      OL_KERNEL_LAUNCH_PROP_END};
  ol_queue_handle_t Second = newQueue();
  uint32_t *Flag = shared(), *Count = shared();
  ol_symbol_handle_t Add = kernel("countGroups");
  ASSERT_OK(launchWith(Together, Queue, kernel("waitForFlag"), OneItem, Flag));
  ASSERT_OK(launchWith(Together, Second, Add, OneItem, Count));
  runElsewhere();
  EXPECT_EQ(std::atomic_ref(*Count), 0U);
  std::atomic_ref(*Flag).store(1);
  ASSERT_OK(olSyncQueue(Second));
  EXPECT_EQ(*Count, 1U);
}

TEST_F(Rings, HostFunctionsUseNoHandlerOfROCr) {
  const Tally Since;
  Gate Closed(*this, newQueue());
  Closed.waitUntilReached();
  bool HasRun = false;
  ASSERT_OK(launch(Queue, kernel("doNothing"), OneItem));
  onHost(Queue, [&] { HasRun = true; });
  ASSERT_OK(olSyncQueue(Queue));
  EXPECT_TRUE(HasRun);
  EXPECT_EQ(Since[FakeKfdHandlers], 0);
}

} // namespace
} // namespace offload::test
