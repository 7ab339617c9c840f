// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Blocks that were freed in a queue's order, which that queue may reuse at
// once.

#ifndef OFFLOAD_MEMORY_QUEUEORDEREDFREES_H
#define OFFLOAD_MEMORY_QUEUEORDEREDFREES_H

#include "memory/BlockPool.h"
#include "timeline/Timeline.h"

namespace offload {

/// The blocks are free, but their pools have not got them back.
class QueueOrderedFrees {
public:
  using BlockList = std::vector<Block>;

  /// Gives null if the queue has no such block.
  void *reuse(Timeline &Q, BlockPool &Pool, const BlockRequest &Request);
  /// Gives the queue's earlier blocks if there would be too much.
  BlockList keep(Timeline &Q, const Block &Freed);

  BlockList takeFrom(Timeline &Q);
  /// Of all queues, or of those that are known to be past their last free.
  BlockList take(bool OnlyFinished);
  size_t numQueues() const { return NumShelves; }

private:
  struct Shelf {
    void emptyInto(BlockList &Taken);

    llvm::DenseMap<std::pair<BlockPool *, size_t>, BlockList> ByClass;
    size_t Bytes = 0;
    uint64_t LastFree = 0;
  };

  Mutex<Rank::Table> Lock;
  /// Each queue is open.
  llvm::DenseMap<Timeline *, Shelf> Shelves;
  std::atomic<size_t> NumShelves = 0;
};

} // namespace offload

#endif // OFFLOAD_MEMORY_QUEUEORDEREDFREES_H
