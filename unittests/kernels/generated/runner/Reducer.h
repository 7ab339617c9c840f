// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Makes a kernel smaller while something about it stays true.

#ifndef OFFLOAD_UNITTESTS_KERNELS_GENERATED_RUNNER_REDUCER_H
#define OFFLOAD_UNITTESTS_KERNELS_GENERATED_RUNNER_REDUCER_H

#include "kernels/generated/tree/Tree.h"

namespace offload::test::generated {

/// Deletes statements, and replaces them by their bodies. \p StillFails sees
/// only kernels that are valid C, and that the reference accepts.
Kernel reduce(Kernel Large, uint32_t LaneCount,
              const std::function<bool(const Kernel &)> &StillFails);

} // namespace offload::test::generated

#endif // OFFLOAD_UNITTESTS_KERNELS_GENERATED_RUNNER_REDUCER_H
