// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Allocation and free for a context.

#ifndef OFFLOAD_MEMORY_ALLOCATOR_H
#define OFFLOAD_MEMORY_ALLOCATOR_H

#include "memory/BlockWatches.h"
#include "memory/DeferredFrees.h"
#include "memory/QueueOrderedFrees.h"

namespace offload {

class Allocator {
public:
  Allocator(ContextBase &Ctx, BusySet &Busy, const AddressMap &Addresses,
            BlockWatches &Watches, uint64_t DeviceMemory);

  Expected<void *> allocate(BlockPool &Pool, size_t Size, size_t Alignment);
  Error free(void *Address);

  /// These two are in the order of \p Q.
  Expected<void *> allocateOn(Timeline &Q, BlockPool &Pool, size_t Size);
  Error freeOn(Timeline &Q, void *Address);
  void stopKeepingFor(Timeline &Q) { release(Kept.takeFrom(Q)); }

  /// Gives freed blocks back to their pools, as DeferredFrees::reclaimAll.
  void reclaim(bool Wait);
  /// Forgets the freed blocks, whose pools are about to be cleared.
  void clear() { Deferred.clear(); }

private:
  [[gnu::noinline]] Expected<void *>
  allocateSlowly(BlockPool &Pool, const BlockRequest &Request);
  /// Gives nothing if a graph keeps the block.
  Expected<std::optional<Block>> markFree(void *Address);
  [[gnu::noinline]] bool isKeptByGraph(const Block &Freed);
  void release(const QueueOrderedFrees::BlockList &Freed);

  ContextBase &Ctx;
  BusySet &Busy;
  const AddressMap &Addresses;
  BlockWatches &Watches;
  DeferredFrees Deferred;
  QueueOrderedFrees Kept;
  Throttle KeptLooks;
};

} // namespace offload

#endif // OFFLOAD_MEMORY_ALLOCATOR_H
