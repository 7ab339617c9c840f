// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Lets a function be entered in the middle, with its live values restored.

#ifndef OFFLOAD_COMPILER_HOST_SPLIT_REENTRY_H
#define OFFLOAD_COMPILER_HOST_SPLIT_REENTRY_H

#include "llvm/ADT/MapVector.h"
#include "llvm/IR/Instructions.h"

namespace offload::compiler {

class Reentry {
public:
  /// \p Points are blocks without phis.
  Reentry(llvm::Function &F, llvm::ArrayRef<llvm::BasicBlock *> Points);

  llvm::ArrayRef<llvm::Instruction *> liveAt(llvm::BasicBlock &Point) {
    return Live[&Point];
  }
  /// Says that \p Original has the value \p Restored at the end of \p Entrance,
  /// a new block that leads to a point.
  void restore(llvm::Instruction &Original, llvm::BasicBlock &Entrance,
               llvm::Value &Restored) {
    Restorations[&Original].emplace_back(&Entrance, &Restored);
  }
  /// Once all edges are in place, makes each use take the value that reaches
  /// it.
  void rewriteUses();

private:
  llvm::DenseMap<llvm::BasicBlock *, llvm::SmallVector<llvm::Instruction *>>
      Live;
  llvm::MapVector<
      llvm::Instruction *,
      llvm::SmallVector<std::pair<llvm::BasicBlock *, llvm::Value *>, 2>>
      Restorations;
};

} // namespace offload::compiler

#endif // OFFLOAD_COMPILER_HOST_SPLIT_REENTRY_H
