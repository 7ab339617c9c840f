// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// How a timeline fails, and how it comes to rest.

#include "timeline/Timeline.h"

namespace offload {

void Timeline::fail(const Ref<Failure> &Cause) {
  // First, so that whoever finds the queue failed finds the handler told.
  Ctx->Failures.note(Cause, Handle);
  if (Counts.Fault.set(Cause))
    dropHeldWork();
}

Error Timeline::fail(Error Err) {
  // If the cause is on another device, that one's own failure says more.
  if (scopeOf(Err) == ErrorScope::Queue && !Err.isA<FailureError>())
    llvm::consumeError(checkDependencies(Counts.issued()));
  if (Counts.Fault.get() && scopeOf(Err) != ErrorScope::Device) {
    llvm::consumeError(std::move(Err));
  } else {
    std::set<std::string> Kernels;
    Driver.listKernelsInFlight(Kernels);
    fail(Dev.failureOf(std::move(Err), Kernels));
  }
  return Counts.Fault.check();
}

Error Timeline::failCallOrQueue(Error Err) {
  if (Err.isA<FailureError>() || scopeOf(Err) != ErrorScope::Call)
    return fail(std::move(Err));
  return withContext(std::move(Err), "on {0}", Dev.Label);
}

bool Timeline::settleFailure(bool Wait) {
  if (Counts.isSettled())
    return true;
  // Work before a step that the core refused may still be running.
  const uint64_t Position = Counts.issued();
  Expected<bool> Outcome = Wait ? Driver.drain([&] {
    return !llvm::errorToBool(checkCanComplete(Position));
  })
                                : Driver.hasPendingWork();
  const bool Stopped = !Outcome || *Outcome == Wait || Dev.Fault.get();
  llvm::consumeError(Dev.failDeviceIfFatal(Outcome.takeError()));
  if (Stopped && !Counts.isHolding())
    settle();
  return Counts.isSettled();
}

void Timeline::settle() {
  std::deque<Dependency> Ended;
  std::lock_guard Guard(Driver.Lock);
  Driver.Batches.discard();
  Counts.settle();
  // Queues may depend on each other, and would then keep each other alive.
  std::lock_guard ListGuard(DependenciesLock);
  if (Counts.Fault.get() && !Dependencies.empty())
    FirstUntrusted = Dependencies.front().Position;
  Ended.swap(Dependencies);
  NumDependencies = 0;
}

} // namespace offload
