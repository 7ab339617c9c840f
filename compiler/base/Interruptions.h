// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// For a function that is left at some of its instructions, and later entered
// again behind them.

#ifndef OFFLOAD_COMPILER_BASE_INTERRUPTIONS_H
#define OFFLOAD_COMPILER_BASE_INTERRUPTIONS_H

#include "base/BlockOrder.h"
#include "base/IR.h"

#include <optional>

namespace offload::compiler {

class Interruptions {
public:
  struct Point {
    /// Ends in the instruction, and a branch for the caller to redirect.
    llvm::BasicBlock *Before;
    llvm::BasicBlock *After;
  };

  /// The function's loops must be normalized.
  Interruptions(llvm::Function &F, llvm::ArrayRef<llvm::Instruction *> At);

  /// Once the branches are redirected, computes each value that no longer
  /// dominates a use again, or passes it through a variable. Gives the
  /// variables, each of which serves many values in turn.
  llvm::SmallVector<llvm::AllocaInst *> keepValues();

  /// In the function as it was.
  const llvm::Loop *loopOf(const Point &Each) const {
    return Order->Loops.getLoopFor(Each.Before);
  }

  llvm::SmallVector<Point> Points;

private:
  void
  supply(llvm::ArrayRef<llvm::Use *> Uses,
         llvm::function_ref<llvm::Value *(llvm::IRBuilder<> &)> Make) const;
  unsigned lastPositionOf(const llvm::Use &U) const;

  llvm::Function &F;
  /// Of the function as it was.
  std::optional<BlockOrder> Order;
  llvm::SmallPtrSet<const llvm::Loop *, 8> Interrupted;
};

} // namespace offload::compiler

#endif // OFFLOAD_COMPILER_BASE_INTERRUPTIONS_H
