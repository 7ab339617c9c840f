// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The native batches that a context keeps for one device, to run again.

#ifndef OFFLOAD_BATCH_KEPTBATCHES_H
#define OFFLOAD_BATCH_KEPTBATCHES_H

#include "batch/Batch.h"

#include "llvm/ADT/DenseMap.h"

namespace offload {

/// Each belongs to one native queue, since a driver runs one after its last run
/// even on another queue. A batch with the same kernels is the quickest to
/// update, but any of the same shape will do.
class KeptBatches {
public:
  /// A driver takes some 7 KiB for each.
  static constexpr size_t MaxNodes = 4096;

  /// With \p IsEager, a batch is worth building at first sight.
  KeptBatches(GenericDeviceTy &Device, GenericContextTy &Context, bool IsEager)
      : Device(Device), Context(Context), IsEager(IsEager) {}

  // These two need the submission lock of the native queue's user.
  /// Has \p Run submit a native batch with the work of \p Sealed, which it
  /// takes. Gives false, having changed nothing, if there is none or the driver
  /// refuses.
  /// \p Wanted becomes the key of one that is worth building.
  Expected<bool> run(const GenericQueueTy &Q, Batch &Sealed,
                     std::optional<uint64_t> &Wanted,
                     llvm::function_ref<Error(GenericBatchTy &)> Run);
  Error build(const GenericQueueTy &Q, uint64_t Key, const Batch &Sealed);

  /// Destroys those that launch such a kernel. None may still be submitted.
  void forget(llvm::function_ref<bool(const GenericKernelTy *)> IsEnding);

private:
  struct Entry {
    const GenericQueueTy *Q;
    /// What the native one was built from, and what it now does. A driver may
    /// still refer to both.
    Batch First, Last;
    std::unique_ptr<GenericBatchTy> Native;
    uint64_t LastUse;
  };
  struct Sighting {
    uint64_t Key = 0;
    unsigned Count = 0;
  };
  using Dropped = std::vector<std::unique_ptr<Entry>>;

  // These need Lock.
  bool isWorthBuilding(uint64_t Key, unsigned Uses, size_t Size,
                       Dropped &Evicted);
  void drop(uint64_t Key, Dropped &Into);

  GenericDeviceTy &Device;
  GenericContextTy &Context;
  const bool IsEager;
  /// Shared while an entry is used or built.
  Mutex<Rank::KeptBatches, std::shared_mutex> UseLock;
  Mutex<Rank::Table, SpinLock> Lock;
  llvm::DenseMap<uint64_t, std::unique_ptr<Entry>> Entries;
  size_t NumNodes = 0;
  /// Counts the nodes that have been asked for.
  uint64_t Now = 0;
  /// A new key displaces an old one, so ever new sequences take no memory.
  std::vector<Sighting> Sightings;
};

} // namespace offload

#endif // OFFLOAD_BATCH_KEPTBATCHES_H
