// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Brings some kinds of instructions into one kernel's own body, and leaves all
// other kernels as they are.

#ifndef OFFLOAD_COMPILER_NEUTRAL_FLATTENING_H
#define OFFLOAD_COMPILER_NEUTRAL_FLATTENING_H

#include "base/IR.h"

namespace offload::compiler {

/// Whether the function, or one that it may call, has such an instruction.
bool mayRun(llvm::Function &F, InstructionTest IsWanted);

/// Inlines each call that may lead to such an instruction, also through a
/// pointer. A recursive function is copied for this kernel instead, and treated
/// alike. Gives the kernel and then the copies.
FunctionSet flatten(llvm::Function &Kernel, InstructionTest IsWanted);

} // namespace offload::compiler

#endif // OFFLOAD_COMPILER_NEUTRAL_FLATTENING_H
