// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Turns the bitcode of a kernel source into SPIR-V for Level Zero.

#ifndef OFFLOAD_COMPILER_SPIRV_H
#define OFFLOAD_COMPILER_SPIRV_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <string>

namespace llvm {
class Module;
} // namespace llvm

namespace offload::compiler {

/// What clang compiles for. With plain spirv64, a pointer without an address
/// space would be private instead of generic.
constexpr llvm::StringRef SPIRVSourceTriple = "spirv64-intel";
constexpr llvm::StringRef SPIRVTriple = "spirv64-unknown-unknown";

/// It spoils the module, which must be unoptimised.
llvm::Expected<std::string> compileToSPIRV(llvm::Module &M);

} // namespace offload::compiler

#endif // OFFLOAD_COMPILER_SPIRV_H
