// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Compiles bitcode of any origin: optimised or not, and for whatever GPU.

#ifndef OFFLOAD_COMPILER_MODULE_RETARGET_H
#define OFFLOAD_COMPILER_MODULE_RETARGET_H

#include "llvm/IR/Module.h"
#include "llvm/Support/Error.h"

namespace offload::compiler {

/// Gives PTX or an object file. The names are those of image/CompilerABI.h.
llvm::Expected<std::string> compileBitcode(llvm::Module &M,
                                           llvm::StringRef Product,
                                           llvm::StringRef Processor,
                                           const std::string &MathsLibrary);

} // namespace offload::compiler

#endif // OFFLOAD_COMPILER_MODULE_RETARGET_H
