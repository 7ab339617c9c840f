// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The slower path, on which the work-items of a group take turns.

#ifndef OFFLOAD_COMPILER_TARGETS_HOST_TURNS_H
#define OFFLOAD_COMPILER_TARGETS_HOST_TURNS_H

#include "targets/host/Kernels.h"

namespace offload::compiler::host {

/// Adds a function that takes a Batch and runs the kernel so.
llvm::Function &addEntryInTurns(Kernel &Run);

/// Gives the runtime's operations to the functions of the source that are left.
llvm::Error lowerForTurns(llvm::Module &M,
                          llvm::ArrayRef<llvm::Function *> Functions);

} // namespace offload::compiler::host

#endif // OFFLOAD_COMPILER_TARGETS_HOST_TURNS_H
