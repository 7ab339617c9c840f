// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The lowering for Level Zero.

#ifndef OFFLOAD_COMPILER_TARGETS_SPIRV_SPIRV_H
#define OFFLOAD_COMPILER_TARGETS_SPIRV_SPIRV_H

#include "llvm/IR/Module.h"
#include "llvm/Support/Error.h"

namespace offload::compiler {

constexpr llvm::StringRef SPIRVTriple = "spirv64-unknown-unknown";

/// It spoils the module, which is best left unoptimised.
llvm::Expected<std::string> compileToSPIRV(llvm::Module &M, unsigned OptLevel);

} // namespace offload::compiler

#endif // OFFLOAD_COMPILER_TARGETS_SPIRV_SPIRV_H
