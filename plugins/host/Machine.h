// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Facts about the CPU that the process runs on.

#ifndef OFFLOAD_PLUGINS_HOST_MACHINE_H
#define OFFLOAD_PLUGINS_HOST_MACHINE_H

#include "common/DeviceInfo.h"
#include "support/Settings.h"

namespace offload::host {

/// \p Threads run its kernels.
DeviceInfoTy describeMachine(unsigned Threads);

/// The widest that this processor and its system have.
HostISA widestISA();

/// What can be allocated without swapping, if the system tells.
std::optional<uint64_t> availableMemory();

} // namespace offload::host

#endif // OFFLOAD_PLUGINS_HOST_MACHINE_H
