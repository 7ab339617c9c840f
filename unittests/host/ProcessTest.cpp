// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The host device in a process that has limits, pins its threads or forks.

#include "support/Process.h"
#include "support/Gate.h"
#include "support/Images.h"
#include "support/Scale.h"

#include <csignal>
#include <fstream>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <thread>
#include <unistd.h>

namespace offload::test {
namespace {

using HostProcess = UninitializedTest;

/// Until the end of the scope.
class Limit {
public:
  Limit(int Resource, rlim_t Value) : Resource(Resource) {
    getrlimit(Resource, &Before);
    const rlimit Lower = {Value, Before.rlim_max};
    EXPECT_EQ(setrlimit(Resource, &Lower), 0);
  }
  Limit(const Limit &) = delete;
  ~Limit() { setrlimit(Resource, &Before); }

private:
  const int Resource;
  rlimit Before = {};
};

constexpr int AsExpected = 42;

/// Like ranInOwnProcess, for a test that ends with _exit(AsExpected).
bool endedInOwnProcess() {
  if (isOwnProcess())
    return false;
  const auto [Status, Output] = runCurrentTest();
  EXPECT_EQ(Status, AsExpected) << Output;
  return true;
}

/// Calls \p Body in a plain kernel.
void launchCall(Workspace &Space, ol_queue_handle_t On, void (*Body)(void *),
                void *Argument) {
  ol_program_handle_t Plain = Space.load(readImage("HostPlain.so"));
  must(Space.launch(On, Space.symbol(Plain, "call"), OneItem, Body, Argument));
}

TEST_F(HostProcess, WorkersAreNotPinnedWithTheThreadThatStartedThem) {
  if (ranInOwnProcess())
    return;
  openSession();
  Workspace Space(hostDevice());
  cpu_set_t All, One = {}, OfKernel = {}, OfFunction = {};
  sched_getaffinity(0, sizeof(All), &All);
  CPU_SET(sched_getcpu(), &One);
  ASSERT_EQ(sched_setaffinity(0, sizeof(One), &One), 0);
  const auto Note = [](void *Set) {
    sched_getaffinity(0, sizeof(cpu_set_t), static_cast<cpu_set_t *>(Set));
  };
  launchCall(Space, Space.Queue, Note, &OfKernel);
  ASSERT_OK(olLaunchHostFunction(Space.Queue, Note, &OfFunction));
  ASSERT_OK(olSyncQueue(Space.Queue));
  EXPECT_TRUE(CPU_EQUAL(&OfKernel, &All));
  EXPECT_TRUE(CPU_EQUAL(&OfFunction, &All));
}

TEST_F(HostProcess, ChildrenStartAfreshWhileOtherThreadsLoadPrograms) {
  // A sanitizer's own locks do not survive such a fork.
  if (isSanitized() || ranInOwnProcess())
    return;
  openSession();
  Workspace Space(hostDevice());
  const std::string Image = readImage("Basic.bin");
  std::atomic<bool> IsOver = false;
  inThreads(3, [&](unsigned Thread) {
    while (Thread != 0 && !IsOver)
      must(olDestroyProgram(Space.load(Image)));
    for (int Round = 0; Thread == 0 && Round < 150 && !HasFailure(); ++Round)
      EXPECT_EQ(statusOfFork([] {
                  alarm(30);
                  must(initWith({OL_PLATFORM_BACKEND_HOST}));
                  Workspace(hostDevice()).expectWorking();
                  return HasFailure();
                }),
                0);
    IsOver = true;
  });
}

TEST_F(HostProcess, HostFunctionsTakeTurnsWhenThreadsRunShort) {
  // A sanitizer needs the address space.
  if (isSanitized() || ranInOwnProcess())
    return;
  openSession();
  Workspace Space(hostDevice());
  size_t Pages = 0;
  std::ifstream("/proc/self/statm") >> Pages;
  const Limit Tight(RLIMIT_AS, Pages * getpagesize() + 512 * MiB);
  std::vector<ol_queue_handle_t> Crowd(200);
  std::atomic<size_t> Started = 0;
  std::promise<void> Opener;
  const std::shared_future<void> Opened = Opener.get_future();
  for (ol_queue_handle_t &Each : Crowd)
    Space.onHost(Each = Space.newQueue(), [&] {
      ++Started;
      Opened.wait();
    });
  pollUntil([&] { return Started > 0; });
  EXPECT_LT(Started, Crowd.size());
  Opener.set_value();
  for (ol_queue_handle_t Each : Crowd)
    EXPECT_OK(olSyncQueue(Each));
  EXPECT_EQ(Started, Crowd.size());
}

TEST_F(HostProcess, ProgramsLoadAfterTheMainThreadHasEnded) {
  if (isSanitized() || endedInOwnProcess())
    return;
  std::thread([Image = readImage("Basic.bin")] {
    pollUntil([] { return access("/proc/self/exe", F_OK) != 0; });
    must(initWith({OL_PLATFORM_BACKEND_HOST}));
    Workspace Space(hostDevice());
    uint32_t *Count = Space.shared();
    must(Space.launch(nullptr, Space.symbol(Space.load(Image), "countGroups"),
                      line(3, 1), Count));
    _exit(*Count == 3 ? AsExpected : 1);
  }).detach();
  // Unlike pthread_exit, this does not unwind through the test's runner.
  syscall(SYS_exit, 0);
}

TEST_F(HostProcess, ALimitOnFileSizesIsAnError) {
  if (ranInOwnProcess())
    return;
  openSession();
  Workspace Space(hostDevice());
  ol_program_handle_t Program = nullptr;
  ol_result_t Result = nullptr;
  {
    const Limit Tiny(RLIMIT_FSIZE, KiB);
    Result = Space.tryLoad(readImage("Basic.bin"), &Program);
  }
  EXPECT_FAILS(Result, OUT_OF_RESOURCES, "limit on a file's size");
  Space.expectWorking();
}

TEST_F(HostProcess, ProgramsOutnumberTheOpenFiles) {
  if (ranInOwnProcess())
    return;
  openSession();
  Workspace Space(hostDevice());
  const Limit Few(RLIMIT_NOFILE, 64);
  const std::string Image = readImage("Basic.bin");
  uint32_t *Count = Space.shared();
  for (int Round = 0; Round < 200; ++Round)
    ASSERT_OK(Space.launch(Space.Queue,
                           Space.symbol(Space.load(Image), "countGroups"),
                           OneItem, Count));
  ASSERT_OK(olSyncQueue(Space.Queue));
  EXPECT_EQ(*Count, 200U);
}

TEST_F(HostProcess, ASubmitterThatRunsFarAheadWaits) {
  if (ranInOwnProcess())
    return;
  openSession();
  Workspace Space(hostDevice());
  constexpr uint32_t Launches = 100'000;
  ol_symbol_handle_t Add = Space.kernel("countGroups");
  uint32_t *Count = Space.shared();
  BusyKernel Busy(Space, Space.Queue);
  std::atomic<uint32_t> Submitted = 0;
  std::promise<pid_t> Started;
  std::thread Submitter([&] {
    Started.set_value(gettid());
    for (; Submitted < Launches; ++Submitted)
      must(Space.launch(Space.Queue, Add, OneItem, Count));
  });
  pollUntil([&, Thread = Started.get_future().get()] {
    return Submitted == Launches || isAsleep(Thread);
  });
  EXPECT_LT(Submitted, Launches);
  Busy.open();
  Submitter.join();
  ASSERT_OK(olSyncQueue(Space.Queue));
  EXPECT_EQ(*Count, Launches);
}

TEST_F(HostProcess,
       AStackOverflowFailsItsQueueAndOtherFaultsReachTheApplication) {
  if (isSanitized() || endedInOwnProcess())
    return;
  signal(SIGSEGV, [](int) { _exit(HasFailure() ? 1 : AsExpected); });
  openSession();
  Workspace Space(hostDevice());
  ol_symbol_handle_t Kernel =
      Space.symbol(Space.load(readImage("HostSemantics-O2.so")), "fillStack");
  uint32_t *Depth = Space.shared();
  ASSERT_OK(Space.launch(Space.Queue, Kernel, OneItem, Depth, 1'000'000U));
  EXPECT_FAILS(olSyncQueue(Space.Queue), OUT_OF_RESOURCES,
               "'fillStack' overflowed its stack");
  ASSERT_OK(Space.launch(nullptr, Kernel, OneItem, Depth, 100U));
  EXPECT_EQ(*Depth, 100U);
  must(Space.launch(nullptr, Kernel, OneItem, nullptr, 1U));
  ADD_FAILURE() << "the application's handler was not called";
}

} // namespace
} // namespace offload::test
