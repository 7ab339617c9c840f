// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The checks that make a launch, against its kernel and device.

#ifndef OFFLOAD_COMMAND_LAUNCH_H
#define OFFLOAD_COMMAND_LAUNCH_H

#include "command/Command.h"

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

Error checkLaunch(Symbol &Kernel, const LaunchRequest &Request);
/// For a request that has passed.
OFFLOAD_HOT inline Launch launchOf(Symbol &Kernel,
                                   const LaunchRequest &Request) {
  const ol_kernel_launch_size_args_t &Shape = Request.Shape;
  return {&Kernel,
          {Kernel.Kernel.get(), Shape.NumGroups, Shape.GroupSize,
           uint32_t(Shape.DynSharedMemory), Request.Cooperative,
           Request.NumArgs, Request.Args, Request.ArgSizes}};
}

/// Visits each word of the arguments that may be an address. It is sure to be
/// one unless it lies within a struct, or the image says that it is a number.
void forEachAddress(const Launch &Work,
                    llvm::function_ref<void(const char *, bool IsSure)> Visit);
/// Whether a word that is not sure to be an address looks like one.
bool isLikelyAddress(const char *Word);
/// Whether the kernel may write to the caller's own memory, by its arguments.
bool mayWritePageable(const Launch &Work, Locator &Memory);

Expected<uint32_t> suggestGroupSize(Symbol &Kernel, size_t DynamicMemory);
Expected<uint32_t> maxCooperativeGroups(Symbol &Kernel, ol_dimensions_t Group,
                                        size_t DynamicMemory);

} // namespace offload

#endif // OFFLOAD_COMMAND_LAUNCH_H
