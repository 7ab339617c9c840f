// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The steps of prepareProgram, in their order.

#ifndef OFFLOAD_COMPILER_NEUTRAL_STEPS_H
#define OFFLOAD_COMPILER_NEUTRAL_STEPS_H

#include "base/Backend.h"
#include "neutral/Operations.h"

namespace offload::compiler {

/// Gives atomic operations the scopes that clang has left out.
void restoreScopes(llvm::Module &M);

/// Turns computed gotos into switches, and labels' addresses into numbers.
void lowerComputedGotos(llvm::Function &F);

/// Makes work-items wait while another initialises a static local variable.
llvm::Error guardStaticLocals(llvm::Module &M);

/// Replaces the lists of constructors and destructors, and __cxa_atexit, with
/// ConstructorKernel and DestructorKernel.
void gatherLifetimes(llvm::Module &M);

/// Has each group store the initial values of its variables.
llvm::Error initializeLocalVariables(llvm::Module &M);

/// Lets the integer of a group-local pointer become a plain pointer.
void convertLocalOffsets(llvm::Module &M);

/// A null pointer and a pointer's size then mean the same on every target.
void flattenPointers(llvm::Module &M);

} // namespace offload::compiler

#endif // OFFLOAD_COMPILER_NEUTRAL_STEPS_H
