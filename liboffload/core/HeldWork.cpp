// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// How the work behind host code is held, and passed on in order.

#include "core/ErrorStore.h"
#include "core/Lifecycle.h"
#include "core/Queue.h"
#include "core/Runtime.h"

namespace offload {
namespace {

constexpr std::chrono::microseconds WaiterHeadStart(2);

/// The queue whose host function this thread is in.
thread_local Queue *HostFunctionQueue = nullptr;

} // namespace

/// Notes what a host function waits for, so that a cycle can be refused.
class Queue::HostFunctionWait {
public:
  ~HostFunctionWait() {
    if (!Caller)
      return;
    std::lock_guard Guard(Caller->Dev.runtime().WaitGraphLock);
    Caller->BlockedOn = {};
  }

  Error begin(Queue &Target, uint64_t Position) {
    if (!Caller)
      return Error::success();
    std::lock_guard Guard(Caller->Dev.runtime().WaitGraphLock);
    if (dependsOnCaller(Target, Position))
      return makeError(OL_ERRC_INVALID_ARGUMENT,
                       "a host function would wait for itself: the work that "
                       "it waits for cannot finish before it returns");
    Caller->BlockedOn = {&Target, Position};
    return Error::success();
  }

private:
  bool dependsOnCaller(Queue &Target, uint64_t TargetPosition) const {
    std::vector<std::pair<Ref<Queue>, uint64_t>> Open = {
        {&Target, TargetPosition}};
    llvm::DenseMap<Queue *, uint64_t> Visited;
    while (!Open.empty()) {
      auto [Line, Position] = std::move(Open.back());
      Open.pop_back();
      uint64_t &Furthest = Visited[Line.get()];
      if (Position <= Furthest || Line->hasIssued(Position))
        continue;
      if (Line == Caller)
        return true;
      Furthest = Position;
      if (Line->BlockedOn.first)
        Open.emplace_back(Line->BlockedOn);
      std::lock_guard Guard(Line->Lock);
      size_t Left = Line->NumHeldWaits;
      for (auto Work = Line->Held.begin();
           Left > 0 && Work->Position <= Position; ++Work)
        if (Work->Awaited.Line) {
          Open.emplace_back(Work->Awaited.Line, Work->Awaited.Position);
          --Left;
        }
    }
    return false;
  }

