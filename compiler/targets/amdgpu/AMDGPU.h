// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The lowering for AMD GPUs.

#ifndef OFFLOAD_COMPILER_TARGETS_AMDGPU_AMDGPU_H
#define OFFLOAD_COMPILER_TARGETS_AMDGPU_AMDGPU_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <string>

namespace llvm {
class Module;
} // namespace llvm

namespace offload::compiler {

constexpr llvm::StringRef AMDGPUTriple = "amdgcn-amd-amdhsa";

/// Whether \p TargetId, as in gfx90a or gfx90a:xnack-, names a processor and
/// only features that it has.
bool isAMDGPUTarget(llvm::StringRef TargetId);

/// The oldest version that the target can have, so that old runtimes load it.
unsigned codeObjectVersion(llvm::StringRef TargetId);

unsigned waveSizeOf(llvm::StringRef TargetId);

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
