// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A code object that ROCr has loaded.

#ifndef OFFLOAD_PLUGINS_AMDGPU_AMDGPUPROGRAM_H
#define OFFLOAD_PLUGINS_AMDGPU_AMDGPUPROGRAM_H

#include "amdgpu/System.h"
#include "image/CodeObject.h"

namespace offload::amdgpu {

/// Its kernels are AMDGPUKernelTy. All the arguments outlive it.
Expected<std::unique_ptr<GenericProgramTy>>
loadCodeObject(GPU &Hardware, GenericDeviceTy &Device, const CodeObject &Code);

} // namespace offload::amdgpu

#endif // OFFLOAD_PLUGINS_AMDGPU_AMDGPUPROGRAM_H