  Queue *const Caller = HostFunctionQueue;
};

bool Queue::isInHostFunction() { return HostFunctionQueue != nullptr; }

Error Queue::checkCanWait() {
  return HostFunctionWait().begin(*this, submitted());
}

Expected<bool> Queue::pollUpTo(uint64_t Position, Clock::duration Limit,
                               llvm::function_ref<Expected<bool>()> IsDone) {
  Expected<bool> Done = IsDone();
  if (!Done || *Done || Limit == Clock::duration::zero())
    return Done;
  HostFunctionWait Wait;
  if (Error Err = Wait.begin(*this, Position))
    return Err;
  return pollFor(Limit, IsDone);
}

void Queue::callApplication(llvm::function_ref<void()> Code) {
  Queue *Outer = std::exchange(HostFunctionQueue, this);
  Dev.runtime().Background.callApplication(Code);
  HostFunctionQueue = Outer;
}

Expected<StepResult> Queue::runHostFunction(llvm::function_ref<void()> Code) {
  if (Error Err = drain())
    return Err;
  if (Error Err = Fault.check())
    return Err;
  callApplication(Code);
  return StepResult::Complete;
}

Expected<StepResult> Queue::runNativeWork(olx_native_cb_t Callback,
                                          void *UserData) {
  ol_errc_t Code = OL_ERRC_SUCCESS;
  Expected<StepResult> Result = StepResult::Issued;
  if (Dev.Info.SharesHostMemory)
    Result = runHostFunction([&] { Code = Callback(nullptr, UserData); });
  else if (Error Err = Native->runNative([&](void *NativeQueue) {
             callApplication([&] { Code = Callback(NativeQueue, UserData); });
           }))
    return Err;
  if (!Result || Code == OL_ERRC_SUCCESS)
    return Result;
  const char *Name = nameOf(Code);
  return withScope(makeError(Name ? Code : OL_ERRC_UNKNOWN,
                             "a callback of olxEnqueueNative returned {0}",
                             Name ? Name : std::to_string(unsigned(Code))),
                   ErrorScope::Queue);
}

Error Queue::append(HeldStep Work) {
  if (Error Err = Fault.check())
    return Err;
  if (Held.size() >= Dev.runtime().Limits.HeldSteps)
    return makeError(OL_ERRC_OUT_OF_RESOURCES,
                     "a queue on {0} already holds {1} submissions behind host "
                     "code, which is the limit",
                     Dev.Label, Dev.runtime().Limits.HeldSteps);
  appendUnchecked(std::move(Work));
  return Error::success();
}

void Queue::appendUnchecked(HeldStep Work) {
  NumHeldWaits += Work.Awaited.Line ? 1 : 0;
  Work.Position = countSubmission();
  Held.push_back(std::move(Work));
}

Error Queue::hold(Locked &Guard, HeldStep Work) {
  if (Error Err = append(std::move(Work)))
    return Err;
  if (isHolding())
    return Error::success();
  const Event &Awaited = Held.front().Awaited;
  if (Awaited.Line && Awaited.Line->parkUnlessIssued(Awaited.Position, *this)) {
    CurrentPhase = Phase::Parked;
    return Error::success();
  }
  CurrentPhase = Phase::Scheduled;
  Guard.unlock();
  schedule();
  return Error::success();
}

void Queue::schedule() {
  Progress.notifyAll();
  if (TaskPosted.exchange(true))
    return;
  Error Err = Dev.runtime().Background.post([Self = Ref<Queue>(this)] {
    Self->giveWayToWaiter();
    Self->TaskPosted = false;
    Self->runHeld(UINT64_MAX);
  });
  if (Err)
    llvm::consumeError(fail(std::move(Err)));
}

/// A sync often follows at once. Its thread is the better one for the steps:
/// its caches are warm, and nobody has to tell it when they are done. While the
/// device is still busy, a moment's wait for it loses nothing.
void Queue::giveWayToWaiter() {
  for (auto End = Clock::now() + WaiterHeadStart;
       CurrentPhase == Phase::Scheduled && !hasCompleted(issued()) &&
       Clock::now() < End;) {
  }
}

void Queue::runHeld(uint64_t Last) {
  if (CurrentPhase != Phase::Scheduled)
    return;
  std::unique_lock Guard(Lock);
  if (CurrentPhase == Phase::Scheduled)
    llvm::consumeError(runSteps(Guard, Last, false));
}

Expected<StepResult> Queue::runStep(HeldStep &Work) {
  // A waiter may have seen a failure, and left, just before Copying was set.
  if (Error Err = Fault.check())
    return Err;
  return Work.Awaited.Line ? runWait(Work.Awaited) : Work.Run(*this);
}

/// Takes the lock over from the caller. If the one step's submitter is the
/// caller, it gets the step's error instead of the queue.
Error Queue::runSteps(Locked &Guard, uint64_t Last, bool ForSubmitter) {
  BackgroundWork &Background = Dev.runtime().Background;
  CurrentPhase = Phase::Running;
  Error Refusal = Error::success();
  while (!Held.empty() && !Fault.get() && !hasIssued(Last)) {
    if (Background.isExiting()) {
      Guard.unlock();
      return libraryIsDown();
    }
    const Event &Awaited = Held.front().Awaited;
    if (Awaited.Line &&
        Awaited.Line->parkUnlessIssued(Awaited.Position, *this)) {
      CurrentPhase = Phase::Parked;
      Guard.unlock();
      announceProgress();
      return Refusal;
    }
    std::optional<HeldStep> Work = std::move(Held.front());
    Held.pop_front();
    NumHeldWaits -= Work->Awaited.Line ? 1 : 0;
    Copying = Work->IsCopy;
    Guard.unlock();
    announceProgress();

    uint64_t Position = Work->Position;
    Expected<StepResult> Result = runStep(*Work);
    Work.reset();
    bool Complete = Result && *Result == StepResult::Complete;
    if (Error Err = Result.takeError())
      Refusal = ForSubmitter ? refuse(std::move(Err)) : fail(std::move(Err));

    // The counts and the phase change in one section, so that whoever sees the
    // last step done finds the queue direct again.
    Guard.lock();
    if (Complete)
      raiseCompleted(Position);
    if (!Refusal || !Fault.get())
      Issued.store(Position, std::memory_order_release);
    Copying = false;
  }

  if (Fault.get()) {
    dropHeld(Guard);
    return Refusal;
  }
  bool More = !Held.empty();
  CurrentPhase = More ? Phase::Scheduled : Phase::Direct;
  Guard.unlock();
  announceProgress();
  if (More)
    schedule();
  return Refusal;
}

void Queue::dropHeld(Locked &Guard) {
  std::deque<HeldStep> Dropped = std::exchange(Held, {});
  NumHeldWaits = 0;
  CurrentPhase = Phase::Running;
  Guard.unlock();
  // They hold programs and buffers, which must be free before the queue ends.
  Dropped.clear();
  CurrentPhase = Phase::Direct;
  announceProgress();
}

bool Queue::parkUnlessIssued(uint64_t Position, Queue &Waiting) {
  std::lock_guard Guard(LinksLock);
  if (hasIssued(Position) || Fault.get())
    return false;
  ParkedQueues.emplace(Position, &Waiting);
  return true;
}

void Queue::announceProgress() {
  Progress.notifyAll();
  llvm::SmallVector<Ref<Queue>, 2> Freed;
  {
    std::lock_guard Guard(LinksLock);
    auto End =
        Fault.get() ? ParkedQueues.end() : ParkedQueues.upper_bound(issued());
    for (auto Each = ParkedQueues.begin(); Each != End; ++Each)
      Freed.push_back(std::move(Each->second));
    ParkedQueues.erase(ParkedQueues.begin(), End);
  }
  for (const Ref<Queue> &Each : Freed) {
    std::unique_lock Guard(Each->Lock);
    if (Each->CurrentPhase != Phase::Parked)
      continue;
    Each->CurrentPhase = Phase::Scheduled;
    Guard.unlock();
    Each->schedule();
  }
}

Error Queue::waitUntilIssued(uint64_t Position) {
  if (hasIssued(Position))
    return Error::success();
  HostFunctionWait Wait;
  if (Error Err = Wait.begin(*this, Position))
    return Err;
  auto HasStopped = [&] { return Fault.get() && !Copying; };
  while (!hasIssued(Position)) {
    if (HasStopped())
      return Fault.check();
    // The steps' own waits must not replace the caller's in the graph.
    Queue *Caller = std::exchange(HostFunctionQueue, nullptr);
    runHeld(Position);
    HostFunctionQueue = Caller;
    Progress.waitUntil([&] {
      return hasIssued(Position) || HasStopped() ||
             CurrentPhase == Phase::Scheduled;
    });
  }
  return Error::success();
}

} // namespace offload
