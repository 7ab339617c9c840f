// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Order, markers, failures and threads of the host's queues.

#include "HostFixture.h"

#include "support/Process.h"

#include <cfenv>
#include <list>
#include <numeric>
#include <thread>

namespace offload {
namespace {

class HostQueueTest : public HostTest {
protected:
  HostQueueTest() { Kernels["call"] = take(Plain->findKernel("call")); }
  ~HostQueueTest() override { Kernels.clear(); }

  /// Holds one queue, and one thread, until it is opened.
  class Gate {
  public:
    Gate(HostQueueTest &Test, GenericQueueTy &On) {
      // It waits in our own code, where ThreadSanitizer sees the ordering.
      Test.launch(On, "call", {}, &Gate::await, this);
      Passed = Test.markOf(On);
    }
    ~Gate() {
      open();
      llvm::consumeError(Passed->wait(forever).takeError());
    }
    void open() {
      Open = true;
      Open.notify_all();
    }

  private:
    static void await(void *Self) {
      static_cast<Gate *>(Self)->Open.wait(false);
    }

    std::atomic<bool> Open = false;
    std::unique_ptr<GenericMarkerTy> Passed;
  };

  const std::unique_ptr<offload::Image> PlainCode = std::move(
      take(suitableImages(test::readImage("HostPlain.so"), {}, "the host"))
          .front());
  const std::unique_ptr<GenericProgramTy> Plain =
      take(Device->loadProgram(Context, *PlainCode));
};

constexpr uint32_t NoGroup = UINT32_MAX;
constexpr const char *MeetTrapped = "kernel 'meet' trapped";

size_t countThreads() { return test::countInProc("task"); }

void store(GenericQueueTy &Queue, uint8_t &Target, uint8_t Value) {
  EXPECT_EQ(textOf(Queue.submit({FillTy{{&Target}, {1}, &Value, 1}})), "");
}

TEST_F(HostQueueTest, StartsNoThreadBeforeWorkNeedsOne) {
  size_t Before = countThreads();
  std::unique_ptr<GenericDeviceTy> Other =
      std::move(take(Plugin->findDevices()).front());
  auto Idle = take(Other->createQueue(Context, {}));
  EXPECT_TRUE(take(markOf(*Idle, /*Timed=*/true)->isComplete()));
  EXPECT_FALSE(take(Idle->hasPendingWork()));
  EXPECT_LE(countThreads(), Before);
}

TEST_F(HostQueueTest, SmallWritesWaitTheirTurn) {
  uint8_t Value = 0;
  uint8_t Copy = 0;
  Gate Shut(*this, *Queue);
  store(*Queue, Value, 7);
  EXPECT_EQ(textOf(Queue->submit({CopyTy{{&Copy}, {&Value}, {1}}})), "");
  EXPECT_TRUE(take(Queue->hasPendingWork()));
  EXPECT_FALSE(take(Queue->drain([] { return false; })));
  EXPECT_EQ(Value, 0);
  Shut.open();
  ASSERT_EQ(drain(*Queue), "");
  EXPECT_EQ(Copy, 7);
}

TEST_F(HostQueueTest, InlineCopiesReadTheirSourceAtOnce) {
  const size_t Size = Device->Info.MaxInlineUpload;
  ASSERT_EQ(Size, size_t(64) << 10);
  std::vector<uint8_t> Source(Size, 1), WhenIdle(Size), WhenBusy(Size);
  auto Upload = [&](std::vector<uint8_t> &To) {
    return textOf(Queue->submit(
        {CopyTy{{To.data()}, {Source.data()}, {Size}, /*IsInline=*/true}}));
  };
  EXPECT_EQ(Upload(WhenIdle), "");
  EXPECT_THAT(WhenIdle, testing::Each(1));

  Gate Shut(*this, *Queue);
  EXPECT_EQ(Upload(WhenBusy), "");
  llvm::fill(Source, 2);
  EXPECT_THAT(WhenBusy, testing::Each(0));
  Shut.open();
  ASSERT_EQ(drain(*Queue), "");
  EXPECT_THAT(WhenBusy, testing::Each(1));
}

TEST_F(HostQueueTest, TakesSeveralCommandsInOrder) {
  uint8_t Value = 0, Copy = 0;
  const uint8_t Seven = 7;
  auto Marker = take(Device->createMarker(Context, false));
  Gate Shut(*this, *Queue);
  EXPECT_EQ(textOf(Queue->submit(
                {FillTy{{&Value}, {1}, &Seven, 1}, PrefetchTy{&Value, 1, true},
                 CopyTy{{&Copy}, {&Value}, {1}}, MarkTy{Marker.get()}})),
            "");
  Shut.open();
  ASSERT_TRUE(take(Marker->wait(forever)));
  EXPECT_EQ(Copy, 7);
}

TEST_F(HostQueueTest, WaitingQueuesHoldNoThreads) {
  Gate Shut(*this, *Queue);
  size_t Before = countThreads();
  auto Marker = markOf(*Queue);
  std::vector<uint8_t> Chain(10'001);
  store(*Queue, Chain[0], 1);
  std::vector<std::unique_ptr<GenericQueueTy>> Queues;
  for (size_t I = 1; I < Chain.size(); ++I) {
    // The one marker is recorded again while every wait on it is pending.
    EXPECT_EQ(
        textOf(
            (I == 1 ? Queue : Queues.back())->submit({MarkTy{Marker.get()}})),
        "");
    GenericQueueTy &Next = *Queues.emplace_back(newQueue());
    EXPECT_EQ(textOf(Next.submit({WaitTy{Marker.get()}})), "");
    EXPECT_EQ(textOf(Next.submit({CopyTy{{&Chain[I]}, {&Chain[I - 1]}, {1}}})),
              "");
  }
  Marker.reset();

  auto Unrelated = newQueue();
  uint32_t Ran = 0;
  launch(*Unrelated, "lanes", {}, &Ran);
  EXPECT_EQ(drain(*Unrelated), "");
  EXPECT_EQ(Ran, 1U);
  EXPECT_LT(countThreads(), Before + Threads);

  Shut.open();
  ASSERT_EQ(drain(*Queues.back()), "");
  EXPECT_EQ(Chain.back(), 1);
}

TEST_F(HostQueueTest, TimedMarkersAreStampedInTheirTurn) {
  auto Other = newQueue();
  Gate Shut(*this, *Queue);
  auto RecordedFirst = markOf(*Queue, /*Timed=*/true);
  auto ReachedFirst = markOf(*Other, /*Timed=*/true);
  EXPECT_FALSE(take(RecordedFirst->isComplete()));
  Shut.open();
  ASSERT_TRUE(take(RecordedFirst->wait(forever)));
  EXPECT_GT(take(RecordedFirst->millisecondsSince(*ReachedFirst)), 0);
}

TEST_F(HostQueueTest, FailureReachesLaterWorkAndWaitersOnly) {
  uint32_t Arrived = 0;
  uint8_t Later = 0;
  auto Waiter = newQueue();
  auto EarlyWaiter = newQueue();
  Gate Shut(*this, *Queue);
  auto Before = markOf(*Queue);
  launch(*Queue, "meet", {}, &Arrived, 0U);
  store(*Queue, Later, 1);
  auto After = markOf(*Queue);
  EXPECT_EQ(textOf(EarlyWaiter->submit({WaitTy{Before.get()}})), "");
  EXPECT_EQ(textOf(Waiter->submit({WaitTy{After.get()}})), "");
  store(*Waiter, Later, 2);
  Shut.open();

  OffloadError Details = takeDetails(Waiter->drain(forever).takeError());
  EXPECT_EQ(Details.Text, MeetTrapped);
  EXPECT_EQ(Details.Code, OL_ERRC_UNKNOWN);
  EXPECT_EQ(Details.Scope, ErrorScope::Queue);
  EXPECT_EQ(drain(*EarlyWaiter), "");
  EXPECT_TRUE(take(Before->isComplete()));
  EXPECT_EQ(textOf(After->isComplete().takeError()), MeetTrapped);
  EXPECT_EQ(textOf(Queue->hasPendingWork().takeError()), MeetTrapped);

  auto LateWaiter = newQueue();
  store(*Queue, Later, 3);
  EXPECT_EQ(textOf(LateWaiter->submit({WaitTy{markOf(*Queue).get()}})), "");
  EXPECT_EQ(drain(*LateWaiter), MeetTrapped);
  EXPECT_EQ(Later, 0);
}

TEST_F(HostQueueTest, CooperativeLaunchesOfManyQueuesDoNotStarveEachOther) {
  ASSERT_EQ(take(kernel("meet").maxCooperativeGroups(1, 0)), Threads);
  std::vector<uint32_t> Arrived(8);
  std::vector<std::unique_ptr<GenericQueueTy>> Queues;
  for (uint32_t &Count : Arrived)
    launch(*Queues.emplace_back(newQueue()), "meet",
           {.Counts = {Threads, 1, 1}, .Cooperative = true}, &Count, NoGroup);
  for (const auto &Each : Queues)
    EXPECT_EQ(drain(*Each), "");
  EXPECT_THAT(Arrived, testing::Each(Threads));
}

TEST_F(HostQueueTest, TrapEndsGroupsThatWaitForTheTrappedOne) {
  uint32_t Arrived = 0;
  EXPECT_EQ(run("meet", {.Counts = {Threads, 1, 1}, .Cooperative = true},
                &Arrived, Threads - 1),
            MeetTrapped);
}

TEST_F(HostQueueTest, SpreadsAnOrdinaryLaunchOverItsThreads) {
  uint32_t Arrived = 0;
  EXPECT_EQ(run("meet", {.Counts = {Threads, 1, 1}}, &Arrived, NoGroup), "");
  EXPECT_EQ(Arrived, Threads);
}

TEST_F(HostQueueTest, BusyQueuesShareItsThreads) {
  const size_t Before = countThreads();
  std::vector<std::unique_ptr<GenericQueueTy>> Queues(10 * Threads);
  std::list<Gate> Gates;
  for (auto &Each : Queues)
    Gates.emplace_back(*this, *(Each = newQueue()));
  // A sanitizer starts a thread of its own with the process's first.
  EXPECT_LE(countThreads(), Before + Threads + 1);
  for (Gate &Each : Gates)
    Each.open();
}

TEST_F(HostQueueTest, WorkersAndWaitersRoundToNearest) {
  std::fesetround(FE_UPWARD);
  for (int Round = 0; Round < 100; ++Round) {
    float Values[] = {1, 1, 0x1p-30F};
    launch(*Queue, "multiplyAndAdd", {}, &Values);
    // A thread that polls runs nothing.
    while (Round % 2 == 0 && take(Queue->hasPendingWork()))
      std::this_thread::yield();
    EXPECT_EQ(drain(*Queue), "");
    EXPECT_EQ(Values[0], 1);
  }
  EXPECT_EQ(std::fegetround(), FE_UPWARD);
  std::fesetround(FE_TONEAREST);
}

TEST_F(HostQueueTest, AWaiterWithLittleStackLeavesKernelsToTheWorkers) {
  pthread_attr_t Small;
  pthread_attr_init(&Small);
  pthread_attr_setstacksize(&Small, 1 << 20);
  pthread_t Waiter = {};
  uint32_t Out = 0;
  std::function<void()> Wait = [&] {
    EXPECT_EQ(run("largeFrame", {}, &Out, 1024U), "");
  };
  const auto Call = [](void *Function) -> void * {
    (*static_cast<std::function<void()> *>(Function))();
    return nullptr;
  };
  ASSERT_EQ(pthread_create(&Waiter, &Small, Call, &Wait), 0);
  pthread_join(Waiter, nullptr);
  pthread_attr_destroy(&Small);
  EXPECT_EQ(Out, (1U << 20) - 1024);
}

TEST_F(HostQueueTest, SharedFillsAndCopiesAreExact) {
  for (size_t Period : {1, 3, 17, 256}) {
    std::vector<uint8_t> Pattern(Period);
    std::iota(Pattern.begin(), Pattern.end(), 1);
    size_t Size = (2'500'000 / Period) * Period;
    std::vector<uint8_t> Wanted(Size + 2, 0xEE);
    for (size_t I = 0; I < Size; ++I)
      Wanted[I + 1] = Pattern[I % Period];

    std::vector<uint8_t> Filled(Size + 2, 0xEE);
    std::vector<uint8_t> Copied(Size + 2, 0xEE);
    EXPECT_EQ(textOf(Queue->submit(
                  {FillTy{{&Filled[1]}, {Size}, Pattern.data(), Period}})),
              "");
    EXPECT_EQ(
        textOf(Queue->submit({CopyTy{{&Copied[1]}, {&Filled[1]}, {Size}}})),
        "");
    ASSERT_EQ(drain(*Queue), "");
    EXPECT_TRUE(Filled == Wanted) << "period " << Period;
    EXPECT_TRUE(Copied == Wanted) << "period " << Period;
  }
}

} // namespace
} // namespace offload
