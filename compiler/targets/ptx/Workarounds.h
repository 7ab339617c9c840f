// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Keeps programs clear of what LLVM 22's code generator for NVPTX gets wrong.
// The tests in unittests/kernels fail without each of these.

#ifndef OFFLOAD_COMPILER_TARGETS_PTX_WORKAROUNDS_H
#define OFFLOAD_COMPILER_TARGETS_PTX_WORKAROUNDS_H

#include "base/Backend.h"

namespace offload::compiler::ptx {

/// \p Architecture is 90 for sm_90.
llvm::Expected<std::string> emitText(llvm::Module &M, const Backend &Target,
                                     unsigned Architecture);

} // namespace offload::compiler::ptx

#endif // OFFLOAD_COMPILER_TARGETS_PTX_WORKAROUNDS_H
