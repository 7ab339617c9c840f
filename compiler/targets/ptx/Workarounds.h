// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Keeps programs clear of what LLVM 22's code generator for NVPTX and ptxas get
// wrong. Tests in unittests/kernels or unittests/tools fail without each.

#ifndef OFFLOAD_COMPILER_TARGETS_PTX_WORKAROUNDS_H
#define OFFLOAD_COMPILER_TARGETS_PTX_WORKAROUNDS_H

#include "base/Backend.h"

namespace offload::compiler::ptx {

bool allocatesAtRunTime(llvm::Function &F);

/// In a function with `alloca`, ptxas stores a parameter whose address is taken
/// through the frame pointer before it sets that. So callees copy their own.
void passStructsByAddress(llvm::Module &M);

/// If a lane exits inside a call, the others may come back apart, while ptxas
/// takes them to be together. For an optimised module.
void exitOnlyFromKernels(llvm::Module &M);

/// \p Architecture is 90 for sm_90.
llvm::Expected<std::string> emitText(llvm::Module &M, const Backend &Target,
                                     unsigned Architecture);

} // namespace offload::compiler::ptx

#endif // OFFLOAD_COMPILER_TARGETS_PTX_WORKAROUNDS_H
