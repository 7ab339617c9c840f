// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The timelines of a context that may have work. Idle ones cost it nothing.

#ifndef OFFLOAD_TIMELINE_BUSYSET_H
#define OFFLOAD_TIMELINE_BUSYSET_H

#include "timeline/Fence.h"

namespace offload {

class BusySet {
public:
  explicit BusySet(FailureInbox &Failures) : Failures(Failures) {}

  // These need the timeline's submission lock.
  OFFLOAD_HOT void noteWork(Timeline &Busy) {
    if (LLVM_UNLIKELY(!Busy.IsListed))
      list(Busy);
  }
  /// It has held one more submission, or holds none any more.
  void noteHeld(Timeline &Source, bool IsHolding);

  bool mayBeBusy() const { return NumBusy != 0; }
  size_t size() const { return NumBusy; }
  std::vector<Ref<Timeline>> all();
  /// Fences the issued work, at a cost that does not grow with the timelines.
  /// If many are busy, they are set aside: each gives one fence to \p Lasting,
  /// and no other until it has more work. So only one caller may use this.
  void fenceNewWork(FenceList &Fences, FenceList &Lasting);
  /// For a timeline whose lasting fence has passed.
  void forgetIfIdle(Timeline &Passed);

  /// Counts the context's held submissions.
  uint64_t numHeld() const { return NumHeld.load(std::memory_order_relaxed); }
  /// The end of the held work of each timeline that has held some since
  /// numHeld gave \p Count.
  std::vector<Point> heldSince(uint64_t Count);

  void clear();

private:
  /// Dropping the last reference calls the driver, so it waits for the unlock.
  using Dropped = llvm::SmallVector<Ref<Timeline>, 4>;

  [[gnu::noinline]] void list(Timeline &Busy);
  void unlistIdle(Dropped &Unlisted);
  void count() {
    NumBusy.store(Listed.size() + SetAside.size(), std::memory_order_release);
  }

  FailureInbox &Failures;
  Mutex<Rank::BusySet, SpinLock> Lock;
  std::vector<Ref<Timeline>> Listed;
  llvm::DenseMap<Timeline *, Ref<Timeline>> SetAside;
  std::atomic<size_t> NumBusy = 0;
  /// By the number of their last held submission.
  std::map<uint64_t, Timeline *> Holding;
  std::atomic<uint64_t> NumHeld = 0;
};

} // namespace offload

#endif // OFFLOAD_TIMELINE_BUSYSET_H
