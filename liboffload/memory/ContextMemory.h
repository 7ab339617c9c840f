// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Allocation and free for a context: when a freed block may be used again.

#ifndef OFFLOAD_MEMORY_CONTEXTMEMORY_H
#define OFFLOAD_MEMORY_CONTEXTMEMORY_H

#include "core/Fence.h"
#include "memory/KeptBlocks.h"

namespace offload {

/// A block that is freed while queues are busy joins a batch, which waits for
/// one fence on each of them. Batches pass in order, and only allocations call
/// the driver to find that out. Where many queues are busy, each gets a batch
/// with no blocks instead, which holds up all the later ones.
class ContextMemory {
public:
  explicit ContextMemory(Context &Owner);

  Expected<void *> allocate(BlockPool &Pool, size_t Size, size_t Alignment);
  Error free(void *Address);
  /// These two are in the order of \p Line.
  Expected<void *> allocateOn(Queue &Line, BlockPool &Pool, size_t Size);
  Error freeOn(Queue &Line, void *Address);
  void stopKeepingFor(Queue &Line) { release(Kept.takeFrom(Line)); }
  BlockPool::Usage usage(BlockPool &Pool);
  /// Empties the caches for a device, but for what held work may use.
  void trim(DeviceResources &Resources);
  /// Forgets the batches, whose pools are about to be cleared.
  void clear();

private:
  struct Batch {
    std::vector<std::pair<Region *, uint32_t>> Blocks;
    FenceList Fences;
    size_t Bytes = 0;
    bool Held = false;
  };

  [[gnu::noinline]] Expected<void *>
  allocateSlowly(BlockPool &Pool, size_t Size, size_t Alignment);
  Expected<void *> allocateUnderPressure(BlockPool &Pool, size_t Size,
                                         size_t Alignment);
  Expected<Block> markFree(void *Address);
  void release(const Block &Freed);
  void release(const KeptBlocks::BlockList &Freed);
  [[gnu::noinline]] bool defer(const Block &Freed);
  bool updateBatch(uint64_t Number,
                   llvm::function_ref<bool(FenceList &)> Update);
  [[gnu::noinline]] void seal();
  [[gnu::noinline]] void reclaimPassed();
  uint64_t numBatches() const { return NumReclaimed + Batches.size(); }
  bool reclaimOldest(bool Wait);
  void reclaimAll();

  Context &Owner;
  const AddressMap &Addresses;
  /// Past this many bytes in batches, an allocation waits instead of growing.
  const size_t PendingLimit;

  KeptBlocks Kept;
  std::mutex Lock;
  std::deque<Batch> Batches;
  /// These count from the context's first batch.
  uint64_t NumReclaimed = 0;
  /// No block may join a sealed batch, since its fences are being armed.
  uint64_t NumSealed = 0;
  /// Just past the last batch that has no blocks.
  uint64_t EndOfLasting = 0;
  std::atomic<size_t> PendingBytes = 0;
  std::atomic<bool> ShouldSeal = false;
};

} // namespace offload

#endif // OFFLOAD_MEMORY_CONTEXTMEMORY_H
