// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef OFFLOAD_COMPILER_NEUTRAL_ADDRESSSPACES_H
#define OFFLOAD_COMPILER_NEUTRAL_ADDRESSSPACES_H

#include "llvm/IR/Module.h"

namespace offload::compiler {

void moveToGlobalMemory(llvm::GlobalVariable &Old);

/// For targets on which nothing lies in the flat space itself. Moves variables
/// to global or private memory, and casts their addresses.
void placeVariables(llvm::Module &M);

/// Replaces a kernel with one whose pointers are global, and that has further
/// parameters. Structs come by reference, in \p ByValueSpace, and so does
/// each value that \p IsPassedAsIs does not accept.
llvm::Function &
placeParameters(llvm::Function &Kernel, unsigned ByValueSpace,
                llvm::function_ref<bool(const llvm::Type &)> IsPassedAsIs,
                llvm::ArrayRef<llvm::Type *> Further = {});

} // namespace offload::compiler

#endif // OFFLOAD_COMPILER_NEUTRAL_ADDRESSSPACES_H
