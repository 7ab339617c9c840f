// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Blocks that were freed in a queue's order, which that queue may reuse at
// once.

#ifndef OFFLOAD_MEMORY_KEPTBLOCKS_H
#define OFFLOAD_MEMORY_KEPTBLOCKS_H

#include "core/Queue.h"
#include "memory/BlockPool.h"

namespace offload {

/// The blocks are free, but their pools have not got them back.
class KeptBlocks {
public:
  using BlockList = std::vector<Block>;

  /// Gives null if the queue has no such block.
  void *reuse(Queue &Line, BlockPool &Pool, size_t Size);
  /// Gives the queue's earlier blocks if there would be too much.
  BlockList keep(Queue &Line, const Block &Freed);

  BlockList takeFrom(Queue &Line);
  /// Of the queues that are known to be past their last free.
  BlockList takeFinished();
  /// The same at a cost that does not grow with the queues: among many, only
  /// some calls look.
  BlockList takeFinishedNowAndThen();
  BlockList takeAll();

private:
  struct Shelf {
    void emptyInto(BlockList &Taken);

    llvm::DenseMap<std::pair<BlockPool *, size_t>, BlockList> ByClass;
    size_t Bytes = 0;
    uint64_t LastFree = 0;
  };

  BlockList takeIf(llvm::function_ref<bool(Queue &, Shelf &)> Wanted);

  std::mutex Lock;
  /// Each queue is open.
  llvm::DenseMap<Queue *, Shelf> Shelves;
  /// At least the size of Shelves.
  std::atomic<size_t> MostShelves = 0;
  std::atomic<size_t> CallsSinceLook = 0;
};

} // namespace offload

#endif // OFFLOAD_MEMORY_KEPTBLOCKS_H
