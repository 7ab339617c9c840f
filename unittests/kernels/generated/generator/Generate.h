// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Makes a kernel that has exactly one right result for each size of warp.

#ifndef OFFLOAD_UNITTESTS_KERNELS_GENERATED_GENERATOR_GENERATE_H
#define OFFLOAD_UNITTESTS_KERNELS_GENERATED_GENERATOR_GENERATE_H

#include "kernels/generated/generator/Features.h"
#include "kernels/generated/tree/Tree.h"

namespace offload::test::generated {

/// \p Used, if given, gains the features that the kernel has.
Kernel generateKernel(uint64_t Seed, const Features &Without = {},
                      Features *Used = nullptr);

} // namespace offload::test::generated

#endif // OFFLOAD_UNITTESTS_KERNELS_GENERATED_GENERATOR_GENERATE_H
