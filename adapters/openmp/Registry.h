// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The process's binaries, and the devices that they have code for.

#ifndef OFFLOAD_ADAPTERS_OPENMP_REGISTRY_H
#define OFFLOAD_ADAPTERS_OPENMP_REGISTRY_H

#include "Device.h"

namespace offload::openmp {

void registerBinary(const BinaryDescriptor &Binary);
void unregisterBinary(const BinaryDescriptor &Binary);

/// Also the number of the host.
int numDevices();

/// What a device number stands for: a device that is ready for use, the host,
/// or nothing.
struct Choice {
  Device *Target = nullptr;
  bool IsHost = false;

  explicit operator bool() const { return Target || IsHost; }
};

/// For a routine, to which -1 is the host. Ends the program where OpenMP says
/// that a bad number does.
Choice chooseDevice(int64_t Number, const SourceLocation *Where = nullptr);

/// For a directive, to which -1 is the default device. Gives null for the host.
Device *deviceOfDirective(int64_t Number, const SourceLocation *Where);

} // namespace offload::openmp

#endif // OFFLOAD_ADAPTERS_OPENMP_REGISTRY_H
