// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The usual path, on which neighbouring work-items run in step, as the lanes of
// vectors.

#ifndef OFFLOAD_COMPILER_TARGETS_HOST_WARPS_WARPS_H
#define OFFLOAD_COMPILER_TARGETS_HOST_WARPS_WARPS_H

#include "base/Backend.h"
#include "targets/host/Kernels.h"

namespace offload::compiler::host {

/// One level of instructions that an image has code for.
struct Variant {
  VectorUnit Unit;
  /// Of its entries' names.
  llvm::StringRef Suffix;
  /// Empty for that of the module.
  llvm::StringRef Processor;
};

/// Adds a function that takes a Batch for each variant. Fails with the reason,
/// for the kernel's author, if its work-items have to take turns.
llvm::Expected<llvm::SmallVector<llvm::Function *>>
addEntriesOfWarps(Kernel &Run, llvm::ArrayRef<Variant> Variants,
                  const Backend &Target);

} // namespace offload::compiler::host

#endif // OFFLOAD_COMPILER_TARGETS_HOST_WARPS_WARPS_H
