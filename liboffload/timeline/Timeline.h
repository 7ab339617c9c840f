// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A queue as those who wait for it know it: how it learns that its issued work
// is complete, and how it fails.

#ifndef OFFLOAD_TIMELINE_TIMELINE_H
#define OFFLOAD_TIMELINE_TIMELINE_H

#include "device/Device.h"
#include "device/Marker.h"
#include "timeline/DriverQueue.h"

namespace offload {

class Timeline;

/// A position on a timeline.
struct Point {
  Ref<Timeline> Source;
  /// Recorded once Position is issued. Null if only the counts are to be asked.
  Ref<Marker> Mark;
  uint64_t Position = 0;
};

class Timeline : public RefCounted<Timeline> {
public:
  Timeline(ContextBase &Ctx, Device &Dev, MarkerPool &Markers,
           KeptBatches &Kept, std::shared_ptr<GenericQueueTy> Native,
           bool IsBorrowed)
      : Ctx(&Ctx), Dev(Dev),
        Driver(Counts, Ctx, Dev, Markers, Kept, std::move(Native), IsBorrowed),
        Markers(Markers) {}
  virtual ~Timeline() = default;

  /// Fails if the work before the position did, or if it would wait for the
  /// calling host function.
  virtual Error awaitIssued(uint64_t Position) = 0;
  /// Adds what the held work up to \p Last waits for on other timelines.
  virtual void listHeldWaits(uint64_t Last, std::vector<Point> &Awaited) = 0;

  // Asking and waiting: Timeline.cpp.
  Error sync() {
    return Counts.isIdle() && !Dev.Fault.get() ? Counts.Fault.check()
                                               : syncUpTo(Counts.submitted());
  }
  /// After a failure it returns once the earlier work has stopped, since the
  /// caller may then free what that uses.
  [[gnu::noinline]] Error syncUpTo(uint64_t Position);
  [[gnu::noinline]] Expected<bool> isDone();
  /// Whether the driver has finished the issued work.
  Expected<bool> pollIssued();
  /// \p Mark was recorded on this timeline, behind \p Position.
  Expected<bool> pollMarker(Marker &Mark, uint64_t Position);
  /// Asks the counts first, and the marker only if it is recorded.
  Expected<bool> hasReached(Marker *Mark, uint64_t Position);
  Error waitForMarker(Marker &Mark, uint64_t Position);
  /// Has the driver get the issued work up to \p Position, markers included.
  OFFLOAD_HOT Error sendUpTo(uint64_t Position,
                             Batcher::Reason Why = Batcher::Reason::Order) {
    if (LLVM_LIKELY(Position < Driver.Batches.firstUnsent()))
      return Error::success();
    Error Err = Driver.flush(Why);
    return Err ? fail(std::move(Err)) : Error::success();
  }
  /// Waits for the issued work.
  Error drain();
  /// Records a marker behind the issued work, whose position it stores, without
  /// waiting for held work. Gives null if the timeline is settled.
  Expected<Ref<Marker>> markIssued(uint64_t &Position);
  /// Notes that the driver has finished the work up to \p Position.
  Error advance(uint64_t Position);

  /// The submission that is being issued waits for work whose failure the
  /// driver would not pass on, or whose end its timeline must hear of.
  void dependOn(const Point &Awaited);
  size_t numDependencies() const { return NumDependencies; }
  Error checkDependencies(uint64_t Position);

  // Failing and ending: Failing.cpp.
  void fail(const Ref<Failure> &Cause);
  /// Makes \p Err the timeline's failure, and gives that.
  [[gnu::cold, gnu::noinline]] Error fail(Error Err);
  /// The same, unless its scope is the call alone.
  [[gnu::cold, gnu::noinline]] Error failCallOrQueue(Error Err);
  /// A failed device tells its queues one by one. Whoever has heard from one of
  /// them must not find another still sound.
  void catchUpWithDevice() {
    if (LLVM_UNLIKELY(Dev.Fault.get()) && !Counts.Fault.get() &&
        !Counts.isSettled())
      fail(Dev.Fault.get());
  }
  /// For a failed timeline: says whether its issued work has stopped, and
  /// settles it if nothing is held either.
  bool settleFailure(bool Wait);
  void settle();

  const Ref<ContextBase> Ctx;
  Device &Dev;
  Progress Counts;
  DriverQueue Driver;
  std::atomic<ol_queue_handle_t> Handle = nullptr;

  // The BusySet's, under Driver.Lock.
  bool IsListed = false;
  uint64_t LastHeldNumber = 0;

protected:
  /// The timeline has just failed.
  virtual void dropHeldWork() = 0;
  /// Fails if the work up to \p Position may never complete.
  Error checkCanComplete(uint64_t Position);

private:
  struct Dependency {
    Point Awaited;
    uint64_t Position;
  };

  /// Acts on what the driver says of the work up to \p Position.
  Expected<bool> noteAnswer(Expected<bool> Complete, uint64_t Position);

  MarkerPool &Markers;
  Mutex<Rank::Table> DependenciesLock;
  std::deque<Dependency> Dependencies;
  std::atomic<size_t> NumDependencies = 0;
  /// From here on, work followed a dependency that may have failed.
  std::atomic<uint64_t> FirstUntrusted = UINT64_MAX;
};

} // namespace offload

#endif // OFFLOAD_TIMELINE_TIMELINE_H
