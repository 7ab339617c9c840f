// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "support/Backends.h"
#include "support/Gate.h"
#include "support/Process.h"

#include <atomic>
#include <deque>
#include <latch>

namespace offload::test {
namespace {

/// Notes what a handler is given.
class Mailbox {
public:
  explicit Mailbox(ol_context_handle_t Context) {
    must(olxSetErrorHandler(Context, receive, this));
  }

  void expectOneTrap(ol_queue_handle_t Spoilt) const {
    ASSERT_EQ(Count, 1);
    EXPECT_FAILS(Last, UNKNOWN, "trapAtOnce");
    EXPECT_EQ(LastQueue, Spoilt);
  }

  std::function<void()> Inside = [] {};
  std::atomic<int> Count = 0;

private:
  static void receive(ol_result_t Error, ol_queue_handle_t Spoilt, void *Data) {
    auto &Self = *static_cast<Mailbox *>(Data);
    Self.Inside();
    Self.Last = Error;
    Self.LastQueue = Spoilt;
    ++Self.Count;
  }

  ol_result_t Last = nullptr;
  ol_queue_handle_t LastQueue = nullptr;
};

/// A trap may spoil its device, so each of these has a process of its own.
class ErrorHandlers : public UninitializedTest {
protected:
  static void trapOn(Workspace &Space, ol_queue_handle_t Queue) {
    must(Space.launch(Queue, Space.kernel("trapAtOnce"), OneGroup));
  }
};

TEST_F(ErrorHandlers, GetAnErrorThatNobodyWaitsForFromADestroyedQueue) {
  if (ranInOwnProcess())
    return;
  openSession();
  Workspace Space(deviceUnderTest());
  Space.kernel("trapAtOnce");
  Mailbox Received(Space.Context);
  BusyKernel Busy(Space, Space.Queue);
  trapOn(Space, Space.Queue);
  ASSERT_OK(olDestroyQueue(Space.Queue));
  ASSERT_OK(olxDeliverErrors(Space.Context));
  EXPECT_EQ(Received.Count, 0);
  Busy.open();
  pollUntil([&] { return Received.Count != 0; });
  EXPECT_OK(Space.destroyContext());
  Received.expectOneTrap(Space.Queue);
}

TEST_F(ErrorHandlers, GetAnErrorBeforeAWaitThatIsStillHeld) {
  if (ranInOwnProcess())
    return;
  openSession();
  Workspace Space(deviceUnderTest()), OnHost(hostDevice());
  Space.kernel("trapAtOnce");
  Mailbox Received(Space.Context);
  Gate Shut(OnHost, OnHost.Queue);
  BusyKernel Busy(Space, Space.Queue);
  trapOn(Space, Space.Queue);
  Space.chain(OnHost.Queue, Space.Queue);
  Busy.open();
  pollUntil([&] { return Received.Count != 0; });
  EXPECT_OK(Space.destroyContext());
  Received.expectOneTrap(Space.Queue);
}

TEST_F(ErrorHandlers, GetAnErrorOnceHoweverManyQueuesAndCallsMeetIt) {
  if (ranInOwnProcess())
    return;
  openSession();
  Workspace Space(deviceUnderTest()), OnHost(hostDevice()),
      Bystander(hostDevice());
  ol_queue_handle_t Waiter = Space.newQueue();
  Space.kernel("trapAtOnce");
  Mailbox Received(Space.Context), Passed(OnHost.Context),
      Unrelated(Bystander.Context);
  BusyKernel Busy(Space, Space.Queue);
  trapOn(Space, Space.Queue);
  Space.chain(Space.Queue, Waiter);
  Space.chain(Waiter, OnHost.Queue);
  Busy.open();
  for (ol_queue_handle_t Each : {Space.Queue, Waiter, OnHost.Queue})
    EXPECT_FAILS(olSyncQueue(Each), UNKNOWN);
  inThreads(4, [&](unsigned) {
    EXPECT_OK(olxDeliverErrors(Space.Context));
    EXPECT_EQ(Received.Count, 1);
  });
  for (Workspace *Each : {&OnHost, &Bystander, &Space})
    EXPECT_OK(Each->destroyContext());
  EXPECT_EQ(Received.Count, 1);
  EXPECT_EQ(Passed.Count, 1);
  EXPECT_EQ(Unrelated.Count, 0);
}

TEST_F(ErrorHandlers, RunBeforeTheLastShutDownAndMayUseTheLibrary) {
  if (ranInOwnProcess())
    return;
  ASSERT_OK(olInit(nullptr));
  Workspace Space(deviceUnderTest());
  ol_context_handle_t Context = Space.Context;
  Space.kernel("trapAtOnce");
  Mailbox Received(Context);
  Received.Inside = [&] {
    EXPECT_OK(olxDeliverErrors(Context));
    EXPECT_FAILS(olDestroyContext(Context), INVALID_ARGUMENT, "handler");
    EXPECT_FAILS(olShutDown(), INVALID_ARGUMENT, "handler");
    EXPECT_OK(olxSetErrorHandler(Context, nullptr, nullptr));
  };
  trapOn(Space, Space.Queue);
  Space.Context = nullptr;
  EXPECT_OK(olShutDown());
  Received.expectOneTrap(Space.Queue);
}

TEST_F(ErrorHandlers, WithoutOneDeliveringReturnsTheError) {
  if (ranInOwnProcess())
    return;
  openSession();
  Workspace Space(deviceUnderTest());
  Mailbox Removed(Space.Context);
  ASSERT_OK(olxSetErrorHandler(Space.Context, nullptr, nullptr));
  trapOn(Space, Space.Queue);
  ol_result_t Result = nullptr;
  pollUntil([&] { return (Result = olxDeliverErrors(Space.Context)); });
  EXPECT_FAILS(Result, UNKNOWN, "trapAtOnce");
  EXPECT_OK(olxDeliverErrors(Space.Context));
  Mailbox Late(Space.Context);
  EXPECT_OK(Space.destroyContext());
  EXPECT_EQ(Removed.Count + Late.Count, 0);
}

TEST_F(ErrorHandlers, ALateOneGetsWhatNobodyHasSeen) {
  if (ranInOwnProcess())
    return;
  openSession();
  Workspace Space(deviceUnderTest());
  trapOn(Space, Space.Queue);
  ASSERT_OK(olDestroyQueue(Space.Queue));
  Mailbox Received(Space.Context);
  EXPECT_OK(Space.destroyContext());
  Received.expectOneTrap(Space.Queue);
}

TEST_F(ErrorHandlers, WaitsWithALimitReturnTheError) {
  if (ranInOwnProcess())
    return;
  openSession();
  Workspace Space(deviceUnderTest());
  Space.kernel("trapAtOnce");
  BusyKernel Busy(Space, Space.Queue);
  trapOn(Space, Space.Queue);
  ol_event_handle_t After = Space.newEvent(Space.Queue);
  Busy.open();
  bool Done = false;
  EXPECT_FAILS(olxSyncQueueFor(Space.Queue, UINT64_MAX, &Done), UNKNOWN);
  EXPECT_FAILS(olxSyncEventFor(After, UINT64_MAX, &Done), UNKNOWN);
}

class RunningHandlers : public DeviceTest {
protected:
  /// Fails a new queue, and no other.
  static void spoilAQueueOf(Workspace &Space) {
    ol_queue_handle_t Doomed = Space.newQueue();
    const Gate Shut(Space, Doomed);
    must(olxEnqueueNative(
        Doomed, [](void *, void *) { return OL_ERRC_HOST_IO; }, nullptr));
  }
};

TEST_F(RunningHandlers, DoNotWaitForEachOther) {
  Workspace Other(Device);
  Mailbox Ours(Context), Theirs(Other.Context);
  std::latch BothInside(2);
  Ours.Inside = Theirs.Inside = [&] {
    BothInside.arrive_and_wait();
    for (ol_context_handle_t Each : {Context, Other.Context}) {
      EXPECT_OK(olxDeliverErrors(Each));
      EXPECT_OK(olxSetErrorHandler(Each, nullptr, nullptr));
    }
  };
  spoilAQueueOf(*this);
  spoilAQueueOf(Other);
  pollUntil([&] { return Ours.Count + Theirs.Count == 2; });
}

TEST_F(RunningHandlers, AreNotWaitedForByAHostFunctionThatTheyWaitFor) {
  Mailbox Received(Context);
  Gate Shut(*this, Queue);
  Shut.waitUntilReached();
  onHost(Queue, [&] {
    EXPECT_OK(olxDeliverErrors(Context));
    EXPECT_OK(olxSetErrorHandler(Context, nullptr, nullptr));
  });
  std::latch Entered(1);
  Received.Inside = [&] {
    Entered.count_down();
    // With a limit, so that this thread does not run the host function.
    bool Done = false;
    EXPECT_OK(olxSyncQueueFor(Queue, UINT64_MAX, &Done));
  };
  spoilAQueueOf(*this);
  Entered.wait();
  Shut.open();
  pollUntil([&] { return Received.Count == 1; });
}

/// Contexts whose callbacks meet, and then each destroy the next one.
class Circle {
public:
  Circle(ol_device_handle_t Device, unsigned Size)
      : Results(Size), AllInside(Size), AllBack(Size) {
    while (Spaces.size() < Size)
      Spaces.emplace_back(Device);
  }

