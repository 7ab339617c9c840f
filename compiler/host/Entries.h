// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The exported functions that run a batch of a kernel's groups.

#ifndef OFFLOAD_COMPILER_HOST_ENTRIES_H
#define OFFLOAD_COMPILER_HOST_ENTRIES_H

#include "host/split/SplitKernel.h"

namespace offload::compiler {

/// The processors that one of a kernel's entries is for.
struct HostVariant {
  /// Follows the name of the entry for every processor.
  llvm::StringRef Suffix;
  /// Empty for that of the module.
  llvm::StringRef Processor;
  /// If not, a Region's wide code would run out of registers.
  bool HasWideVectors;
};

/// Adds one that calls the body for each work-item, and gives it.
llvm::Function &addEntryOfBody(const HostKernel &Kernel,
                               const llvm::Twine &Name);

/// \p ForPartialWarps is an entry for the groups that the plan excludes.
void addEntryOfRegions(const HostKernel &Kernel, const SplitKernel &Split,
                       const HostVariant &Variant,
                       llvm::Function *ForPartialWarps);

} // namespace offload::compiler

#endif // OFFLOAD_COMPILER_HOST_ENTRIES_H
