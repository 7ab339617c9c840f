// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// All work passes through here to a native queue, some of it collected first.

#ifndef OFFLOAD_TIMELINE_BATCHER_H
#define OFFLOAD_TIMELINE_BATCHER_H

#include "batch/KeptBatches.h"
#include "device/Device.h"
#include "timeline/Progress.h"

namespace offload {

/// Collected work counts as issued, but is not *sent* yet. Work is collected
/// only while the driver's queue surely has room, so sending never waits for
/// the device. Unless it says otherwise, a function needs the queue's
/// submission lock.
class Batcher {
public:
  enum class Reason : uint8_t {
    /// Later work must follow.
    Order,
    /// The caller is about to wait for the queue.
    Wait,
    /// The caller must not be held up by building a batch.
    Haste,
    // Nobody has asked, and the work must start. These are in haste too.
    /// No more is coming.
    Quiet,
    /// More is, but too slowly to fill the batch.
    Age,
  };

  Batcher(const Progress &Counts, ContextBase &Ctx, Device &Dev,
          MarkerPool &Markers, KeptBatches &Kept, GenericQueueTy &Native)
      : Counts(Counts), Ctx(Ctx), Dev(Dev), Markers(Markers), Kept(Kept),
        Native(Native), MaxLoad(Dev.Info.QueueDepth * 5 / 8),
        MaxLength(std::clamp<size_t>(Dev.Info.QueueDepth / 16, 4, 64)) {}

  /// Sends the commands, behind whatever is collected.
  OFFLOAD_HOT Error send(ArrayRef<DeviceCommand> Work) {
    if (LLVM_UNLIKELY(!isEmpty()))
      if (Error Err = flush(Reason::Order))
        return Err;
    return submit(Work);
  }

  /// Whether the next launch should be collected.
  OFFLOAD_HOT bool isWilling() {
    if (!Ctx.MayBatch.load(std::memory_order_relaxed))
      return false;
    if (LLVM_LIKELY(NumToSkip == 0))
      return true;
    --NumToSkip;
    return false;
  }
  /// Sends a full batch. Gives false if the driver may have no room for
  /// another.
  OFFLOAD_HOT bool makeRoom() {
    const size_t Count = Collected.numLaunches();
    return (Count != 0 && Count < std::min(Length, Longest)) || openBatch();
  }
  /// A kernel needs room on the device, which another queue's kernel may fill
  /// until this very copy tells it to end.
  bool takesTransfers() const { return !isEmpty() || isAloneOnDevice(); }
  // For the submission that is being issued, after makeRoom.
  Error collect(const LaunchTy &Launch);
  /// These two are small, and become launches.
  Error collect(const FillTy &Fill);
  Error collect(const CopyTy &Copy);
  /// Gives false, doing nothing, unless it follows a collected launch.
  bool collect(const Ref<Marker> &Mark);

  /// An error is the queue's. It stays, as does the work that was not sent.
  [[gnu::noinline]] Error flush(Reason Why);
  /// Forgets the work of a queue that has failed, and frees the memory.
  void discard();

  // These need no lock.
  bool isEmpty() const { return firstUnsent() == None; }
  uint64_t firstUnsent() const {
    return FirstUnsent.load(std::memory_order_acquire);
  }
  Error checkNotRefused() const {
    return HasRefused ? llvm::make_error<OffloadError>(*Refusal)
                      : Error::success();
  }
  /// Its lock's holder gives the driver nothing while Device::IsBuilding is
  /// set.
  bool isParked() const { return IsParked; }

  /// The BatchWatcher's.
  bool IsWatched = false;

private:
  static constexpr uint64_t None = UINT64_MAX;
  /// An idle device gets work soon, and is then busy while a longer batch
  /// fills.
  static constexpr size_t FirstLength = 8;

  OFFLOAD_HOT Error submit(ArrayRef<DeviceCommand> Work) {
    if (LLVM_UNLIKELY(Dev.IsBuilding))
      awaitBuild();
    for (const DeviceCommand &Each : Work)
      Load += loadOf(Each);
    return Native.submit(Work);
  }
  [[gnu::cold, gnu::noinline]] void awaitBuild();
  /// About how many places it takes in the driver's queue, at most.
  OFFLOAD_HOT uint64_t loadOf(const DeviceCommand &Work) const {
    if (const auto *Copy = std::get_if<CopyTy>(&Work))
      return !Copy->Extent.isOneRow() ? MaxLoad
             : Copy->IsInline         ? 1 + Copy->Extent.Width / 1024
                                      : 1;
    if (const auto *Fill = std::get_if<FillTy>(&Work))
      return Fill->Extent.isOneRow() && Fill->PatternSize <= sizeof(uint32_t)
                 ? 1
                 : MaxLoad;
    return std::holds_alternative<RunBatchTy>(Work) ? 4 : 1;
  }
  [[gnu::noinline]] bool openBatch();
  bool driverHasRoom();
  bool isAloneOnDevice() const;
  Error sendPlainly(bool UsesEngines);
  void learnFrom(Reason Why);
  void refuse(Error Err);
  Error sendCollected(Reason Why);
  Error buildIfIdle(uint64_t Key);

  const Progress &Counts;
  ContextBase &Ctx;
  Device &Dev;
  MarkerPool &Markers;
  KeptBatches &Kept;
  GenericQueueTy &Native;
  /// A batch takes up to four places of the driver's queue for each launch.
  const uint64_t MaxLoad;
  const size_t MaxLength;

  std::atomic<uint64_t> FirstUnsent = None;
  std::atomic<bool> IsParked = false;
  Batch Collected;
  /// What its first launches stand for, as far as those are copies.
  llvm::SmallVector<CopyTy, 0> LeadingCopies;
  /// What the driver may still have. A marker tells when a part has gone.
  uint64_t Load = 0, LoadBeforeProbe = 0;
  Ref<Marker> Probe;
  bool HasAwaitedProbe = false;
  Throttle ProbeLooks;
  /// The launches at which this batch is full, and at which any is.
  size_t Length = FirstLength, Longest = MaxLength;
  unsigned NumFullInTime = 0;
  /// Launches that are not collected, since recent ones waited in vain.
  unsigned NumToSkip = 0, NumSkippedLast = 0;
  std::atomic<bool> HasRefused = false;
  std::optional<OffloadError> Refusal;
};

} // namespace offload

#endif // OFFLOAD_TIMELINE_BATCHER_H
