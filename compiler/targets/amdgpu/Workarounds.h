// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Keeps programs clear of what LLVM 22's code generator for AMDGPU gets wrong.
// The tests in unittests/kernels fail without each of these.

#ifndef OFFLOAD_COMPILER_TARGETS_AMDGPU_WORKAROUNDS_H
#define OFFLOAD_COMPILER_TARGETS_AMDGPU_WORKAROUNDS_H

#include "base/Backend.h"

namespace offload::compiler::amdgpu {

/// Without optimisation, the code generator loses spilled registers and cannot
/// divide some narrow types.
constexpr unsigned LowestSoundOptLevel = 1;

llvm::Expected<std::string> emitObject(llvm::Module &M, const Backend &Target,
                                       unsigned Lanes);

} // namespace offload::compiler::amdgpu

#endif // OFFLOAD_COMPILER_TARGETS_AMDGPU_WORKAROUNDS_H
