// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The one place that names every backend.

#include "common/PluginInterface.h"
#include "host/HostPlugin.h"

#ifdef OFFLOAD_HAS_AMDGPU
#include "amdgpu/AMDGPUPlugin.h"
#endif
#ifdef OFFLOAD_HAS_CUDA
#include "cuda/CUDAPlugin.h"
#endif
#ifdef OFFLOAD_HAS_LEVEL_ZERO
#include "level_zero/ZePlugin.h"
#endif

namespace offload {

std::vector<std::unique_ptr<GenericPluginTy>>
createPlugins(const Settings &Config) {
  std::vector<std::unique_ptr<GenericPluginTy>> Plugins;
#ifdef OFFLOAD_HAS_CUDA
  Plugins.push_back(createCUDAPlugin(Config));
#endif
#ifdef OFFLOAD_HAS_AMDGPU
  Plugins.push_back(createAMDGPUPlugin(Config));
#endif
#ifdef OFFLOAD_HAS_LEVEL_ZERO
  Plugins.push_back(createLevelZeroPlugin(Config));
#endif
  Plugins.push_back(createHostPlugin(Config));
  return Plugins;
}

} // namespace offload
