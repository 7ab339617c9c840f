// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The lowering for NVIDIA GPUs.

#ifndef OFFLOAD_COMPILER_TARGETS_PTX_PTX_H
#define OFFLOAD_COMPILER_TARGETS_PTX_PTX_H

#include "llvm/IR/Module.h"
#include "llvm/Support/Error.h"

namespace offload::compiler {

/// The oldest PTX ISA, 63 for 6.3, with \p Architecture and all of
/// <gpuintrin.h>. Fails for an unknown architecture.
llvm::Expected<unsigned> oldestPTXVersion(llvm::StringRef Architecture);

struct PTXOptions {
  std::string Architecture;
  unsigned Version = 0;
  unsigned OptLevel = 2;
  /// The path of CUDA's libdevice, for maths functions; empty if there is none.
  std::string MathsLibrary;
};

/// It spoils the module, which is best left unoptimised.
llvm::Expected<std::string> compileToPTX(llvm::Module &M,
                                         const PTXOptions &Options);

} // namespace offload::compiler

#endif // OFFLOAD_COMPILER_TARGETS_PTX_PTX_H
