// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Mends PTX where the fault arises only in LLVM's code generator.

#ifndef OFFLOAD_COMPILER_TARGETS_PTX_TEXT_H
#define OFFLOAD_COMPILER_TARGETS_PTX_TEXT_H

#include "llvm/ADT/StringRef.h"

#include <string>

namespace offload::compiler::ptx {

std::string mendText(llvm::StringRef Text);

} // namespace offload::compiler::ptx

#endif // OFFLOAD_COMPILER_TARGETS_PTX_TEXT_H
