// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Which values of an item function the whole group shares, and which blocks the
// whole group runs. It assumes that the kernel has no data race.

#ifndef OFFLOAD_COMPILER_HOST_SPLIT_UNIFORMITY_H
#define OFFLOAD_COMPILER_HOST_SPLIT_UNIFORMITY_H

#include "host/runtime/Protocol.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/Analysis/PostDominators.h"
#include "llvm/IR/Instructions.h"

namespace offload::compiler {

/// Of a call of OFFLOAD_EXCHANGE or OFFLOAD_BARRIER.
host_runtime::WaitKind kindOf(const llvm::CallInst &Wait);

class GroupUniformity {
public:
  explicit GroupUniformity(llvm::Function &F);

  /// Whether any work-item's value may stand for that of every other.
  bool isUniform(const llvm::Value &V) const {
    return !Varying.contains(&V) && !Speculative.contains(&V);
  }
  bool isRunByAll(const llvm::BasicBlock &Block) const {
    return !Divergent.contains(&Block);
  }

private:
  void findTraps(llvm::Function &F);
  void findPostDominators(llvm::Function &F);
  /// Its successors, without those that can only trap.
  llvm::SmallVector<llvm::BasicBlock *, 2>
  waysOn(const llvm::BasicBlock &Block) const;
  void findSpeculative(llvm::Function &F);
  void markVarying(const llvm::Value &V);
  void markDivergentFrom(const llvm::BasicBlock &Fork);

  llvm::DenseSet<const llvm::BasicBlock *> Trapping, Divergent;
  llvm::DenseSet<const llvm::Value *> Varying;
  /// These may differ, but a branch that all take cannot depend on that.
  llvm::DenseSet<const llvm::Value *> Speculative;
  llvm::SmallVector<const llvm::Value *> Open;
  llvm::PostDominatorTree PostDominators;
};

} // namespace offload::compiler

#endif // OFFLOAD_COMPILER_HOST_SPLIT_UNIFORMITY_H
