// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "host/Scheduler.h"

#include "host/StackOverflow.h"
#include "image/HostImageABI.h"

#include <cfenv>

namespace offload::host {
namespace {

thread_local bool IsWorker = false;

/// Kernels round alike on every thread, whatever modes the application has set.
class DefaultArithmetic {
public:
  DefaultArithmetic() {
    fegetmode(&Before);
    fesetmode(FE_DFL_MODE);
  }
  DefaultArithmetic(const DefaultArithmetic &) = delete;
  ~DefaultArithmetic() { fesetmode(&Before); }

private:
  femode_t Before;
};

/// False on a stack of the application's own making, such as a fiber's.
bool hasRoomOnStack() {
  const auto [Lowest, Size] = threadStack();
  const size_t Left = uintptr_t(__builtin_frame_address(0)) - Lowest;
  return Left < Size && Left > 2 * host_abi::SmallStack;
}

} // namespace

Scheduler::~Scheduler() {
  {
    std::lock_guard Guard(Lock);
    Stopping = true;
  }
  TaskPosted.notifyAll();
  for (pthread_t Thread : Threads)
    pthread_join(Thread, nullptr);
}

bool Scheduler::isWorker() { return IsWorker; }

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
      Tasks, [&](const auto &Posted) { return Posted.first >= Urgency; });
  Tasks.insert(Place, Copies, {Urgency, Work});
  NumTasks.store(Tasks.size(), std::memory_order_relaxed);
  // With fewer threads, the work only takes longer.
  llvm::consumeError(startThreads(NumBusy + Tasks.size()));
  size_t Spinning = Threads.size() - NumBusy - NumSleeping;
  size_t Wanted = Tasks.size() - std::min(Tasks.size(), Spinning);
  size_t ToWake = std::min({Wanted, NumSleeping, size_t(Copies)});
  Guard.unlock();
  for (; ToWake != 0; --ToWake)
    TaskPosted.notifyOne();
}

bool Scheduler::awaitTask() {
  auto HasNews = [&] { return !Tasks.empty() || Stopping; };
  if (!HasNews())
    spinUnlocked(Lock, NumTasks);
  if (!HasNews()) {
    ++NumSleeping;
    TaskPosted.wait(Lock, HasNews);
    --NumSleeping;
  }
  return !Tasks.empty();
}

bool Scheduler::couldStart(int Urgency) {
  std::lock_guard Guard(Lock);
  return NumBusy < MaxThreads &&
         (Tasks.empty() || Tasks.front().first <= Urgency);
}

void Scheduler::runAsGuest(llvm::function_ref<void(Scratch &)> Work,
                           int Urgency) {
  // Exit waits for the library's threads, but not for a kernel.
  if (isOwnThread() || !hasRoomOnStack())
    return;
  if (HasGuest.exchange(true, std::memory_order_acquire))
    return;
  if (couldStart(Urgency)) {
    const DefaultArithmetic AsOnWorkers;
    Work(GuestMemory);
    GuestMemory.trim();
  }
  HasGuest.store(false, std::memory_order_release);
}

void Scheduler::serve() {
  IsWorker = true;
  const SignalStack ForOverflows;
  const DefaultArithmetic WhoeverStartedIt;
  Scratch Memory;
  std::unique_lock Guard(Lock);
  while (awaitTask()) {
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
