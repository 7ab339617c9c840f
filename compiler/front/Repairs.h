// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Mends what clang 22 gets wrong. The tests fail without each of these.

#ifndef OFFLOAD_COMPILER_FRONT_REPAIRS_H
#define OFFLOAD_COMPILER_FRONT_REPAIRS_H

#include "llvm/IR/Module.h"

namespace offload::compiler {

/// For nvptx64, clang passes the members of a variadic struct one by one, and
/// aligns a wide _BitInt in two ways. So these go by address: the calls pass a
/// copy, and va_arg, with this definition, reads it.
std::string variadicArgumentMacro();
void passVariadicCopies(llvm::Module &M);

/// For an assignment to an element of a vector of bool, clang writes malformed
/// IR, which can only be read as text.
std::string narrowInsertedTruths(llvm::StringRef Text);

} // namespace offload::compiler

#endif // OFFLOAD_COMPILER_FRONT_REPAIRS_H
