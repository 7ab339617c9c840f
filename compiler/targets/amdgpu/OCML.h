// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The maths functions of an AMD GPU, which come from ROCm's library.

#ifndef OFFLOAD_COMPILER_TARGETS_AMDGPU_OCML_H
#define OFFLOAD_COMPILER_TARGETS_AMDGPU_OCML_H

#include "llvm/IR/Module.h"
#include "llvm/Support/Error.h"

namespace offload::compiler::amdgpu {

/// \p Path is that of ocml.bc, or empty if there is none.
llvm::Error linkOCML(llvm::Module &M, llvm::StringRef TargetId,
                     llvm::StringRef Path);

} // namespace offload::compiler::amdgpu

#endif // OFFLOAD_COMPILER_TARGETS_AMDGPU_OCML_H
