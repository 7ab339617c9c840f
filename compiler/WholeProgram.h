// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What every target does to make a program of a lone module.

#ifndef OFFLOAD_COMPILER_WHOLEPROGRAM_H
#define OFFLOAD_COMPILER_WHOLEPROGRAM_H

#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/Error.h"

namespace offload::compiler {

bool isKernel(const llvm::Function &F);

/// Quoted and demangled, for a message.
std::string describe(const llvm::GlobalValue &Symbol);

/// The direct calls of a function, which may be null.
llvm::SmallVector<llvm::CallInst *> callsOf(llvm::Function *F);

/// Moves a kernel's name, metadata and body to a new function, whose generic
/// pointers are global and that has further parameters. The attributes and the
/// uses stay with \p Old.
llvm::Function &moveToGlobalPointers(llvm::Function &Old, unsigned Generic,
                                     unsigned Global,
                                     llvm::ArrayRef<llvm::Type *> Further,
                                     unsigned CodeSpace);

/// Replaces a kernel with such a function.
llvm::Function &withGlobalPointers(llvm::Function &Old, unsigned Generic,
                                   unsigned Global,
                                   llvm::ArrayRef<llvm::Type *> Further);

/// Leaves only kernels and variables visible from outside.
void hideFunctions(llvm::Module &M);

/// Devices have no C++ library. Has a global destructor destroy the objects
/// that are registered with __cxa_atexit, and makes pure virtual calls and an
/// undefined operator delete trap.
void supplyCxxRuntime(llvm::Module &M);

/// Whether \p Name is of a function in <math.h>, for float or double.
bool isMathsFunction(llvm::StringRef Name);

/// Fails, naming it, on a used symbol that is neither defined nor provided.
llvm::Error checkDefinitions(
    const llvm::Module &M,
    llvm::function_ref<bool(const llvm::GlobalValue &)> IsProvided);

} // namespace offload::compiler

#endif // OFFLOAD_COMPILER_WHOLEPROGRAM_H
