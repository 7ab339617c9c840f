// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Keeps a context's freed blocks out of use while work may still touch them.

#ifndef OFFLOAD_MEMORY_DEFERREDFREES_H
#define OFFLOAD_MEMORY_DEFERREDFREES_H

#include "memory/BlockPool.h"
#include "timeline/BusySet.h"

#include <list>

namespace offload {

/// A block passes two stages. First it waits until the work that was held
/// during its life is issued. Then it joins a batch, which waits for a fence on
/// each busy queue. Batches pass in order, and only allocations call the driver
/// to find that out. Where many queues are busy, each gets a batch with no
/// blocks instead, which holds up all the later ones.
class DeferredFrees {
public:
  /// Past \p Limit bytes, an allocation should wait instead of growing a pool.
  DeferredFrees(BusySet &Busy, size_t Limit) : Busy(Busy), Limit(Limit) {}

  /// The block's state is 0.
  OFFLOAD_HOT void release(const Block &Freed) {
    if (LLVM_UNLIKELY(Freed.Slab->Slots[Freed.Index].Birth != Busy.numHeld()) &&
        deferForHeldWork(Freed))
      return;
    releaseAfterIssuedWork(Freed);
  }

  /// For each allocation: records the markers of a batch that has grown large.
  OFFLOAD_HOT void sealIfLarge() {
    if (LLVM_UNLIKELY(ShouldSeal.load(std::memory_order_relaxed)))
      seal();
  }
  /// For an allocation of \p Size that found its pool empty. Gives blocks back,
  /// waiting only if too much is pending, until \p Suffices says so.
  void reclaimUntil(size_t Size, llvm::function_ref<bool()> Suffices);
  /// With \p Wait, all but what waits for the application's code; otherwise
  /// what is known to be unused.
  void reclaimAll(bool Wait);
  void clear();

private:
  struct HeldBlocks {
    uint64_t Birth, Death;
    std::vector<Point> Awaited;
    std::vector<Block> Blocks = {};
  };
  struct Batch {
    std::vector<Block> Blocks;
    FenceList Fences;
    size_t Bytes = 0;
  };

  [[gnu::noinline]] bool deferForHeldWork(const Block &Freed);
  /// Passes them on only now and then, if they are many.
  void lookAtHeldBlocks(bool Wait);
  void passHeldBlocksOn(bool Wait);
  OFFLOAD_HOT void releaseAfterIssuedWork(const Block &Freed) {
    if (Busy.mayBeBusy() || BatchedBytes.load(std::memory_order_relaxed) != 0)
      return addToBatch(Freed);
    Freed.Pool->giveBack(*Freed.Slab, Freed.Index);
  }
  [[gnu::noinline]] void addToBatch(const Block &Freed);
  bool updateBatch(uint64_t Number,
                   llvm::function_ref<void(FenceList &)> Update);
  [[gnu::noinline]] void seal();
  bool reclaimOldest(bool Wait);
  /// Needs the lock.
  void reclaimPassed();
  uint64_t numBatches() const { return NumReclaimed + Batches.size(); }

  BusySet &Busy;
  const size_t Limit;

  Mutex<Rank::DeferredFrees> Lock;
  std::list<HeldBlocks> Held;
  std::atomic<size_t> HeldBytes = 0;
  Throttle HeldLooks;

  std::deque<Batch> Batches;
  /// These count from the context's first batch.
  uint64_t NumReclaimed = 0;
  /// No block may join a sealed batch, since its fences are being armed.
  uint64_t NumSealed = 0;
  std::atomic<size_t> BatchedBytes = 0;
  std::atomic<bool> ShouldSeal = false;
};

} // namespace offload

#endif // OFFLOAD_MEMORY_DEFERREDFREES_H
