// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// From sm_70 on, lanes that have parted need not meet again, and `activemask`
// tells only which happen to be together.

#ifndef OFFLOAD_COMPILER_TARGETS_PTX_LANEMASKS_H
#define OFFLOAD_COMPILER_TARGETS_PTX_LANEMASKS_H

#include "llvm/IR/Module.h"

namespace offload::compiler::ptx {

/// Gives kernels that ask for their active lanes the answer of a warp that runs
/// in step, unless their lanes may wait for each other in recursion or in
/// assembly. Only kernels may exit.
void trackLaneMasks(llvm::Module &M, bool IsOptimized);

} // namespace offload::compiler::ptx

#endif // OFFLOAD_COMPILER_TARGETS_PTX_LANEMASKS_H
