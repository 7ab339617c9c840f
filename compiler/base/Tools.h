// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Finds the programs and the maths libraries that compiling needs. Each answer
// is empty if there is none.

#ifndef OFFLOAD_COMPILER_BASE_TOOLS_H
#define OFFLOAD_COMPILER_BASE_TOOLS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

#include <string>

namespace offload::compiler {

/// The first that can be run; a name without a slash is looked for in PATH.
std::string firstProgram(llvm::ArrayRef<std::string> Candidates);

/// The first of \p Paths that exists, from the folder of a program.
std::string findBeside(llvm::StringRef Program,
                       llvm::ArrayRef<llvm::StringRef> Paths);

std::string findPtxas();
std::string findLibdevice(llvm::StringRef Ptxas);
std::string findOCML(llvm::StringRef Clang);

} // namespace offload::compiler

#endif // OFFLOAD_COMPILER_BASE_TOOLS_H
