// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A barrier of the source waits for each work-item to come to any barrier, or
// to end. Devices ask for more: that a warp, or the group, runs one barrier
// together.

#ifndef OFFLOAD_COMPILER_NEUTRAL_BARRIERS_H
#define OFFLOAD_COMPILER_NEUTRAL_BARRIERS_H

#include "neutral/Divergence.h"

namespace offload::compiler {

/// The function's loops must be normalized.
bool hasDivergentBarrier(llvm::Function &Kernel, Together Scope);

/// If it has one, leaves the kernel a single barrier. Each work-item notes
/// where it is to go on, and they meet there. Leaves the loops normalized.
void makeBarriersConvergent(llvm::Function &Kernel, Together Scope);

} // namespace offload::compiler

#endif // OFFLOAD_COMPILER_NEUTRAL_BARRIERS_H
