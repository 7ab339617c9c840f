// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "batch/KeptBatches.h"

#include <numeric>

namespace offload {
namespace {

/// Building a node costs what three runs of it save, and a batch four nodes
/// more.
constexpr unsigned UsesOfShape = 3, UsesOfShortShape = 8, ShortShape = 4;
/// These gain little over a batch of the same shape.
constexpr unsigned UsesOfKernels = 16;
constexpr size_t NumSightings = 1021;
/// So that a working set that is too large is not built again and again.
constexpr uint64_t LeastAgeToEvict = 16 * KeptBatches::MaxNodes;

/// Never one of DenseMap's own keys.
uint64_t keyOf(const GenericQueueTy &Q, uint64_t Hash) {
  return (Hash + uintptr_t(&Q)) * 0x9E3779B97F4A7C15 >> 1;
}

} // namespace

void KeptBatches::drop(uint64_t Key, Dropped &Into) {
  Into.push_back(std::move(Entries[Key]));
  Entries.erase(Key);
}

bool KeptBatches::isWorthBuilding(uint64_t Key, unsigned Uses, size_t Size,
                                  Dropped &Evicted) {
  Sightings.resize(NumSightings);
  Sighting &Seen = Sightings[Key % NumSightings];
  Seen = {Key, Seen.Key == Key ? Seen.Count + 1 : 1};
  if (Seen.Count < Uses && !IsEager)
    return false;
  if (NumNodes + Size <= MaxNodes)
    return true;
  Seen.Count = 0;
  for (auto &[Old, Kept] : llvm::make_early_inc_range(Entries))
    if (Kept && Now - Kept->LastUse > LeastAgeToEvict) {
      NumNodes -= Kept->Last.size();
      drop(Old, Evicted);
    }
  return NumNodes + Size <= MaxNodes;
}

Expected<bool>
KeptBatches::run(const GenericQueueTy &Q, Batch &Sealed,
                 std::optional<uint64_t> &Wanted,
                 llvm::function_ref<Error(GenericBatchTy &)> Run) {
  const size_t Size = Sealed.size();
  const uint64_t OfKernels = keyOf(Q, Sealed.hashOfKernels());
  uint64_t Key = OfKernels;
  std::shared_lock Using(UseLock);
  Dropped Unused;
  std::unique_lock Guard(Lock);
  Now += Size;
  if (!Entries.contains(Key))
    Key = keyOf(Q, Sealed.hashOfShape());
  auto Found = Entries.find(Key);
  if (Found == Entries.end()) {
    if (isWorthBuilding(Key, Size < ShortShape ? UsesOfShortShape : UsesOfShape,
                        Size, Unused))
      Wanted = Key;
    return false;
  }
  if (!Found->second || Found->second->Q != &Q ||
      !Sealed.hasShapeOf(Found->second->Last))
    return false;
  // Its place stays, empty, so that it is not evicted meanwhile.
  std::unique_ptr<Entry> Kept = std::move(Found->second);
  Kept->LastUse = Now;
  if (Key != OfKernels &&
      Kept->Last.hashOfKernels() != Sealed.hashOfKernels() &&
      isWorthBuilding(OfKernels, UsesOfKernels, Size, Unused))
    Wanted = OfKernels;
  Guard.unlock();

  llvm::SmallVector<BatchChangeTy, 64> Changes;
  for (size_t Index = 0; Index < Size; ++Index)
    if (Sealed.differsAt(Index, Kept->Last))
      Changes.push_back({Index, Sealed[Index]});
  Error Err =
      Changes.empty() ? Error::success() : Kept->Native->update(Changes);
  if (!Err)
    Err = Run(*Kept->Native);
  const bool HasRun = !Err;
  if (HasRun && Wanted)
    Kept->Last = Sealed;
  else if (HasRun)
    std::swap(Kept->Last, Sealed);

  Guard.lock();
  Entries[Key] = std::move(Kept);
  if (HasRun)
    return true;
  NumNodes -= Size;
  drop(Key, Unused);
  Guard.unlock();
  if (scopeOf(Err) != ErrorScope::Call)
    return Err;
  llvm::consumeError(std::move(Err));
  return false;
}

Error KeptBatches::build(const GenericQueueTy &Q, uint64_t Key,
                         const Batch &Sealed) {
  std::vector<size_t> Indices(Sealed.size());
  std::iota(Indices.begin(), Indices.end(), 0);
  std::vector<BatchNodeTy> Chain;
  Chain.reserve(Indices.size());
  for (size_t Index : Indices)
    Chain.push_back(
        {Sealed[Index], ArrayRef(Indices).take_front(Index).take_back()});
  auto Built = std::make_unique<Entry>(&Q);
  std::shared_lock Using(UseLock);
  if (Error Err = Device.createBatch(Context, Chain).moveInto(Built->Native))
    return Err;
  Built->First = Built->Last = Sealed;

  std::lock_guard Guard(Lock);
  Built->LastUse = Now;
  if (NumNodes + Chain.size() <= MaxNodes &&
      Entries.try_emplace(Key, std::move(Built)).second)
    NumNodes += Chain.size();
  return Error::success();
}

void KeptBatches::forget(
    llvm::function_ref<bool(const GenericKernelTy *)> IsEnding) {
  Dropped Unused;
  std::lock_guard NotInUse(UseLock);
  std::lock_guard Guard(Lock);
  for (auto &[Key, Kept] : llvm::make_early_inc_range(Entries))
    if (Kept->First.launchesAnyOf(IsEnding) ||
        Kept->Last.launchesAnyOf(IsEnding)) {
      NumNodes -= Kept->Last.size();
      drop(Key, Unused);
    }
}

} // namespace offload
