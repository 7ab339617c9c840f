// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Checks a shared object, and reads its kernels, without loading it.

#ifndef OFFLOAD_PLUGINS_HOST_HOSTIMAGE_H
#define OFFLOAD_PLUGINS_HOST_HOSTIMAGE_H

#include "common/DeviceInfo.h"
#include "common/ELFImage.h"
#include "host/HostImageABI.h"

namespace offload::host {

/// Points into the bytes that it was read from.
struct HostImage {
  struct Kernel {
    StringRef Name;
    /// The function to call.
    StringRef Symbol;
    host_abi::KernelRole Role = host_abi::KernelRole::Ordinary;
    /// Without Params for a plain `void kernel(void **)`.
    KernelInfoTy Info;
    uint32_t ArgumentsSize = 0;
    uint32_t MemoryPerItem = 0;
    bool HasSmallStack = false;
  };

  /// Takes untrusted, 8-byte aligned bytes; fails with INVALID_BINARY.
  static Expected<HostImage> read(StringRef Bytes);

  /// Whether our compiler made it. If not, each function is a plain kernel.
  bool HasDescriptor = false;
  std::vector<Kernel> Kernels;
  std::vector<ELFImage::Symbol> Variables;
};

} // namespace offload::host

#endif // OFFLOAD_PLUGINS_HOST_HOSTIMAGE_H
