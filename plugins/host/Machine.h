// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Facts about the CPU that the process runs on.

#ifndef OFFLOAD_PLUGINS_HOST_MACHINE_H
#define OFFLOAD_PLUGINS_HOST_MACHINE_H

#include "common/DeviceInfo.h"
#include "common/Settings.h"

#include "llvm/BinaryFormat/ELF.h"

namespace offload::host {

#if defined(__x86_64__)
constexpr StringRef Architecture = "x86_64";
constexpr uint16_t ELFMachine = llvm::ELF::EM_X86_64;
#elif defined(__aarch64__)
constexpr StringRef Architecture = "aarch64";
constexpr uint16_t ELFMachine = llvm::ELF::EM_AARCH64;
#else
#error "The host backend does not know this architecture"
#endif

/// \p Threads run its kernels.
DeviceInfoTy describeMachine(unsigned Threads);

/// The widest that this processor and its system have.
HostISA widestISA();

/// What can be allocated without swapping, if the system tells.
std::optional<uint64_t> availableMemory();

} // namespace offload::host

#endif // OFFLOAD_PLUGINS_HOST_MACHINE_H
