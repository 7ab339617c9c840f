// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Finds by votes which lanes would run a block together if the warp ran in
// step. Each lane makes its votes in the order of the blocks.

#ifndef OFFLOAD_COMPILER_TARGETS_PTX_VOTES_H
#define OFFLOAD_COMPILER_TARGETS_PTX_VOTES_H

#include "base/IR.h"

namespace offload::compiler::ptx {

/// Answers the function's questions for its active lanes, passes the answer on
/// to \p Callees, and confines lane operations to those lanes. No lane may wait
/// for one in other code. \p Entering names those that start it together.
void insertVotes(llvm::Function &F, llvm::Value *Entering,
                 const FunctionSet &Callees);

/// Whether it asks for the lanes that run together, and uses the answer.
bool asksForLanes(const llvm::Instruction &I);

} // namespace offload::compiler::ptx

#endif // OFFLOAD_COMPILER_TARGETS_PTX_VOTES_H
