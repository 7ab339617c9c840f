// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Gives a program what it needs of the C and C++ libraries, but for maths.

#ifndef OFFLOAD_COMPILER_NEUTRAL_LIBRARY_H
#define OFFLOAD_COMPILER_NEUTRAL_LIBRARY_H

#include "neutral/Operations.h"

namespace offload::compiler {

/// The forms of `new` and `delete` that the source leaves out.
void defineAllocationFunctions(llvm::Module &M);

/// Links device_code/library, with the \p Derived operations.
llvm::Error linkLibrary(llvm::Module &M, llvm::ArrayRef<Op> Derived,
                        bool HasNVIDIAsDriver);

} // namespace offload::compiler

#endif // OFFLOAD_COMPILER_NEUTRAL_LIBRARY_H
