// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// One kind of memory, of one device, for one context.

#ifndef OFFLOAD_MEMORY_BLOCKPOOL_H
#define OFFLOAD_MEMORY_BLOCKPOOL_H

#include "device/Device.h"
#include "memory/AddressMap.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/simple_ilist.h"

namespace offload {

struct SizeClass {
  /// The most recently freed first, since its blocks are warm.
  llvm::simple_ilist<Region, llvm::ilist_tag<HasFreeBlocks>> Available;
};

/// Rounds sizes up to classes. Small classes share slabs and large blocks have
/// a region each; regions with no block in use form a capped cache. The pool
/// knows nothing of queues: a block that it gets back is reusable at once.
class BlockPool {
public:
  static constexpr size_t MinAlignment = 256;

  struct Usage {
    uint64_t Pooled = 0;
    uint64_t Used = 0;
  };

  BlockPool(ContextBase &Ctx, Device &Dev, AddressMap &Addresses,
            ol_alloc_type_t Kind);

  size_t blockSizeFor(size_t Size, size_t Alignment) const;

  /// Gives null if that would take the driver.
  void *tryAllocate(const BlockRequest &Request);
  /// Asks the driver for a new region.
  Expected<void *> grow(const BlockRequest &Request);
  /// The block's state must be 0 already.
  void giveBack(Region &Slab, uint32_t Index);

  Usage usage();
  /// Gives the cache back to the driver and waits for that.
  void trim();
  /// The same for everything. Blocks that come back later are ignored.
  void clear();

  bool isReachableFrom(const Device &User) const {
    return Kind == OL_ALLOC_TYPE_DEVICE ? &User == &Dev
                                        : User.sharesDriverWith(Dev);
  }

  ContextBase &Ctx;
  Device &Dev;
  const ol_alloc_type_t Kind;
  const size_t CacheLimit;

private:
  using Locked = std::unique_lock<Mutex<Rank::Table, SpinLock>>;

  void *takeBlock(Region &Slab, const BlockRequest &Request);
  void evictDownTo(size_t Limit);
  void releaseEvicted();

  AddressMap &Addresses;
  const bool SharesSlabs;
  Mutex<Rank::Table, SpinLock> Lock;
  /// By block size.
  llvm::DenseMap<size_t, std::unique_ptr<SizeClass>> Classes;
  llvm::DenseSet<Region *> Regions;
  /// The longest unused first.
  llvm::simple_ilist<Region, llvm::ilist_tag<IsUnused>> Cache;
  size_t CachedBytes = 0;
  bool IsCleared = false;
  std::vector<Region *> Evicted;

  /// Held while evicted regions go back, so that trim can wait for that.
  Mutex<Rank::PoolRelease> ReleaseLock;
};

} // namespace offload

#endif // OFFLOAD_MEMORY_BLOCKPOOL_H
