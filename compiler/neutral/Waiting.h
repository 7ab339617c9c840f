// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Where a lane may wait for one that runs other code. Lanes that run in step
// cannot do that.

#ifndef OFFLOAD_COMPILER_NEUTRAL_WAITING_H
#define OFFLOAD_COMPILER_NEUTRAL_WAITING_H

#include "base/IR.h"
#include "neutral/Divergence.h"

#include "llvm/Analysis/PostDominators.h"

namespace offload::compiler {

/// Whether it is an atomic or volatile read of what others may write.
bool polls(const llvm::Instruction &I);

/// Such a read on which it may depend when the loop ends. \p AlsoPolls tells
/// the calls that may make one.
const llvm::Instruction *findAwaitedRead(const llvm::Loop &L,
                                         const BlockOrder &Order,
                                         InstructionTest AlsoPolls = nullptr);

/// Gives the ballot, if the optimiser has put in its value behind a test, as in
/// each sum over a whole warp.
const llvm::Value *maskOf(const llvm::Instruction &Operation,
                          const llvm::DominatorTree &Dominators);

/// Whether its mask is from a vote, and no lane has branched off since.
bool namesOnlyPresentLanes(const llvm::Instruction &Operation,
                           const Divergence &Lanes,
                           const llvm::PostDominatorTree &PostDominators);

/// Those whose lanes may meet others of their mask at another call, as from
/// two arms of a branch. The function's loops must be normalized.
llvm::SmallVector<const llvm::Instruction *>
findSplitLaneOperations(llvm::Function &F);

} // namespace offload::compiler

#endif // OFFLOAD_COMPILER_NEUTRAL_WAITING_H
