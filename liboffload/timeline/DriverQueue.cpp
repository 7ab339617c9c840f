// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "timeline/DriverQueue.h"

#include "common/PluginHelpers.h"

namespace offload {

void DriverQueue::noteOtherLaunch(const KernelName &Name) {
  // Often enough to bound the map, and seldom enough to cost nothing.
  if (Launches.size() >= NextPruning) {
    for (auto &[Key, Last] : llvm::make_early_inc_range(Launches))
      if (Counts.hasCompleted(Last.Position))
        Launches.erase(Key);
    NextPruning = 2 * Launches.size() + 64;
  }
  // Swapping the names, since copying one takes an atomic operation.
  if (LastLaunch.Name)
    std::swap(Launches[LastLaunch.Name.get()], LastLaunch);
  std::swap(Launches[Name.get()], LastLaunch);
  if (!LastLaunch.Name)
    LastLaunch.Name = Name;
}

void DriverQueue::listKernelsInFlight(std::set<std::string> &Names) {
  std::lock_guard Guard(Lock);
  auto Add = [&](const LastUse &Last) {
    if (!Counts.hasCompleted(Last.Position))
      Names.insert(*Last.Name);
  };
  llvm::for_each(llvm::make_second_range(Launches), Add);
  Add(LastLaunch);
}

Error DriverQueue::flush(Batcher::Reason Why) {
  if (Batches.isEmpty())
    return Error::success();
  // The lock's holder may send the batch, and then wait for the driver for
  // long.
  const uint64_t First = Batches.firstUnsent();
  for (PollingPace Pace; Batches.firstUnsent() == First && !Batches.isEmpty();
       Pace.pause())
    if (std::unique_lock Guard(Lock, std::try_to_lock); Guard)
      return Batches.flush(Why);
  return Batches.checkNotRefused();
}

bool DriverQueue::isAtRest() {
  if (Counts.isExposed() ||
      (!Batches.isParked() && !std::unique_lock(Lock, std::try_to_lock)))
    return false;
  return Counts.isSettled() ||
         !llvm::expectedToStdOptional(Native->hasPendingWork()).value_or(true);
}

/// A refusal is told only once the work before it has ended.
static Expected<bool> unlessRefused(Expected<bool> IsDone, Error Refusal) {
  if (Refusal && IsDone && *IsDone)
    return Refusal;
  llvm::consumeError(std::move(Refusal));
  return IsDone;
}

Expected<bool> DriverQueue::hasPendingWork() {
  if (LLVM_UNLIKELY(!Batches.isEmpty())) {
    Error Refusal = Batches.checkNotRefused();
    return Refusal ? negated(unlessRefused(negated(Native->hasPendingWork()),
                                           std::move(Refusal)))
                   : true;
  }
  if (LLVM_LIKELY(!IsBorrowed))
    return Native->hasPendingWork();
  std::shared_lock Guard(BorrowLock);
  return IsHandedBack ? false : Native->hasPendingWork();
}

Expected<bool> DriverQueue::drain(KeepWaitingFn KeepWaiting) {
  checkMayAwaitDevice();
  if (LLVM_LIKELY(!IsBorrowed)) {
    Error Refusal = flush(Batcher::Reason::Wait);
    return unlessRefused(Native->drain(KeepWaiting), std::move(Refusal));
  }
  // KeepWaiting may take other locks, so it is asked between slices.
  do {
    std::shared_lock Guard(BorrowLock);
    Expected<bool> Drained =
        IsHandedBack ? true : Native->drain([] { return false; });
    if (!Drained || *Drained)
      return Drained;
  } while (KeepWaiting());
  return false;
}

void DriverQueue::handBack() {
  std::lock_guard Guard(BorrowLock);
  if (!std::exchange(IsHandedBack, true))
    Native->handBack();
}

} // namespace offload
