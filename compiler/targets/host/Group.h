// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What the work-items of a group share, in terms of host_runtime::Group.

#ifndef OFFLOAD_COMPILER_TARGETS_HOST_GROUP_H
#define OFFLOAD_COMPILER_TARGETS_HOST_GROUP_H

#include "targets/host/Kernels.h"

namespace offload::compiler::host {

/// A group runs on one thread, so its own memory needs no locked instruction.
/// Gives those atomic operations, and such fences, the scope of one thread.
void confineAtomics(llvm::Function &F);

/// Gives each group-local variable a place in the group's memory. Each kernel
/// pays for those that it can reach.
llvm::Error placeGroupVariables(llvm::Module &M, std::vector<Kernel> &Kernels);

bool usesGroupMemory(llvm::Function &F);

enum class PrivateMemory { InFrames, OnStack };

/// Replaces the operations that ask about the group. \p GroupAt gives its
/// address at the start of the function.
void lowerGroupOperations(
    llvm::Function &F, PrivateMemory Where,
    llvm::function_ref<llvm::Value *(llvm::IRBuilder<> &)> GroupAt);

/// What is left to do once the work-items run in their final order.
void finishFunction(llvm::Function &F);

} // namespace offload::compiler::host

#endif // OFFLOAD_COMPILER_TARGETS_HOST_GROUP_H
