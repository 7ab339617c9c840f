// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "timeline/DriverQueue.h"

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

Expected<bool> DriverQueue::hasPendingWork() {
  if (LLVM_LIKELY(!IsBorrowed))
    return Native->hasPendingWork();
  std::shared_lock Guard(BorrowLock);
  return IsHandedBack ? false : Native->hasPendingWork();
}

Expected<bool> DriverQueue::drain(KeepWaitingFn KeepWaiting) {
  checkMayAwaitDevice();
  if (LLVM_LIKELY(!IsBorrowed))
    return Native->drain(KeepWaiting);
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
