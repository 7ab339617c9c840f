// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// For targets whose atomic operations we lower ourselves.

#ifndef OFFLOAD_COMPILER_NEUTRAL_ATOMICS_H
#define OFFLOAD_COMPILER_NEUTRAL_ATOMICS_H

#include "base/IR.h"

namespace offload::compiler {

llvm::Use &addressOf(llvm::Instruction &Atomic);
/// For a cmpxchg, the stronger of its two.
llvm::AtomicOrdering orderingOf(const llvm::Instruction &Atomic);

using IsPrivateFn =
    llvm::function_ref<llvm::Value *(llvm::IRBuilderBase &, llvm::Value *)>;

/// Leaves no atomic operation on a work-item's own memory, where GPUs have
/// none.
void spareOwnMemory(llvm::Function &F, IsPrivateFn IsPrivate);

/// Also, leaves only operations on integers of 32 and 64 bits, and of the
/// updates only those that \p IsNative accepts, whatever their type.
void simplifyAtomics(
    llvm::Function &F,
    llvm::function_ref<bool(const llvm::AtomicRMWInst &)> IsNative);

/// Has a loop of cmpxchg do the update.
void expandUpdate(llvm::AtomicRMWInst &Update);

/// For memory that nobody else uses meanwhile.
void makePlain(llvm::Instruction &Atomic);

} // namespace offload::compiler

#endif // OFFLOAD_COMPILER_NEUTRAL_ATOMICS_H
