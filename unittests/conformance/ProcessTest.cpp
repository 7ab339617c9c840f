// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "support/Process.h"
#include "support/Gate.h"

#include <thread>
#include <unistd.h>

namespace offload::test {
namespace {

using Process = UninitializedTest;

/// Lives on into the exit handlers, with a reference that the test never drops.
Workspace *Abandoned = nullptr;
uint32_t *AbandonedMemory = nullptr;

Workspace &abandonedWorkspace() {
  must(olInit(nullptr));
  Abandoned = new Workspace(deviceUnderTest());
  AbandonedMemory = Abandoned->allocate(1);
  Abandoned->expectWorking();
  return *Abandoned;
}

void requireAtExit(const testing::AssertionResult &Outcome) {
  if (Outcome)
    return;
  std::fprintf(stderr, "in an exit handler: %s\n", Outcome.message());
  _exit(1);
}

void releaseEverything() {
  requireAtExit(succeeded(olMemFree(Abandoned->Context, AbandonedMemory)));
  requireAtExit(succeeded(olDestroyProgram(Abandoned->program("Basic"))));
  requireAtExit(succeeded(olDestroyQueue(Abandoned->Queue)));
  requireAtExit(succeeded(Abandoned->destroyContext()));
  requireAtExit(succeeded(olShutDown()));
}

TEST_F(Process, HandlerOlderThanTheLibraryMayReleaseButNotInit) {
  if (ranInOwnProcess())
    return;
  std::atexit([] {
    releaseEverything();
    requireAtExit(failedWith(olInit(nullptr), OL_ERRC_UNINITIALIZED));
  });
  abandonedWorkspace();
}

TEST_F(Process, HandlerYoungerThanTheLibraryMayUseIt) {
  if (ranInOwnProcess())
    return;
  abandonedWorkspace();
  std::atexit([] {
    requireAtExit(
        succeeded(Workspace::fill(Abandoned->Queue, AbandonedMemory, 1)));
    requireAtExit(succeeded(olSyncQueue(Abandoned->Queue)));
    releaseEverything();
  });
}

TEST_F(Process, ExitsWithWorkPending) {
  if (ranInOwnProcess())
    return;
  Workspace &Space = abandonedWorkspace();
  ol_queue_handle_t Blocked = Space.newQueue();
  static auto *NeverOpened = new Gate(Space, Blocked);
  NeverOpened->waitUntilReached();
  for (ol_queue_handle_t Queue : {Space.Queue, Blocked})
    for (int Round = 0; Round < 20; ++Round)
      ASSERT_OK(Space.launch(Queue, Space.kernel("slowAdd"), OneItem, 5000, 1,
                             AbandonedMemory, AbandonedMemory));
}

// By default TSan forbids threads after a fork, and LSan cannot find the memory
// of the threads that a fork leaves behind.
const Environment Forking = {"TSAN_OPTIONS=die_after_fork=0",
                             "LSAN_OPTIONS=detect_leaks=0"};

TEST_F(Process, ExitEndsTheWaitsOfOtherThreads) {
  if (ranInOwnProcess())
    return;
  static auto &Waiters = *new std::vector<std::thread>;
  std::atexit([] { std::ranges::for_each(Waiters, &std::thread::join); });
  Workspace &Space = abandonedWorkspace();
  ol_queue_handle_t Blocked = Space.Queue, Behind = Space.newQueue();
  static auto *NeverOpened = new Gate(Space, Blocked);
  NeverOpened->waitUntilReached();
  ol_event_handle_t Late = Space.newEvent(Blocked);
  Space.chain(Blocked, Behind);
  static bool IsComplete = false;
  const std::function<ol_result_t()> Waits[] = {
      [=] { return olSyncQueue(Blocked); }, [=] { return olSyncQueue(Behind); },
      [=] { return olSyncEvent(Late); },
      [=] { return olxSyncQueueFor(Blocked, UINT64_MAX, &IsComplete); },
      [] { return olDestroyContext(Abandoned->Context); }};
  for (const auto &Wait : Waits) {
    std::promise<pid_t> Started;
    Waiters.emplace_back([Wait, &Started] {
      Started.set_value(gettid());
      requireAtExit(failedWith(Wait(), OL_ERRC_UNINITIALIZED, {"exiting"}));
    });
    pollUntil(
        [Thread = Started.get_future().get()] { return isAsleep(Thread); });
  }
}

TEST_F(Process, ForkedChildNeitherHangsNorHarmsItsParent) {
  if (ranInOwnProcess(Forking))
    return;
  openSession();
  Workspace Space(deviceUnderTest());
  Space.expectWorking();
  void *Memory = Space.allocate(1);
  Gate Closed(Space, Space.Queue);
  Closed.waitUntilReached();

  EXPECT_EQ(statusOfFork([] { return 0; }), 0);
  EXPECT_EQ(statusOfFork([&] { return olSyncQueue(Space.Queue) ? 0 : 1; }), 0);
  EXPECT_EQ(statusOfFork([&] {
              return olMemFree(Space.Context, Memory) ||
                     olDestroyQueue(Space.Queue) || Space.destroyContext() ||
                     olShutDown();
            }),
            0);
  Closed.open();
  Space.expectWorking();
}

TEST_F(Process, BothSidesOfAnEarlyForkWork) {
  if (ranInOwnProcess(Forking))
    return;
  const auto Work = [] {
    openSession();
    Workspace(deviceUnderTest()).expectWorking();
    closeSession();
    return HasFailure();
  };
  EXPECT_EQ(statusOfFork(Work), 0);
  Work();
}

} // namespace
} // namespace offload::test
