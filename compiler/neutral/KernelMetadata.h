// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// OpenCL's description of kernels, for sources in C and C++.

#ifndef OFFLOAD_COMPILER_NEUTRAL_KERNELMETADATA_H
#define OFFLOAD_COMPILER_NEUTRAL_KERNELMETADATA_H

#include "llvm/IR/Module.h"
#include "llvm/Support/Error.h"

#include <array>

namespace offload::compiler {

/// Outside OpenCL, clang takes this attribute and drops it. Defined as a macro,
/// it reaches the module.
constexpr llvm::StringRef RequiredGroupMacro =
    "reqd_work_group_size(...)=annotate(\"reqd_work_group_size\",__VA_ARGS__)";

/// Gives each kernel its kernel_arg_* and reqd_work_group_size nodes, and lists
/// them in opencl.kernels. \p Source is the same code, or the same module, with
/// full debug information.
llvm::Error attachKernelMetadata(llvm::Module &M, const llvm::Module &Source);

std::optional<std::array<uint32_t, 3>> requiredGroupOf(const llvm::Function &F);
/// The entries of a kernel_arg_* node as text; none if the kernel lacks it.
std::vector<std::string> paramRecordsOf(const llvm::Function &F,
                                        llvm::StringRef Kind);

/// Restates the metadata in what PTX and host images keep: an attribute, and
/// the variable of image/ParamRecords.h.
void carryMetadataIntoNVPTX(llvm::Module &M);

} // namespace offload::compiler

#endif // OFFLOAD_COMPILER_NEUTRAL_KERNELMETADATA_H
