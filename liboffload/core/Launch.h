// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Checks a launch against its kernel and device, and submits it.

#ifndef OFFLOAD_CORE_LAUNCH_H
#define OFFLOAD_CORE_LAUNCH_H

#include "core/Program.h"

namespace offload {

/// Fails unless \p Kernel is a kernel, and of \p Dev.
Error checkIsKernelOf(const Symbol &Kernel, const Device &Dev);

struct LaunchRequest {
  const ol_kernel_launch_size_args_t &Shape;
  bool Cooperative;
  size_t NumArgs;
  void *const *Args;
  const size_t *ArgSizes;
};

struct UnpackedArguments {
  llvm::SmallVector<void *, 32> Pointers;
  llvm::SmallVector<size_t, 32> Sizes;
};

/// Replaces the request's packed block with the arguments in it, which it lists
/// in \p Storage.
Error unpackArguments(const Symbol &Kernel, LaunchRequest &Request,
                      UnpackedArguments &Storage);

/// Blocks if \p Line is null.
Error launchKernel(Queue *Line, Symbol &Kernel, const LaunchRequest &Request);

/// A checked launch with its own copy of the arguments.
class StoredLaunch {
public:
  StoredLaunch(Symbol &Kernel, const LaunchTy &Launch);

  Symbol &kernel() const { return Kernel.Target; }
  /// Calls \p Use with the launch, which lasts for the call.
  Error use(llvm::function_ref<Error(const LaunchTy &)> Use) const;
  /// The same launch with other arguments.
  Expected<Operation> with(size_t NumArgs, void *const *Args,
                           const size_t *ArgSizes) const;

private:
  SymbolUse Kernel;
  LaunchTy Shape;
  llvm::SmallVector<size_t, 6> Sizes;
  llvm::SmallVector<bool, 8> HasValue;
  llvm::SmallVector<char, 48> Values;
};

/// A launch as an Operation.
Expected<Operation> describeLaunch(Symbol &Kernel,
                                   const LaunchRequest &Request);

Expected<uint32_t> suggestGroupSize(Symbol &Kernel, size_t DynamicMemory);
Expected<uint32_t> maxCooperativeGroups(Symbol &Kernel, ol_dimensions_t Group,
                                        size_t DynamicMemory);

} // namespace offload

#endif // OFFLOAD_CORE_LAUNCH_H
