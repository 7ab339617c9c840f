// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The stages of compileToSPIRV, in their order.

#ifndef OFFLOAD_COMPILER_TARGETS_SPIRV_STAGES_H
#define OFFLOAD_COMPILER_TARGETS_SPIRV_STAGES_H

#include "neutral/Program.h"

namespace offload::compiler::spirv {

/// Gives kernels the parameters of KernelABI.h, and has their traps and exits
/// return.
void finishKernels(llvm::Module &M);

/// For legal kernels, whose offsets are in bytes and whose constants are plain.
llvm::Expected<std::string> writeModule(llvm::Module &M);

/// Whether SPIR-V has an instruction for it.
bool isNative(const llvm::AtomicRMWInst &Update);

} // namespace offload::compiler::spirv

#endif // OFFLOAD_COMPILER_TARGETS_SPIRV_STAGES_H
