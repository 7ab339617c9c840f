// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The stage that all targets share. It makes a whole program of a module, in
// which little is left that a target could lack.

#ifndef OFFLOAD_COMPILER_NEUTRAL_PROGRAM_H
#define OFFLOAD_COMPILER_NEUTRAL_PROGRAM_H

#include "base/Backend.h"
#include "neutral/Operations.h"

namespace offload::compiler {

/// Kernels that run on one work-item, after loading and before unloading. They
/// exist only if they have something to do.
constexpr llvm::StringLiteral ConstructorKernel = "__offload_construct",
                              DestructorKernel = "__offload_destruct";

struct TargetFacts {
  unsigned Lanes = 32;
  /// Those that the library is to define in terms of others.
  llvm::SmallVector<Op, 2> Derived;
  /// It provides printf, assert and malloc.
  bool HasNVIDIAsDriver = false;
};

/// Afterwards only kernels and variables are visible from outside, and pointers
/// are flat but for the addresses of variables and kernels' parameters.
llvm::Error prepareProgram(llvm::Module &M, const TargetFacts &Target);

/// For an optimised module. Puts in the sizes of the group that a kernel
/// requires, and drops a constructor or destructor that does nothing.
void specializeKernels(llvm::Module &M, const Backend &Target);

/// Has ConstructorKernel store the addresses that these variables start with,
/// for a target whose images cannot hold them.
void relocateInConstructor(llvm::Module &M,
                           llvm::ArrayRef<llvm::GlobalVariable *> Variables);

/// Inlines every call that leads to one of \p Ends, as far as recursion and
/// pointers to functions allow.
void inlineUpTo(llvm::Module &M, FunctionSet Ends);

/// The functions that call one of these operations themselves.
FunctionSet functionsCalling(llvm::Module &M, llvm::ArrayRef<Op> Operations);

/// Fails on what is still there and that no target has, and on a used symbol
/// that is neither defined nor provided. It is for an optimised module, so that
/// dead code may hold anything.
llvm::Error
checkProgram(llvm::Module &M,
             llvm::function_ref<bool(const llvm::GlobalValue &)> IsProvided);

/// For targets without assembly. An empty statement is dropped, but for the
/// order that it keeps in memory.
llvm::Error removeAssembly(llvm::Module &M);

} // namespace offload::compiler

#endif // OFFLOAD_COMPILER_NEUTRAL_PROGRAM_H
