// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The queues of a context: the open ones, the busy ones, and the destroyed ones
// that still have work.

#ifndef OFFLOAD_CORE_QUEUESET_H
#define OFFLOAD_CORE_QUEUESET_H

#include "core/Fence.h"
#include "core/Queue.h"

namespace offload {

struct QueueOptions {
  olx_priority_t Priority = OLX_PRIORITY_NORMAL;
  /// The caller's native queue.
  std::optional<void *> Borrowed;
};

class QueueSet {
public:
  explicit QueueSet(Context &Owner) : Owner(Owner) {}

  /// Reuses the native queue that finished last, if there is one.
  Expected<OpenQueue> open(DeviceResources &Resources,
                           const QueueOptions &Options);
  void close(Queue &Closed);

  void listAsBusy(Queue &Added);
  bool mayBeBusy() const { return NumBusy != 0; }
  /// Adds a fence for each queue that may have work. Idle ones cost nothing.
  void fenceBusyQueues(FenceList &Fences);
  /// The same at a cost that does not grow with the queues, for the context's
  /// memory alone. If many are busy, they are set aside: each gives one fence
  /// to \p Lasting, and no other until it has more work.
  void fenceNewWork(FenceList &Fences, FenceList &Lasting);
  /// For a queue whose lasting fence has passed.
  void forgetIfIdle(Queue &Passed);

  std::vector<Ref<Queue>> all();
  /// Waits for every queue, and says whether any had work.
  bool finishAll();
  /// Refuses new queues and lets go of the others, which must be finished.
  void clear();

private:
  Expected<std::shared_ptr<GenericQueueTy>>
  takeNative(Device &Dev, const QueueOptions &Options);
  bool tryRetire(Queue &Closed);
  void retireSome();
  using Dropped = llvm::SmallVector<Ref<Queue>, 4>;
  void fenceListed(FenceList &Fences, Dropped &Unlisted);
  void countBusy() {
    NumBusy.store(Busy.size() + SetAside.size(), std::memory_order_release);
  }

  Context &Owner;
  std::mutex Lock;
  bool Cleared = false;
  llvm::DenseMap<Queue *, Ref<Queue>> All;
  std::deque<Ref<Queue>> Retiring;
  std::vector<std::pair<Device *, std::shared_ptr<GenericQueueTy>>> Spare;

  SpinLock BusyLock;
  std::vector<Ref<Queue>> Busy;
  llvm::DenseMap<Queue *, Ref<Queue>> SetAside;
  std::atomic<size_t> NumBusy = 0;
  /// Since the busy list was last pruned for their sake.
  std::atomic<size_t> NumRetired = 0;
};

} // namespace offload

#endif // OFFLOAD_CORE_QUEUESET_H
