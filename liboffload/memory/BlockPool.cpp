// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "memory/BlockPool.h"

#include "core/Context.h"
#include "core/Runtime.h"

#include "llvm/Support/MathExtras.h"

namespace offload {
namespace {

constexpr size_t MiB = size_t(1) << 20;
/// What GPU drivers map at a time.
constexpr size_t LargePage = 2 * MiB;

uint32_t blocksPerRegion(size_t BlockSize) {
  size_t SlabSize =
      BlockSize > 2048 ? LargePage : 2 * AddressMap::MinRegionSize;
  return std::max<size_t>(SlabSize / BlockSize, 1);
}

size_t cacheLimitOf(const Device &Dev) {
  return Dev.runtime().Config.PoolLimit.value_or(
      std::clamp<size_t>(Dev.Info.MemorySize / 8, 64 * MiB, 4096 * MiB));
}

} // namespace

/// Four classes to each doubling, but no step above 16 MiB: at that size the
/// waste would matter more than the reuse.
size_t BlockPool::blockSizeFor(size_t Size, size_t Alignment) const {
  size_t Padded = Size + std::max(Alignment, MinAlignment) - MinAlignment;
  if (LLVM_UNLIKELY(!SharesSlabs))
    Padded = std::max(Padded, AddressMap::MinRegionSize);
  size_t Step =
      std::clamp<size_t>(llvm::bit_floor(Padded) / 4, MinAlignment, 16 * MiB);
  return llvm::alignToPowerOf2(Padded, Step);
}

BlockPool::BlockPool(Context &Owner, Device &Dev, ol_alloc_type_t Kind)
    : Owner(Owner), Dev(Dev), Kind(Kind), CacheLimit(cacheLimitOf(Dev)),
      SharesSlabs(Kind != OL_ALLOC_TYPE_MANAGED ||
                  !Dev.Info.MovesManagedMemoryWhole) {}

OFFLOAD_HOT void *BlockPool::takeBlock(Region &Home, size_t Size,
                                       size_t Alignment) {
  uint32_t Index = Home.NumUsed++;
  if (!Home.FreedBlocks.empty()) {
    Index = Home.FreedBlocks.back();
    Home.FreedBlocks.pop_back();
  }
  if (Home.NumUsed == Home.NumBlocks)
    Home.Class->Available.remove(Home);
  Home.States[Index].store(Region::stateOf(Size, Alignment),
                           std::memory_order_release);
  return reinterpret_cast<void *>(
      llvm::alignToPowerOf2(Home.Base + Index * Home.BlockSize, Alignment));
}

void *BlockPool::tryAllocate(size_t Size, size_t Alignment) {
  size_t BlockSize = blockSizeFor(Size, Alignment);
  Locked Guard(Lock);
  auto Class = Classes.find(BlockSize);
  if (Class == Classes.end() || Class->second->Available.empty())
    return nullptr;
  Region &Home = Class->second->Available.front();
  if (Home.NumUsed == 0) {
    Cache.remove(Home);
    CachedBytes -= Home.size();
  }
  return takeBlock(Home, Size, Alignment);
}

Expected<void *> BlockPool::grow(size_t Size, size_t Alignment) {
  size_t BlockSize = blockSizeFor(Size, Alignment);
  uint32_t NumBlocks = SharesSlabs ? blocksPerRegion(BlockSize) : 1;
  size_t RegionSize = BlockSize * NumBlocks;
  Expected<void *> Base =
      Dev.escalate(Dev.Native->allocate(*Owner.Native, Kind, RegionSize));
  if (!Base)
    return Base;
  Region *Home =
      Dev.runtime().Addresses.add(*this, *Base, BlockSize, NumBlocks);
  if (!Home) {
    Owner.Failures.noteUnreturned(Dev.escalate(
        Dev.Native->release(*Owner.Native, Kind, *Base, RegionSize)));
    return makeError(OL_ERRC_OUT_OF_RESOURCES,
                     "the host has no memory left to keep track of it");
  }
  Owner.Native->noteUse(Kind);

  Locked Guard(Lock);
  std::unique_ptr<SizeClass> &Class = Classes[BlockSize];
  if (!Class)
    Class = std::make_unique<SizeClass>();
  Regions.insert(Home);
  Home->Class = Class.get();
  Class->Available.push_front(*Home);
  return takeBlock(*Home, Size, Alignment);
}

void BlockPool::giveBack(Region &Home, uint32_t Index) {
  Locked Guard(Lock);
  if (Home.NumUsed == Home.NumBlocks)
    Home.Class->Available.push_front(Home);
  Home.FreedBlocks.push_back(Index);
  if (--Home.NumUsed != 0)
    return;
  Cache.push_back(Home);
  CachedBytes += Home.size();
  if (LLVM_LIKELY(CachedBytes <= CacheLimit))
    return;

  bool WorkerCalled = !Evicted.empty();
  evictDownTo(CacheLimit);
  Guard.unlock();
  // Drivers wait for the whole device in a free. Without a worker, the regions
  // go back at the next trim.
  if (!WorkerCalled)
    llvm::consumeError(Dev.runtime().Background.post(
        [this, Alive = Ref<Context>(&Owner)] { releaseEvicted(); }));
}

void BlockPool::evictDownTo(size_t Limit) {
  while (CachedBytes > Limit) {
    // One block above the limit does not take all the others with it.
    Region &Victim = Cache.back().size() > Limit ? Cache.back() : Cache.front();
    Cache.remove(Victim);
    CachedBytes -= Victim.size();
    Victim.Class->Available.remove(Victim);
    Regions.erase(&Victim);
    Evicted.push_back(&Victim);
  }
}

void BlockPool::releaseEvicted() {
  std::lock_guard ReleaseGuard(ReleaseLock);
  Locked Guard(Lock);
  std::vector<Region *> Going = std::exchange(Evicted, {});
  Guard.unlock();
  for (Region *Each : Going) {
    void *Base = reinterpret_cast<void *>(Each->Base.load());
    size_t Size = Each->size();
    // First, since the driver may hand the range to someone else at once.
    Dev.runtime().Addresses.remove(*Each);
    Owner.Failures.noteUnreturned(withContext(
        Dev.escalate(Dev.Native->release(*Owner.Native, Kind, Base, Size)),
        "giving {0} bytes back to {1}", Size, Dev.Label));
  }
}

BlockPool::Usage BlockPool::usage() {
  Usage Sum;
  Locked Guard(Lock);
  for (const Region *Each : Regions) {
    Sum.Pooled += Each->size();
    Sum.Used += Each->NumUsed * Each->BlockSize;
  }
  return Sum;
}

void BlockPool::trim() {
  Locked Guard(Lock);
  evictDownTo(0);
  Guard.unlock();
  releaseEvicted();
}

void BlockPool::clear() {
  Locked Guard(Lock);
  Evicted.insert(Evicted.end(), Regions.begin(), Regions.end());
  Regions.clear();
  Classes.clear();
  Cache.clear();
  CachedBytes = 0;
  Guard.unlock();
  releaseEvicted();
}

} // namespace offload
