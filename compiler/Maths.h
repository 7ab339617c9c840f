// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Hands the maths that a GPU has no instruction for to its vendor's library.

#ifndef OFFLOAD_COMPILER_MATHS_H
#define OFFLOAD_COMPILER_MATHS_H

#include "Backend.h"

#include "llvm/ADT/STLFunctionalExtras.h"

namespace offload::compiler {

/// The library's name for the function whose double-precision name is \p Name.
/// Empty if the code generator does that function itself.
using MathsNameFn =
    llvm::function_ref<std::string(llvm::StringRef Name, bool IsFloat)>;

/// Turns maths intrinsics and instructions into calls of the library.
void lowerMaths(llvm::Module &M, const Backend &Target, MathsNameFn NameOf);

/// Links in what \p M needs of the bitcode at \p Path.
llvm::Error linkLibrary(llvm::Module &M, llvm::StringRef Path);

} // namespace offload::compiler

#endif // OFFLOAD_COMPILER_MATHS_H
