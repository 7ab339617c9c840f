// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The names by which the plugin knows what offload-compile adds to SPIR-V.
// Stored images depend on them.

#ifndef OFFLOAD_IMAGE_SPIRVKERNELABI_H
#define OFFLOAD_IMAGE_SPIRVKERNELABI_H

#include "llvm/ADT/StringRef.h"

namespace offload::spirv {

// Parameters that may follow a kernel's own, in this order.
/// Group-local memory, of the launch's dynamic size.
constexpr llvm::StringRef DynamicMemoryParam = "__offload_dynamic_memory";
/// A 32-bit word in host memory, which a trap sets. SPIR-V has no trap.
constexpr llvm::StringRef TrapParam = "__offload_trap";

// Kernels that run on one work-item, after loading and before unloading.
constexpr llvm::StringRef ConstructorKernel = "__offload_construct";
constexpr llvm::StringRef DestructorKernel = "__offload_destruct";

/// The sub-group size of the kernels that use lane operations. Every Intel GPU
/// has it.
constexpr unsigned NumLanes = 32;

} // namespace offload::spirv

#endif // OFFLOAD_IMAGE_SPIRVKERNELABI_H
