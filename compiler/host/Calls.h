// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Finding and inlining calls, mostly those of the runtime.

#ifndef OFFLOAD_COMPILER_HOST_CALLS_H
#define OFFLOAD_COMPILER_HOST_CALLS_H

#include "llvm/IR/Instructions.h"
#include "llvm/Support/Error.h"

namespace offload::compiler {

bool isCallOf(const llvm::Instruction &I, llvm::StringRef Name);
llvm::SmallVector<llvm::CallInst *> callsIn(llvm::Function &F,
                                            llvm::StringRef Name);

llvm::Error inlineCall(llvm::CallInst &Call);
/// Inlines each call of that function of the runtime.
void inlineCallsIn(llvm::Function &F, llvm::StringRef Name);
void replaceByInlined(llvm::CallInst &Old, llvm::Function &Callee,
                      llvm::ArrayRef<llvm::Value *> Args);

} // namespace offload::compiler

#endif // OFFLOAD_COMPILER_HOST_CALLS_H
