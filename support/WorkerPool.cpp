// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "support/WorkerPool.h"

#include "support/Cores.h"

#include <csignal>
#include <sys/resource.h>
#include <unistd.h>
#include <utility>

using namespace std::chrono_literals;

namespace offload {
namespace {

constexpr auto IdleLifetime = 5s;
/// While threads are short. The running tasks may be waiting for a queued one,
/// so if none starts for long, less is kept in reserve.
constexpr auto RetryPeriod = 10ms, ShortStall = 100ms, LongStall = 500ms;
constexpr unsigned UsualShare = 4, ShareInAStall = 16;

thread_local bool IsLibraryThread = false;

struct ThreadStart {
  const char *Name;
  llvm::unique_function<void()> Body;
};

void *runThread(void *Argument) {
  std::unique_ptr<ThreadStart> Start(static_cast<ThreadStart *>(Argument));
  pthread_setname_np(pthread_self(), Start->Name);
  IsLibraryThread = true;
  unpinThisThread();
  Start->Body();
  return nullptr;
}

bool leavesRoom(unsigned Share) {
  // The first and the sixth figure of statm, in pages, count against these.
  for (auto [Resource, Field] : {std::pair(RLIMIT_AS, 0), {RLIMIT_DATA, 5}}) {
    rlimit Limit = {};
    if (getrlimit(Resource, &Limit) != 0 || Limit.rlim_cur == RLIM_INFINITY)
      continue;
    const std::string Usage = readSmallFile("/proc/thread-self/statm");
    llvm::SmallVector<StringRef> Figures;
    StringRef(Usage).split(Figures, ' ');
    if (uint64_t Pages = 0; size_t(Field) < Figures.size() &&
                            !Figures[Field].getAsInteger(10, Pages) &&
                            Pages * getpagesize() + ThreadStackSize >
                                Limit.rlim_cur - Limit.rlim_cur / Share)
      return false;
  }
  return true;
}

} // namespace

Expected<pthread_t> startThread(const char *Name,
                                llvm::unique_function<void()> Body) {
  // Signals that a thread causes itself stay open, for crash handlers.
  sigset_t Blocked;
  sigset_t Previous;
  sigfillset(&Blocked);
  for (int Signal :
       {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGABRT, SIGPROF})
    sigdelset(&Blocked, Signal);
  pthread_attr_t Attributes;
  pthread_attr_init(&Attributes);
  pthread_attr_setstacksize(&Attributes, ThreadStackSize);
  pthread_attr_setguardsize(&Attributes, StackGuardSize);

  auto *Start = new ThreadStart{Name, std::move(Body)};
  pthread_t Thread = {};
  pthread_sigmask(SIG_SETMASK, &Blocked, &Previous);
  int Status = pthread_create(&Thread, &Attributes, runThread, Start);
  pthread_sigmask(SIG_SETMASK, &Previous, nullptr);
  pthread_attr_destroy(&Attributes);
  if (Status == 0)
    return Thread;
  delete Start;
  return makeError(OL_ERRC_OUT_OF_RESOURCES, "starting a thread: {0}",
                   describeErrno(Status));
}

bool isOwnThread() { return IsLibraryThread; }

WorkerPool::~WorkerPool() {
  std::unique_lock Guard(Lock);
  Stopping = true;
  TaskPosted.notifyAll();
  ThreadEnded.wait(Lock, [&] { return NumThreads == 0; });
  Guard.unlock();
  if (LastEnded)
    pthread_join(*LastEnded, nullptr);
}

Error WorkerPool::addThread(unsigned Share) {
  Error Err = NumThreads <= NumWatchers || leavesRoom(Share)
                  ? startThread(ThreadName, [this] { serve(); }).takeError()
                  : makeError(OL_ERRC_OUT_OF_RESOURCES,
                              "a thread would take the last address space");
  if (Err && !IsShort)
    LastProgress = Clock::now();
  IsShort = bool(Err);
  NumThreads += !IsShort;
  return Err;
}

Error WorkerPool::post(Task Work, Span Lasts) {
  std::unique_lock Guard(Lock);
  if (NumThreads <= NumWatchers) {
    if (Error Err = addThread(ShareInAStall))
      return Err;
  } else if (const size_t NumFree = NumThreads - NumRunningTasks;
             NumFree <= Tasks.size() && (!IsShort || NumFree == 0)) {
    llvm::consumeError(addThread(UsualShare));
  }
  NumWatchers += Lasts == Span::Watching ? 1 : 0;
  Tasks.emplace_back(std::move(Work), Lasts);
  NumTasks.store(Tasks.size(), std::memory_order_relaxed);
  if (NumThreads - NumRunningTasks - NumSleeping < Tasks.size())
    TaskPosted.notifyOne();
  return Error::success();
}

/// The last free thread first starts another, or nobody would be left to try
/// that if all tasks blocked.
bool WorkerPool::mayTakeTask() {
  if (NumThreads - NumRunningTasks > 1) {
    if (IsShort)
      LastProgress = Clock::now();
    return true;
  }
  const Clock::duration Stall = IsShort ? Clock::now() - LastProgress : 0s;
  return !llvm::errorToBool(
             addThread(Stall > ShortStall ? ShareInAStall : UsualShare)) ||
         NumRunningTasks == 0 || Stall > LongStall;
}

bool WorkerPool::awaitTask() {
  auto HasNews = [&] { return !Tasks.empty() || Stopping; };
  if (!HasNews())
    spinUnlocked(Lock, NumTasks);
  for (bool IsIdle = false; Tasks.empty() || !mayTakeTask();) {
    const bool IsNeeded =
        NumRunningTasks != 0 && NumThreads - NumRunningTasks == 1;
    if (Tasks.empty() && (Stopping || (IsIdle && !IsNeeded)))
      return false;
    ++NumSleeping;
    if (Tasks.empty())
      IsIdle = !TaskPosted.waitFor(Lock, IdleLifetime, HasNews);
    else
      TaskPosted.waitFor(Lock, RetryPeriod,
                         [&] { return NumRunningTasks == 0; });
    --NumSleeping;
  }
  return true;
}

void WorkerPool::serve() {
  std::unique_lock Guard(Lock);
  while (awaitTask()) {
    auto [Work, Lasts] = std::move(Tasks.front());
    Tasks.pop_front();
    NumTasks.store(Tasks.size(), std::memory_order_relaxed);
    ++NumRunningTasks;
    Guard.unlock();
    Work();
    Work = nullptr;
    Guard.lock();
    --NumRunningTasks;
    NumWatchers -= Lasts == Span::Watching ? 1 : 0;
  }
  std::optional<pthread_t> Earlier = std::exchange(LastEnded, pthread_self());
  --NumThreads;
  ThreadEnded.notifyAll();
  Guard.unlock();
  if (Earlier)
    pthread_join(*Earlier, nullptr);
}

void WorkerPool::share(unsigned Helpers, llvm::function_ref<void()> Body) {
  if (Helpers == 0)
    return Body();

  // Outlives this call, for helpers that come too late.
  struct Meeting {
    std::atomic<unsigned> Present = 0;
    std::atomic<bool> Over = false;
    Signal Left;
  };
  auto Shared = std::make_shared<Meeting>();
  for (unsigned Helper = 0; Helper < Helpers; ++Helper)
    llvm::consumeError(post([Shared, Body] {
      ++Shared->Present;
      if (!Shared->Over)
        Body();
      --Shared->Present;
      Shared->Left.notifyAll();
    }));
  Body();
  Shared->Over = true;
  Shared->Left.waitUntil([&] { return Shared->Present == 0; });
}

} // namespace offload
