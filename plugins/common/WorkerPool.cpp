// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "common/WorkerPool.h"

#include <csignal>
#include <utility>

using namespace std::chrono_literals;

namespace offload {
namespace {

constexpr auto IdleLifetime = 5s;

thread_local bool IsOwnThread = false;

struct ThreadStart {
  const char *Name;
  llvm::unique_function<void()> Body;
};

void *runThread(void *Argument) {
  std::unique_ptr<ThreadStart> Start(static_cast<ThreadStart *>(Argument));
  pthread_setname_np(pthread_self(), Start->Name);
  IsOwnThread = true;
  Start->Body();
  return nullptr;
}

} // namespace

Expected<pthread_t> startThread(const char *Name,
                                llvm::unique_function<void()> Body) {
  // Signals that a thread causes itself stay open, for crash handlers.
  sigset_t Blocked;
  sigset_t Previous;
  sigfillset(&Blocked);
  for (int Own : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGABRT, SIGPROF})
    sigdelset(&Blocked, Own);
  pthread_attr_t Attributes;
  pthread_attr_init(&Attributes);
  pthread_attr_setstacksize(&Attributes, ThreadStackSize);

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

bool isOwnThread() { return IsOwnThread; }

WorkerPool::~WorkerPool() {
  std::unique_lock Guard(Lock);
  Stopping = true;
  TaskPosted.notify_all();
  ThreadEnded.wait(Guard, [&] { return NumThreads == 0; });
  Guard.unlock();
  if (LastEnded)
    pthread_join(*LastEnded, nullptr);
}

Error WorkerPool::post(Task Work) {
  std::unique_lock Guard(Lock);
  if (NumThreads - NumRunningTasks <= Tasks.size()) {
    Expected<pthread_t> Thread = startThread(ThreadName, [this] { serve(); });
    if (!Thread)
      return Thread.takeError();
    ++NumThreads;
  }
  Tasks.push_back(std::move(Work));
  NumTasks.store(Tasks.size(), std::memory_order_relaxed);
  if (NumThreads - NumRunningTasks - NumSleeping < Tasks.size())
    TaskPosted.notify_one();
  return Error::success();
}

bool WorkerPool::awaitTask(std::unique_lock<std::mutex> &Guard) {
  if (Tasks.empty() && !Stopping) {
    Guard.unlock();
    // Blocking on the lock would cost the poster a system call to wake us.
    if (!spinUntil([&] {
          return NumTasks.load(std::memory_order_relaxed) != 0 &&
                 Guard.try_lock();
        }))
      Guard.lock();
  }
  ++NumSleeping;
  TaskPosted.wait_for(Guard, IdleLifetime,
                      [&] { return !Tasks.empty() || Stopping; });
  --NumSleeping;
  return !Tasks.empty();
}

void WorkerPool::serve() {
  std::unique_lock Guard(Lock);
  while (awaitTask(Guard)) {
    Task Work = std::move(Tasks.front());
    Tasks.pop_front();
    NumTasks.store(Tasks.size(), std::memory_order_relaxed);
    ++NumRunningTasks;
    Guard.unlock();
    Work();
    Work = nullptr;
    Guard.lock();
    --NumRunningTasks;
  }
  std::optional<pthread_t> Earlier = std::exchange(LastEnded, pthread_self());
  --NumThreads;
  ThreadEnded.notify_all();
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
