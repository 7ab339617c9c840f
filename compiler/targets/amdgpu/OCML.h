// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The maths functions of an AMD GPU, which come from ROCm's library.

#ifndef OFFLOAD_COMPILER_TARGETS_AMDGPU_OCML_H
#define OFFLOAD_COMPILER_TARGETS_AMDGPU_OCML_H

#include "targets/amdgpu/AMDGPU.h"

namespace offload::compiler::amdgpu {

llvm::Error linkOCML(llvm::Module &M, const AMDGPUOptions &Options);

} // namespace offload::compiler::amdgpu

#endif // OFFLOAD_COMPILER_TARGETS_AMDGPU_OCML_H
