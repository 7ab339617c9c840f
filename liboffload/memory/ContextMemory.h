// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Allocation and free for a context: when a freed block may be used again.

#ifndef OFFLOAD_MEMORY_CONTEXTMEMORY_H
#define OFFLOAD_MEMORY_CONTEXTMEMORY_H

#include "core/Fence.h"
#include "memory/KeptBlocks.h"

namespace offload {

/// A block that is freed while queues are busy joins a batch, which waits for
/// one fence on each of them. A later batch covers all that an earlier one
/// does, so they pass in order. Only allocations call the driver to find that
/// out.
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
    /// No more blocks may join it, since its fences are being armed.
    bool Sealed = false;
  };

  [[gnu::noinline]] Expected<void *>
  allocateSlowly(BlockPool &Pool, size_t Size, size_t Alignment);
  Expected<void *> allocateUnderPressure(BlockPool &Pool, size_t Size,
                                         size_t Alignment);
  Expected<Block> markFree(void *Address);
  void release(const Block &Freed);
  void release(const KeptBlocks::BlockList &Freed);
  [[gnu::noinline]] bool defer(const Block &Freed);
  bool updateBatch(bool Newest, llvm::function_ref<bool(FenceList &)> Update);
  [[gnu::noinline]] void seal();
  [[gnu::noinline]] void reclaimPassed();
  bool reclaimOldest(bool Wait);
  void reclaimAll();

  Context &Owner;
  const AddressMap &Addresses;
  /// Past this many bytes in batches, an allocation waits instead of growing.
  const size_t PendingLimit;

  KeptBlocks Kept;
  std::mutex Lock;
  std::deque<Batch> Batches;
  uint64_t NumReclaimed = 0;
  std::atomic<size_t> PendingBytes = 0;
  std::atomic<bool> ShouldSeal = false;
};

} // namespace offload

#endif // OFFLOAD_MEMORY_CONTEXTMEMORY_H
