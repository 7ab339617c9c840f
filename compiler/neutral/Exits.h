// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef OFFLOAD_COMPILER_NEUTRAL_EXITS_H
#define OFFLOAD_COMPILER_NEUTRAL_EXITS_H

#include "llvm/IR/Module.h"

namespace offload::compiler {

/// For a kernel, or a function that stands for one.
void returnAtExits(llvm::Function &F);

/// For targets on which one work-item cannot end by itself: it returns from
/// each function that it is in.
void lowerExitsToReturns(llvm::Module &M);

} // namespace offload::compiler

#endif // OFFLOAD_COMPILER_NEUTRAL_EXITS_H
