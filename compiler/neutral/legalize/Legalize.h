// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// For targets whose code we write ourselves, and that are to know few types and
// operations.

#ifndef OFFLOAD_COMPILER_NEUTRAL_LEGALIZE_LEGALIZE_H
#define OFFLOAD_COMPILER_NEUTRAL_LEGALIZE_LEGALIZE_H

#include "base/IR.h"

#include "llvm/IR/IntrinsicInst.h"

namespace offload::compiler {

/// Leaves only scalars: pointers, half, float, double, truth values, and
/// integers of 8, 16, 32 and 64 bits. The one struct left is the result of a
/// cmpxchg, of which only the first part is read.
///
/// The intrinsics left are those of maths, of memory, for counting bits, abs,
/// min and max, and any that it does not know. Calls and parameters must have
/// legal types already, and it fails on those that have not, or on bfloat.
llvm::Error legalize(llvm::Function &F);

bool isLegal(const llvm::Type &T);

/// Into a loop. LLVM's own way drops a move between two address spaces.
void expandMove(llvm::MemMoveInst &Move);

// Its steps.

/// All that it knows, or those of them that \p IsWanted accepts.
void expandIntrinsics(
    llvm::Function &F,
    llvm::function_ref<bool(const llvm::Instruction &)> IsWanted = nullptr);
void splitComposites(llvm::Function &F);
/// Divisions and conversions of integers of more than 64 bits.
void expandWideArithmetic(llvm::Function &F);
void splitIntegers(llvm::Function &F);

} // namespace offload::compiler

#endif // OFFLOAD_COMPILER_NEUTRAL_LEGALIZE_LEGALIZE_H
