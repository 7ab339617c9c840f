// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Where a function's work-items may differ, if they go through its blocks in
// one order and each block runs for those that have come to it.

#ifndef OFFLOAD_COMPILER_NEUTRAL_DIVERGENCE_H
#define OFFLOAD_COMPILER_NEUTRAL_DIVERGENCE_H

#include "base/BlockOrder.h"

#include "llvm/ADT/DenseSet.h"

namespace offload::compiler {

/// The work-items that are looked at together.
enum class Together {
  /// A warp that runs in step, in an order of our choice.
  InStep,
  /// A GPU's warp, of whose order nothing is known. Lanes that end drop out.
  AsWarp,
  /// A whole group, which must stay whole up to the end.
  AsGroup,
};

class Divergence {
public:
  /// Positions in the order, ascending. On a GPU, the one behind all blocks
  /// stands for work-items that may not yet have returned.
  using BlockSet = llvm::SmallVector<unsigned, 4>;

  /// The function's loops must be normalized. \p Differing names further values
  /// that differ among the work-items.
  Divergence(llvm::Function &F, Together Scope,
             llvm::ArrayRef<const llvm::Value *> Differing = {});

  /// Whether it may differ among the work-items that compute it together.
  bool varies(const llvm::Value &V) const { return Varying.contains(&V); }
  /// The later blocks at which others may wait while this one runs.
  const BlockSet &waitingDuring(const llvm::BasicBlock &Block) const {
    return Waiting[Order.positionOf(&Block)];
  }
  /// Whether all that have not dropped out run it together.
  bool isRunByAll(const llvm::BasicBlock &Block) const {
    return waitingDuring(Block).empty();
  }
  /// Whether some may leave it while others go on in it.
  bool isDivergent(const llvm::Loop &L) const {
    return DivergentLoops.contains(&L);
  }
  /// Whether work-items that come there drop out, as all that is left for them
  /// is to return or to trap.
  bool isEnd(const llvm::BasicBlock &Block) const {
    return Ends.contains(&Block);
  }
  /// Adds a block, unless it is an end.
  void insert(BlockSet &Set, const llvm::BasicBlock &Block) const;

  const BlockOrder Order;

private:
  void findEnds();
  void visit(llvm::BasicBlock &Block);
  void passOn(llvm::BasicBlock &From, llvm::ArrayRef<llvm::BasicBlock *> Ways);
  bool mayVary(const llvm::Instruction &I) const;
  void markVarying(const llvm::Value &V);

  const Together Scope;
  /// Others' writes may become visible between barriers.
  bool Acquires = false;
  bool HasChanged = false;
  llvm::DenseSet<const llvm::Value *> Varying;
  llvm::DenseSet<const llvm::Loop *> DivergentLoops;
  llvm::DenseSet<const llvm::BasicBlock *> Ends;
  std::vector<BlockSet> Waiting;
};

/// What a terminator chooses by; null if it has no choice.
llvm::Value *conditionOf(const llvm::Instruction &Terminator);

} // namespace offload::compiler

#endif // OFFLOAD_COMPILER_NEUTRAL_DIVERGENCE_H
