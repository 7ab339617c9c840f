// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The backend whose device is the CPU.

#ifndef OFFLOAD_PLUGINS_HOST_HOSTPLUGIN_H
#define OFFLOAD_PLUGINS_HOST_HOSTPLUGIN_H

#include "common/PluginInterface.h"

namespace offload {

std::unique_ptr<GenericPluginTy> createHostPlugin(const Settings &Config);

} // namespace offload

#endif // OFFLOAD_PLUGINS_HOST_HOSTPLUGIN_H
