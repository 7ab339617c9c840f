// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The backend for Intel GPUs, on Level Zero.

#ifndef OFFLOAD_LEVEL_ZERO_ZEPLUGIN_H
#define OFFLOAD_LEVEL_ZERO_ZEPLUGIN_H

#include "common/PluginInterface.h"

namespace offload {

std::unique_ptr<GenericPluginTy> createLevelZeroPlugin(const Settings &Config);

} // namespace offload

#endif // OFFLOAD_LEVEL_ZERO_ZEPLUGIN_H
