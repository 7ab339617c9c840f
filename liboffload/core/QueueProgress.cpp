// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// How a queue learns that its issued work is complete.

#include "core/Lifecycle.h"
#include "core/Queue.h"
#include "core/Runtime.h"

namespace offload {

void Queue::raiseCompleted(uint64_t Position) {
  uint64_t Known = Completed.load(std::memory_order_relaxed);
  while (Known < Position && !Completed.compare_exchange_weak(
                                 Known, Position, std::memory_order_release,
                                 std::memory_order_relaxed)) {
  }
}

Error Queue::advance(uint64_t Position) {
  if (LLVM_UNLIKELY(NumDependencies != 0))
    if (Error Err = checkDependencies(Position))
      return Err;
  if (LLVM_UNLIKELY(Position >= FirstUntrusted))
    return Fault.check();
  raiseCompleted(Position);
  return Error::success();
}

Error Queue::checkDependencies(uint64_t Position) {
  auto OldestDue = [&]() -> std::optional<Dependency> {
    std::lock_guard Guard(LinksLock);
    if (Dependencies.empty() || Dependencies.front().Position > Position)
      return std::nullopt;
    return Dependencies.front();
  };
  while (std::optional<Dependency> Oldest = OldestDue()) {
    Expected<bool> Complete = Oldest->Awaited.isComplete();
    // A failed one stays in the list, so that nothing completes past it.
    if (!Complete)
      return fail(Complete.takeError());
    if (!*Complete)
      break;
    std::lock_guard Guard(LinksLock);
    if (!Dependencies.empty() &&
        Dependencies.front().Position == Oldest->Position)
      Dependencies.pop_front();
    NumDependencies = Dependencies.size();
  }
  return Error::success();
}

/// Fails if the work up to \p Position may never complete.
Error Queue::checkProspects(uint64_t Position) {
  if (Error Err = Dev.Fault.check())
    return Err;
  if (Dev.runtime().Background.isExiting())
    return libraryIsDown();
  // No driver promises to end a wait for a device that has failed.
  return NumDependencies != 0 ? checkDependencies(Position) : Error::success();
}

bool Queue::keepWaiting(uint64_t Position) {
  return !llvm::errorToBool(checkProspects(Position));
}

Expected<bool> Queue::noteAnswer(Expected<bool> Complete, uint64_t Position) {
  if (!Complete)
    return fail(Complete.takeError());
  if (Error Err = *Complete ? advance(Position) : checkProspects(Position))
    return Err;
  return Complete;
}

Expected<bool> Queue::pollMarker(Marker &Mark, uint64_t Position) {
  return noteAnswer(Mark.Native->isComplete(), Position);
}

Error Queue::waitForMarker(Marker &Mark, uint64_t Position) {
  Expected<bool> Complete = noteAnswer(
      Mark.Native->wait([&] { return keepWaiting(Position); }), Position);
  return !Complete || *Complete ? Complete.takeError() : Fault.check();
}

Expected<bool> Queue::isDone() {
  catchUpWithDevice();
  uint64_t Position = submitted();
  if (Error Err = Fault.check())
    return Err;
  bool AllIssued = hasIssued(Position);
  if (isSettled() || (hasCompleted(Position) && !isExposed()))
    return true;
  if (!AllIssued)
    return false;
  Expected<bool> Pending = hasPendingWork();
  if (!Pending)
    return fail(Pending.takeError());
  return noteAnswer(!*Pending, Position);
}

Expected<bool> Queue::syncFor(Clock::duration Limit) {
  uint64_t Position = submitted();
  return pollUpTo(Position, Limit, [&]() -> Expected<bool> {
    if (!hasIssued(submitted()))
      lookForFailure();
    Expected<bool> Done = isDone();
    if (!Done || *Done)
      return Done;
    return hasCompleted(Position) && !isExposed();
  });
}

Error Queue::drain() {
  uint64_t Position = issued();
  if (isSettled() || (hasCompleted(Position) && !isExposed()))
    return Fault.check();

  // A queue that others keep filling may never be empty, so a long wait for
  // such a one goes on with a marker.
  auto OnlyOurWork = [&] {
    return keepWaiting(Position) && issued() == Position && !isExposed();
  };
  Expected<bool> Empty = noteAnswer(drainNative(OnlyOurWork), Position);
  if (!Empty || *Empty)
    return Empty.takeError();
  Expected<Ref<Marker>> Mark = markIssued(Position);
  if (!Mark)
    return fail(Mark.takeError());
  return *Mark ? waitForMarker(**Mark, Position) : Fault.check();
}

Error Queue::waitForSubmitted() {
  catchUpWithDevice();
  uint64_t Position = submitted();
  if (Error Err = waitUntilIssued(Position))
    return outlastIssuedWork(std::move(Err));
  if (!Fault.get() && (!hasCompleted(Position) || isExposed()))
    if (Error Err = drain())
      return outlastIssuedWork(std::move(Err));
  return LLVM_UNLIKELY(Fault.get()) ? outlastIssuedWork(Fault.check())
                                    : Error::success();
}

} // namespace offload