  void destroyNextOf(unsigned Index) {
    AllInside.arrive_and_wait();
    Results[Index] = olDestroyContext(nextOf(Index).Context);
    AllBack.count_down();
  }

  void expectOneRefusal() {
    AllBack.wait();
    EXPECT_EQ(std::ranges::count(Results, nullptr), Results.size() - 1);
    for (unsigned Index = 0; Index < Results.size(); ++Index) {
      if (!Results[Index]) {
        nextOf(Index).Context = nullptr;
        continue;
      }
      EXPECT_FAILS(Results[Index], INVALID_ARGUMENT, "itself");
      nextOf(Index).expectWorking();
      EXPECT_OK(nextOf(Index).destroyContext());
    }
  }

  std::deque<Workspace> Spaces;

private:
  Workspace &nextOf(unsigned Index) {
    return Spaces[(Index + 1) % Spaces.size()];
  }

  std::vector<ol_result_t> Results;
  std::latch AllInside, AllBack;
};

TEST_F(RunningHandlers, ThatDestroyEachOthersContextsGetOneRefusal) {
  for (unsigned Size : {2, 3}) {
    Circle Contexts(Device, Size);
    std::deque<Mailbox> Mailboxes;
    for (unsigned Index = 0; Index < Size; ++Index)
      Mailboxes.emplace_back(Contexts.Spaces[Index].Context).Inside =
          [&, Index] { Contexts.destroyNextOf(Index); };
    for (Workspace &Each : Contexts.Spaces)
      spoilAQueueOf(Each);
    Contexts.expectOneRefusal();
  }
}

TEST_F(RunningHandlers, AreLikeHostFunctionsThatDestroyEachOthersContexts) {
  Circle Contexts(Device, 2);
  for (unsigned Index : {0, 1}) {
    Workspace &Own = Contexts.Spaces[Index];
    Own.onHost(Own.Queue, [&, Index] { Contexts.destroyNextOf(Index); });
  }
  Contexts.expectOneRefusal();
}

using LimitedWaits = DeviceTest;

TEST_F(LimitedWaits, AreRefusedToAHostFunctionThatWouldWaitForItself) {
  ol_event_handle_t After = nullptr;
  Gate Shut(*this, Queue);
  onHost(Queue, [&] {
    bool QueueDone = true, EventDone = true;
    EXPECT_FAILS(olxSyncQueueFor(Queue, UINT64_MAX, &QueueDone),
                 INVALID_ARGUMENT, "itself");
    EXPECT_FAILS(olxSyncEventFor(After, UINT64_MAX, &EventDone),
                 INVALID_ARGUMENT, "itself");
    EXPECT_OK(olxSyncQueueFor(Queue, 0, &QueueDone));
    EXPECT_OK(olxSyncEventFor(After, 0, &EventDone));
    EXPECT_FALSE(QueueDone || EventDone);
  });
  After = newEvent(Queue);
  Shut.open();
  ASSERT_OK(olSyncQueue(Queue));
}

TEST_F(LimitedWaits, GiveUpOnDeviceWorkAndOnHostFunctions) {
  const auto Check = [&](auto &Obstacle) {
    ol_event_handle_t After = newEvent(Queue);
    for (uint64_t Limit : {0, 1'000'000}) {
      bool QueueDone = true, EventDone = true;
      ASSERT_OK(olxSyncQueueFor(Queue, Limit, &QueueDone));
      ASSERT_OK(olxSyncEventFor(After, Limit, &EventDone));
      EXPECT_FALSE(QueueDone || EventDone);
    }
    Obstacle.open();
    for (uint64_t Limit : {UINT64_MAX, uint64_t{0}}) {
      bool QueueDone = false, EventDone = false;
      ASSERT_OK(olxSyncEventFor(After, Limit, &EventDone));
      ASSERT_OK(olxSyncQueueFor(Queue, Limit, &QueueDone));
      EXPECT_TRUE(QueueDone && EventDone);
    }
  };
  BusyKernel Busy(*this, Queue);
  Check(Busy);
  Gate Shut(*this, Queue);
  Check(Shut);
}

using ErrorNames = UninitializedTest;

TEST_F(ErrorNames, NeedNoInit) {
  const char *Name = nullptr;
  ASSERT_OK(olxGetErrorName(OL_ERRC_INVALID_SIZE, &Name));
  EXPECT_STREQ(Name, "OL_ERRC_INVALID_SIZE");
  ASSERT_OK(olxGetErrorNameWithCodeLoc(OL_ERRC_SUCCESS, &Name, nullptr));
  EXPECT_STREQ(Name, "OL_ERRC_SUCCESS");
  EXPECT_FAILS(olxGetErrorName(OL_ERRC_FORCE_UINT32, &Name),
               INVALID_ENUMERATION);
  EXPECT_FAILS(olxGetErrorName(OL_ERRC_UNKNOWN, nullptr), INVALID_NULL_POINTER);
}

} // namespace
} // namespace offload::test
