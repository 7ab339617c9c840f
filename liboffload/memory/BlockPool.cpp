// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "memory/BlockPool.h"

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
  return Dev.Env.Config.PoolLimit.value_or(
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

BlockPool::BlockPool(ContextBase &Ctx, Device &Dev, AddressMap &Addresses,
                     ol_alloc_type_t Kind)
    : Ctx(Ctx), Dev(Dev), Kind(Kind), CacheLimit(cacheLimitOf(Dev)),
      Addresses(Addresses), SharesSlabs(Kind != OL_ALLOC_TYPE_MANAGED ||
                                        !Dev.Info.MovesManagedMemoryWhole) {}

OFFLOAD_HOT void *BlockPool::takeBlock(Region &Slab,
                                       const BlockRequest &Request) {
  uint32_t Index = Slab.NumUsed++;
  if (!Slab.FreedBlocks.empty()) {
    Index = Slab.FreedBlocks.back();
    Slab.FreedBlocks.pop_back();
  }
  if (Slab.NumUsed == Slab.NumBlocks)
    Slab.Class->Available.remove(Slab);
  return Slab.handOut(Index, Request);
}

OFFLOAD_HOT void *BlockPool::tryAllocate(const BlockRequest &Request) {
  size_t BlockSize = blockSizeFor(Request.Size, Request.Alignment);
  Locked Guard(Lock);
  auto Class = Classes.find(BlockSize);
  if (Class == Classes.end() || Class->second->Available.empty())
    return nullptr;
  Region &Slab = Class->second->Available.front();
  if (Slab.NumUsed == 0) {
    Cache.remove(Slab);
    CachedBytes -= Slab.size();
  }
  return takeBlock(Slab, Request);
}

Expected<void *> BlockPool::grow(const BlockRequest &Request) {
  size_t BlockSize = blockSizeFor(Request.Size, Request.Alignment);
  uint32_t NumBlocks = SharesSlabs ? blocksPerRegion(BlockSize) : 1;
  size_t RegionSize = BlockSize * NumBlocks;
  Expected<void *> Base = Dev.failDeviceIfFatal(
      Dev.Native->allocate(*Ctx.Native, Kind, RegionSize));
  if (!Base)
    return Base;
  Region *Slab = Addresses.add(*this, *Base, BlockSize, NumBlocks);
  if (!Slab) {
    Ctx.Failures.noteUnreturned(Dev.failDeviceIfFatal(
        Dev.Native->release(*Ctx.Native, Kind, *Base, RegionSize)));
    return makeError(OL_ERRC_OUT_OF_RESOURCES,
                     "the host has no memory left to keep track of it");
  }
  Ctx.Native->noteUse(Kind);

  Locked Guard(Lock);
  std::unique_ptr<SizeClass> &Class = Classes[BlockSize];
  if (!Class)
    Class = std::make_unique<SizeClass>();
  Regions.insert(Slab);
  Slab->Class = Class.get();
  Class->Available.push_front(*Slab);
  return takeBlock(*Slab, Request);
}

OFFLOAD_HOT void BlockPool::giveBack(Region &Slab, uint32_t Index) {
  Locked Guard(Lock);
  if (LLVM_UNLIKELY(IsCleared))
    return;
  if (Slab.NumUsed == Slab.NumBlocks)
    Slab.Class->Available.push_front(Slab);
  Slab.FreedBlocks.push_back(Index);
  if (--Slab.NumUsed != 0)
    return;
  Cache.push_back(Slab);
  CachedBytes += Slab.size();
  if (LLVM_LIKELY(CachedBytes <= CacheLimit))
    return;

  bool WorkerCalled = !Evicted.empty();
  evictDownTo(CacheLimit);
  Guard.unlock();
  // Drivers wait for the whole device in a free. Without a worker, the regions
  // go back at the next trim.
  if (!WorkerCalled)
    llvm::consumeError(Dev.Env.Background.post(
        [this, Alive = Ref<ContextBase>(&Ctx)] { releaseEvicted(); }));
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
  for (Region *Slab : Going) {
    void *Base = reinterpret_cast<void *>(Slab->Base.load());
    size_t Size = Slab->size();
    // First, since the driver may hand the range to someone else at once.
    Addresses.remove(*Slab);
    Ctx.Failures.noteUnreturned(
        withContext(Dev.failDeviceIfFatal(
                        Dev.Native->release(*Ctx.Native, Kind, Base, Size)),
                    "giving {0} bytes back to {1}", Size, Dev.Label));
  }
}

BlockPool::Usage BlockPool::usage() {
  Usage Sum;
  Locked Guard(Lock);
  for (const Region *Slab : Regions) {
    Sum.Pooled += Slab->size();
    Sum.Used += Slab->NumUsed * Slab->BlockSize;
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
  IsCleared = true;
  Regions.clear();
  Classes.clear();
  Cache.clear();
  CachedBytes = 0;
  Guard.unlock();
  releaseEvicted();
}

} // namespace offload
