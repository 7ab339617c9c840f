// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The order in which lanes that run in step go through a function's blocks.

#ifndef OFFLOAD_COMPILER_BASE_BLOCKORDER_H
#define OFFLOAD_COMPILER_BASE_BLOCKORDER_H

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"

namespace offload::compiler {

/// Gives each loop one entry, one latch and phis for what leaves it, as
/// BlockOrder needs.
void normalizeLoops(llvm::Function &F);

/// Each block follows its predecessors, but for back edges. Each loop is in one
/// piece, and so are the blocks that one block dominates within a loop.
class BlockOrder {
public:
  /// Among the blocks that are free to come next, the least goes first.
  using RankFn = llvm::function_ref<int(const llvm::BasicBlock &)>;

  explicit BlockOrder(llvm::Function &F, RankFn RankOf = nullptr);

  unsigned positionOf(const llvm::BasicBlock *Block) const {
    return Positions.at(Block);
  }
  /// The last block before \p Block that runs, once, on every way to it.
  llvm::BasicBlock *leaderOf(const llvm::BasicBlock *Block) const;

  llvm::DominatorTree Dominators;
  llvm::LoopInfo Loops;
  std::vector<llvm::BasicBlock *> Blocks;

private:
  /// The outermost loop that holds the block's dominator but not the block.
  llvm::Loop *loopBefore(const llvm::BasicBlock *Block) const;

  llvm::DenseMap<const llvm::BasicBlock *, unsigned> Positions;
};

} // namespace offload::compiler

#endif // OFFLOAD_COMPILER_BASE_BLOCKORDER_H
