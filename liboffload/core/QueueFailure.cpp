// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// How a queue fails, and how it comes to rest.

#include "core/Context.h"
#include "core/Queue.h"

namespace offload {

void Queue::fail(const Ref<Failure> &Cause) {
  // First, so that whoever finds the queue failed finds the handler told.
  Owner->Failures.note(Cause, Handle);
  if (!Fault.set(Cause))
    return;
  std::unique_lock Guard(Lock);
  if (CurrentPhase != Phase::Running)
    return dropHeld(Guard);
  // The running thread drops the rest when its step ends.
  Guard.unlock();
  announceProgress();
}

Error Queue::fail(Error Err) {
  // If the cause is on another device, that one's own failure says more.
  if (scopeOf(Err) == ErrorScope::Queue && !Err.isA<FailureError>())
    llvm::consumeError(checkDependencies(issued()));
  if (Fault.get() && scopeOf(Err) != ErrorScope::Device)
    llvm::consumeError(std::move(Err));
  else
    fail(Dev.failureOf(*this, std::move(Err)));
  return Fault.check();
}

Error Queue::refuse(Error Err) {
  if (Err.isA<FailureError>() || scopeOf(Err) != ErrorScope::Call)
    return fail(std::move(Err));
  return withContext(std::move(Err), "on {0}", Dev.Label);
}

std::vector<std::string> Queue::kernelsInFlight() {
  std::vector<std::string> Names;
  std::lock_guard Guard(Lock);
  auto Add = [&](const Launch &Last) {
    if (!hasCompleted(Last.Position))
      Names.push_back(*Last.Name);
  };
  llvm::for_each(llvm::make_second_range(Launches), Add);
  Add(LastLaunch);
  return Names;
}

void Queue::lookForFailure() {
  uint64_t Position = issued();
  if (!Fault.get() && !hasCompleted(Position) && !isSettled()) {
    Expected<bool> Pending = hasPendingWork();
    llvm::consumeError(Pending ? noteAnswer(!*Pending, Position).takeError()
                               : fail(Pending.takeError()));
  }
  if (Fault.get())
    settleFailure(false);
}

void Queue::settle() {
  std::deque<Dependency> Ended;
  Event Unused;
  std::lock_guard Guard(Lock);
  Settled = true;
  Spare.close(Unused);
  // Queues may depend on each other, and would then keep each other alive.
  std::lock_guard LinksGuard(LinksLock);
  if (Fault.get() && !Dependencies.empty())
    FirstUntrusted = Dependencies.front().Position;
  Ended.swap(Dependencies);
  NumDependencies = 0;
}

bool Queue::settleFailure(bool Wait) {
  if (isSettled())
    return true;
  // Work before a step that the core refused may still be running.
  Expected<bool> Outcome =
      Wait ? drainNative([&] { return keepWaiting(0); }) : hasPendingWork();
  bool Stopped = !Outcome || *Outcome == Wait || Dev.Fault.get();
  llvm::consumeError(Dev.escalate(Outcome.takeError()));
  if (!Stopped || isHolding())
    return false;
  settle();
  return true;
}

Error Queue::outlastIssuedWork(Error Err) {
  uint64_t Position = issued();
  if (Fault.get() && !Dev.Fault.get() && !isSettled() &&
      !hasCompleted(Position))
    llvm::consumeError(Dev.escalate(
        drainNative([&] { return keepWaiting(Position); }).takeError()));
  return Err;
}

void Queue::finish() {
  llvm::consumeError(sync());
  if (!Fault.get())
    return;
  Progress.waitUntil([&] { return CurrentPhase == Phase::Direct; });
  settleFailure(true);
}

void Queue::handBack() {
  finish();
  settle();
  // Those who were asking the driver are done once this is free.
  std::lock_guard Guard(BorrowLock);
  Native->handBack();
}

bool Queue::tryRetire() {
  Expected<bool> Done = isDone();
  if (!Done) {
    llvm::consumeError(Done.takeError());
    return settleFailure(false);
  }
  if (*Done)
    settle();
  return *Done;
}

bool Queue::tryUnlist() {
  if (!isIdle() && !isSettled())
    return false;
  std::unique_lock Guard(Lock, std::try_to_lock);
  if (!Guard || (!isIdle() && !isSettled()))
    return false;
  Listed = false;
  return true;
}

std::optional<Fence> Queue::trySetAside() {
  std::unique_lock Guard(Lock, std::try_to_lock);
  // An exposed queue gets work without hearing of it.
  if (!Guard || isExposed())
    return std::nullopt;
  Listed = false;
  return Fence(*this);
}

} // namespace offload
