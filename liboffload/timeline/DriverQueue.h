// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The plugin's queue. All work reaches a driver through here.

#ifndef OFFLOAD_TIMELINE_DRIVERQUEUE_H
#define OFFLOAD_TIMELINE_DRIVERQUEUE_H

#include "common/PluginInterface.h"
#include "support/Hot.h"
#include "timeline/Batcher.h"

#include "llvm/ADT/DenseMap.h"

#include <set>

namespace offload {

/// Shared, since a failure may name a kernel whose program is gone.
using KernelName = std::shared_ptr<const std::string>;

class DriverQueue {
public:
  DriverQueue(const Progress &Counts, ContextBase &Ctx, Device &Dev,
              MarkerPool &Markers, KeptBatches &Kept,
              std::shared_ptr<GenericQueueTy> Native, bool IsBorrowed)
      : Native(std::move(Native)), IsBorrowed(IsBorrowed),
        Batches(Counts, Ctx, Dev, Markers, Kept, *this->Native),
        Counts(Counts) {}

  // These two need Lock.
  OFFLOAD_HOT Error submit(const DeviceCommand &Work) {
    return Batches.send(Work);
  }
  /// The submission that is being issued has launched this kernel.
  OFFLOAD_HOT void noteLaunch(const KernelName &Name) {
    if (LLVM_UNLIKELY(Name != LastLaunch.Name))
      noteOtherLaunch(Name);
    LastLaunch.Position = Counts.issued() + 1;
  }

  void listKernelsInFlight(std::set<std::string> &Names);
  /// Sends what is collected.
  Error flush(Batcher::Reason Why);
  /// Whether the driver has no work, and gets none while Device::IsBuilding is
  /// set.
  bool isAtRest();

  /// Collected work is pending, and stays collected.
  Expected<bool> hasPendingWork();
  Expected<bool> drain(KeepWaitingFn KeepWaiting);
  /// The native queue is not used again.
  void handBack();

  /// Orders submissions. A submitter may wait under it for room in the driver's
  /// queue, so asking the driver does without.
  Mutex<Rank::Submission, PolledLock> Lock;
  /// A retired queue passes it on to the next.
  const std::shared_ptr<GenericQueueTy> Native;
  const bool IsBorrowed;
  Batcher Batches;

private:
  struct LastUse {
    KernelName Name;
    uint64_t Position = 0;
  };

  [[gnu::noinline]] void noteOtherLaunch(const KernelName &Name);

  const Progress &Counts;
  LastUse LastLaunch;
  /// The last launch of each kernel before that one.
  llvm::SmallDenseMap<const std::string *, LastUse, 4> Launches;
  size_t NextPruning = 0;

  Mutex<Rank::Borrowed, std::shared_mutex> BorrowLock;
  bool IsHandedBack = false;
};

} // namespace offload

#endif // OFFLOAD_TIMELINE_DRIVERQUEUE_H
