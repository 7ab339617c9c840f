// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef OFFLOAD_COMPILER_TARGETS_PTX_ATOMICS_H
#define OFFLOAD_COMPILER_TARGETS_PTX_ATOMICS_H

#include "llvm/IR/Function.h"

namespace offload::compiler::ptx {

/// LLVM 22 drops the order and the scope of most atomic updates, so this writes
/// all atomic operations as PTX. \p Architecture is 90 for sm_90.
void lowerAtomics(llvm::Function &F, unsigned Architecture);

} // namespace offload::compiler::ptx

#endif // OFFLOAD_COMPILER_TARGETS_PTX_ATOMICS_H
