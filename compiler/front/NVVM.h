// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef OFFLOAD_COMPILER_FRONT_NVVM_H
#define OFFLOAD_COMPILER_FRONT_NVVM_H

#include "llvm/IR/Module.h"
#include "llvm/Support/Error.h"

namespace offload::compiler {

/// For targets other than NVIDIA's. Spells the NVVM intrinsics that have a
/// meaning everywhere with the neutral operations, and leaves the rest.
llvm::Error translateNVVM(llvm::Module &M);

} // namespace offload::compiler

#endif // OFFLOAD_COMPILER_FRONT_NVVM_H
