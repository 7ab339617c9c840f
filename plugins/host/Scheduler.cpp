// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "host/Scheduler.h"

namespace offload::host {

Scheduler::~Scheduler() {
  {
    std::lock_guard Guard(Lock);
    Stopping = true;
  }
  TaskPosted.notify_all();
  for (pthread_t Thread : Threads)
    pthread_join(Thread, nullptr);
}

Error Scheduler::startThreads(size_t Count) {
  while (!Stopping && Threads.size() < std::min<size_t>(Count, MaxThreads)) {
    Expected<pthread_t> Thread =
        startThread("offload-host", [this] { serve(); });
    if (!Thread)
      return Thread.takeError();
    Threads.push_back(*Thread);
    NumThreads.store(Threads.size(), std::memory_order_relaxed);
  }
  return Error::success();
}

Error Scheduler::reserve(unsigned Count) {
  if (NumThreads.load(std::memory_order_relaxed) >= Count)
    return Error::success();
  std::lock_guard Guard(Lock);
  return startThreads(Count);
}

void Scheduler::post(const Task &Work, int Urgency, unsigned Copies) {
  std::unique_lock Guard(Lock);
  auto Place = llvm::partition_point(
      Tasks, [&](const auto &Each) { return Each.first >= Urgency; });
  Tasks.insert(Place, Copies, {Urgency, Work});
  NumTasks.store(Tasks.size(), std::memory_order_relaxed);
  // With fewer threads, the work only takes longer.
  llvm::consumeError(startThreads(NumBusy + Tasks.size()));
  size_t Spinning = Threads.size() - NumBusy - NumSleeping;
  size_t Wanted = Tasks.size() - std::min(Tasks.size(), Spinning);
  size_t ToWake = std::min({Wanted, NumSleeping, size_t(Copies)});
  Guard.unlock();
  for (; ToWake != 0; --ToWake)
    TaskPosted.notify_one();
}

bool Scheduler::awaitTask(std::unique_lock<std::mutex> &Guard) {
  if (Tasks.empty() && !Stopping) {
    Guard.unlock();
    if (!spinUntil([&] { return hasBacklog() && Guard.try_lock(); }))
      Guard.lock();
  }
  ++NumSleeping;
  TaskPosted.wait(Guard, [&] { return !Tasks.empty() || Stopping; });
  --NumSleeping;
  return !Tasks.empty();
}

void Scheduler::serve() {
  Scratch Memory;
  std::unique_lock Guard(Lock);
  while (awaitTask(Guard)) {
    Task Work = std::move(Tasks.front().second);
    Tasks.pop_front();
    NumTasks.store(Tasks.size(), std::memory_order_relaxed);
    ++NumBusy;
    Guard.unlock();
    Work(Memory);
    Work = nullptr;
    Memory.trim();
    Guard.lock();
    --NumBusy;
  }
}

} // namespace offload::host
