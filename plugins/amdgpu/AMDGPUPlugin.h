// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The backend for AMD GPUs, on the HSA runtime of ROCm (ROCr).

#ifndef OFFLOAD_PLUGINS_AMDGPU_AMDGPUPLUGIN_H
#define OFFLOAD_PLUGINS_AMDGPU_AMDGPUPLUGIN_H

#include "common/PluginInterface.h"

namespace offload {

std::unique_ptr<GenericPluginTy> createAMDGPUPlugin(const Settings &Config);

} // namespace offload

#endif // OFFLOAD_PLUGINS_AMDGPU_AMDGPUPLUGIN_H
