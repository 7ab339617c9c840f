// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Checks a shared object, and reads its kernels, without loading it.

#ifndef OFFLOAD_IMAGE_HOSTIMAGE_H
#define OFFLOAD_IMAGE_HOSTIMAGE_H

#include "image/ELFImage.h"
#include "image/HostImageABI.h"

namespace offload {

/// Points into the bytes that it was read from.
struct HostImage : Image {
#if defined(__x86_64__)
  static constexpr StringRef Architecture = "x86_64";
  static constexpr uint16_t ELFMachine = llvm::ELF::EM_X86_64;
#elif defined(__aarch64__)
  static constexpr StringRef Architecture = "aarch64";
  static constexpr uint16_t ELFMachine = llvm::ELF::EM_AARCH64;
#else
#error "The host backend does not know this architecture"
#endif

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

  static bool recognizes(StringRef Bytes) {
    return ELFImage::machineOf(Bytes) == ELFMachine;
  }
  /// Both take untrusted, 8-byte aligned bytes, and fail with INVALID_BINARY.
  static Expected<HostImage> read(StringRef Bytes, const ImageTarget & = {});
  static Expected<std::vector<HostImage>> readAll(StringRef Bytes) {
    return asList(read(Bytes));
  }

  /// Whether our compiler made it. If not, each function is a plain kernel.
  bool HasDescriptor = false;
  NameMap<Kernel> KernelsByName;
  NameMap<ImageVariable> VariablesByName;
  /// Those that are not ordinary.
  std::vector<Kernel> LifeKernels;
};

} // namespace offload

#endif // OFFLOAD_IMAGE_HOSTIMAGE_H
