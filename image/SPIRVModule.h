// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What a SPIR-V module says of its kernels and variables. It needs no driver.

#ifndef OFFLOAD_IMAGE_SPIRVMODULE_H
#define OFFLOAD_IMAGE_SPIRVMODULE_H

#include "image/Image.h"
#include "image/SPIRVTypes.h"

namespace offload::spirv {

/// Points into the bytes that it was read from.
struct Module {
  struct Kernel {
    /// Without the parameters of SPIRVKernelABI.h.
    KernelInfoTy Info;
    bool TakesDynamicMemory = false;
    bool TakesTrapWord = false;
  };

  /// A defined variable in global or constant memory.
  struct Variable {
    /// Empty unless it is exported.
    StringRef Name;
    uint32_t Id = 0;
    uint64_t Size = 0;
    uint32_t Initializer = 0;
  };

  static bool recognizes(StringRef Bytes);
  /// Takes untrusted, 4-byte aligned bytes. It checks their outline and what it
  /// reads, and leaves the code to the driver.
  static Expected<Module> read(StringRef Bytes);

  NameMap<Kernel> Kernels;
  std::vector<Variable> Variables;
  TypeTable Types;
};

} // namespace offload::spirv

#endif // OFFLOAD_IMAGE_SPIRVMODULE_H
