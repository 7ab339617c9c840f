// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The backend for NVIDIA GPUs, on the CUDA driver API.

#ifndef OFFLOAD_CUDA_CUDAPLUGIN_H
#define OFFLOAD_CUDA_CUDAPLUGIN_H

#include "common/PluginInterface.h"

namespace offload {

std::unique_ptr<GenericPluginTy> createCUDAPlugin(const Settings &Config);

} // namespace offload

#endif // OFFLOAD_CUDA_CUDAPLUGIN_H
