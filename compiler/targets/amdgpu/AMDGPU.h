// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The lowering for AMD GPUs.

#ifndef OFFLOAD_COMPILER_TARGETS_AMDGPU_AMDGPU_H
#define OFFLOAD_COMPILER_TARGETS_AMDGPU_AMDGPU_H

#include "targets/amdgpu/TargetId.h"

#include "llvm/Support/Error.h"

#include <string>

namespace llvm {
class Module;
} // namespace llvm

namespace offload::compiler {

constexpr llvm::StringRef AMDGPUTriple = "amdgcn-amd-amdhsa";

/// The first step of compileForAMDGPU, which leaves amdgcn bitcode.
llvm::Error convertToAMDGCN(llvm::Module &M, llvm::StringRef TargetId);

struct AMDGPUOptions {
  std::string TargetId;
  unsigned OptLevel = 2;
  /// The path of ROCm's ocml.bc, for maths functions; empty if there is none.
  std::string MathsLibrary;
};

/// Gives an object file, which is a code object once it is linked as a shared
/// object. It spoils the module, which is in the neutral form or for amdgcn,
/// and best left unoptimised.
llvm::Expected<std::string> compileForAMDGPU(llvm::Module &M,
                                             const AMDGPUOptions &Options);

} // namespace offload::compiler

#endif // OFFLOAD_COMPILER_TARGETS_AMDGPU_AMDGPU_H
