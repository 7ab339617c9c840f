// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "support/Backends.h"
#include "support/Gate.h"
#include "support/Images.h"
#include "support/Process.h"

namespace offload::test {
namespace {

#define EXPECT_TRAPPED(Call) EXPECT_FAILS(Call, UNKNOWN, "trapAtOnce")

/// A trap may spoil its device, so each of these has a process of its own.
class Faults : public UninitializedTest {
protected:
  static ol_result_t query(ol_event_handle_t Event) {
    bool Complete = false;
    return olGetEventInfo(Event, OL_EVENT_INFO_IS_COMPLETE, 1, &Complete);
  }

  static void trapOn(Workspace &Space, ol_queue_handle_t Queue) {
    // A launch that waits would return the trap itself, unless it is held.
    std::optional<Gate> Closed;
    if (!testedBackend().can(Ability::LaunchingWithoutWaiting))
      Closed.emplace(Space, Queue);
    must(Space.launch(Queue, Space.kernel("trapAtOnce"), OneGroup));
  }

  static void expectSpoiled(Workspace &Space, ol_queue_handle_t Queue,
                            uint32_t *Word) {
    bool Idle = false;
    for (int Repeat = 0; Repeat < 2; ++Repeat) {
      EXPECT_TRAPPED(olSyncQueue(Queue));
      EXPECT_TRAPPED(olQueryQueue(Queue, &Idle));
    }
    EXPECT_TRAPPED(Space.launch(Queue, Space.kernel("doNothing"), OneItem));
    EXPECT_TRAPPED(Space.fill(Queue, Word, 1));
    EXPECT_TRAPPED(Space.upload(Queue, Word, &Idle, 1));
    EXPECT_TRAPPED(olLaunchHostFunction(
        Queue, [](void *) { ADD_FAILURE() << "it ran"; }, nullptr));
  }
};

TEST_F(Faults, ReachEverythingThatDependsOnThem) {
  if (ranInOwnProcess())
    return;
  openSession();
  Workspace Space(deviceUnderTest()), OnHost(hostDevice());
  ol_queue_handle_t Waiter = Space.newQueue(), Unrelated = Space.newQueue();
  uint32_t *Word = Space.shared(), *HostWord = OnHost.shared(), Pageable = 0;
  ol_symbol_handle_t Store = Space.kernel("storeValue");
  Space.kernel("doNothing");
  Space.kernel("trapAtOnce");
  Space.expectWorking();

  // Nothing below can know of the trap, or wait for it, until this opens.
  BusyKernel Busy(Space, Space.Queue);
  trapOn(Space, Space.Queue);
  ol_event_handle_t Next = Space.newEvent(Space.Queue);
  ASSERT_OK(olWaitEvents(Waiter, &Next, 1));
  ASSERT_OK(Space.launch(Waiter, Store, OneItem, Word, 1));
  Space.onHost(Space.Queue, [] { ADD_FAILURE() << "it ran"; });
  ASSERT_OK(Space.launch(Space.Queue, Store, OneItem, Word, 2));
  ASSERT_OK(Space.download(Space.Queue, &Pageable, Word, 4));
  ol_event_handle_t Held = Space.newEvent(Space.Queue);
  ASSERT_OK(olWaitEvents(OnHost.Queue, &Held, 1));
  ASSERT_OK(OnHost.fill(OnHost.Queue, HostWord, 3));
  ol_event_handle_t Indirect = Space.newEvent(OnHost.Queue);

  const ol_event_handle_t Events[] = {Next, Held, Indirect};
  inThreads(4, [&](unsigned Thread) {
    if (Thread == 3)
      Busy.open();
    else
      EXPECT_TRAPPED(olSyncEvent(Events[Thread]));
  });
  for (ol_event_handle_t Event : Events) {
    EXPECT_TRAPPED(query(Event));
    ol_queue_handle_t Late = OnHost.newQueue();
    EXPECT_TRAPPED(olWaitEvents(Late, &Event, 1));
    EXPECT_OK(olDestroyEvent(Event));
    expectSpoiled(OnHost, Late, HostWord);
  }
  expectSpoiled(Space, Space.Queue, Word);
  expectSpoiled(Space, Waiter, Word);
  expectSpoiled(OnHost, OnHost.Queue, HostWord);
  EXPECT_EQ(*Word + *HostWord, 0U);

  void *Memory = nullptr;
  if (testedBackend().can(Ability::FaultsConfinedToQueue)) {
    Space.Queue = Unrelated;
    Space.expectWorking();
  } else {
    expectSpoiled(Space, Unrelated, Word);
    EXPECT_TRAPPED(Space.tryAllocate(OL_ALLOC_TYPE_DEVICE, 256, &Memory));
  }
  OnHost.Queue = OnHost.newQueue();
  OnHost.expectWorking();
  EXPECT_OK(olMemFree(Space.Context, Word));
  EXPECT_OK(olDestroyQueue(Waiter));
  EXPECT_OK(olDestroyProgram(Space.program("Basic")));
}

TEST_F(Faults, AreFoundByPollingAlone) {
  if (ranInOwnProcess())
    return;
  openSession();
  Workspace Space(deviceUnderTest());
  trapOn(Space, Space.Queue);
  pollUntil([&] {
    bool Idle = false;
    return olQueryQueue(Space.Queue, &Idle) || Idle;
  });
  EXPECT_TRAPPED(olQueryQueue(Space.Queue, nullptr));
}

TEST_F(Faults, AreReturnedByABlockingLaunch) {
  if (ranInOwnProcess())
    return;
  openSession();
  Workspace Space(deviceUnderTest());
  EXPECT_TRAPPED(Space.launch(nullptr, Space.kernel("trapAtOnce"), OneItem));
  if (testedBackend().can(Ability::FaultsConfinedToQueue))
    EXPECT_OK(Space.launch(nullptr, Space.kernel("doNothing"), OneItem));
}

TEST_F(Faults, OfAConstructorAreReturnedByLoadingAlone) {
  if (ranInOwnProcess())
    return;
  openSession();
  Workspace Space(deviceUnderTest());
  ol_program_handle_t Program = nullptr;
  EXPECT_FAILS(Space.tryLoad(readImage("Doomed.bin"), &Program), UNKNOWN);
  if (testedBackend().can(Ability::FaultsConfinedToQueue)) {
    Space.Queue = Space.newQueue();
    Space.expectWorking();
  }
  EXPECT_OK(Space.destroyContext());
}

TEST_F(Faults, ThatNobodySawComeFromDestroyingTheContext) {
  if (ranInOwnProcess())
    return;
  openSession();
  Workspace Space(deviceUnderTest());
  ol_context_handle_t Context = Space.Context;
  trapOn(Space, Space.Queue);
  ASSERT_OK(olDestroyQueue(Space.Queue));
  EXPECT_TRAPPED(Space.destroyContext());
  EXPECT_FAILS(olDestroyContext(Context), INVALID_CONTEXT);
}

TEST_F(Faults, ThatNobodySawComeFromTheLastShutDown) {
  if (ranInOwnProcess())
    return;
  ASSERT_OK(olInit(nullptr));
  Workspace Space(deviceUnderTest());
  trapOn(Space, Space.Queue);
  Space.Context = nullptr;
  EXPECT_TRAPPED(olShutDown());
  EXPECT_FAILS(olShutDown(), UNINITIALIZED);
}

} // namespace
} // namespace offload::test
