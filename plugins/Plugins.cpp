// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The one place that names every backend.

#include "common/PluginInterface.h"

namespace offload {

std::unique_ptr<GenericPluginTy> createAMDGPUPlugin(const Settings &Config);
std::unique_ptr<GenericPluginTy> createCUDAPlugin(const Settings &Config);
std::unique_ptr<GenericPluginTy> createHostPlugin(const Settings &Config);
std::unique_ptr<GenericPluginTy> createLevelZeroPlugin(const Settings &Config);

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
