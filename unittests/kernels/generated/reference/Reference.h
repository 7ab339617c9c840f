// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What a kernel must leave in memory, worked out from its tree alone.

#ifndef OFFLOAD_UNITTESTS_KERNELS_GENERATED_REFERENCE_REFERENCE_H
#define OFFLOAD_UNITTESTS_KERNELS_GENERATED_REFERENCE_REFERENCE_H

#include "kernels/generated/reference/Numbers.h"

namespace offload::test::generated {

/// The bytes of each of a kernel's observed variables.
using Outcome = std::vector<std::vector<uint8_t>>;

/// The order of the groups, and of the work-items within a step.
enum class Order { Forwards, Backwards };

/// Throws InvalidKernel if the kernel breaks a rule or does not end soon.
Outcome runReference(const Kernel &Run, uint32_t LaneCount,
                     Order Direction = Order::Forwards);

} // namespace offload::test::generated

#endif // OFFLOAD_UNITTESTS_KERNELS_GENERATED_REFERENCE_REFERENCE_H
