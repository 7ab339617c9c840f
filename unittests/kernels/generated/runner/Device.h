// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Runs kernels on the device under test, in child processes.

#ifndef OFFLOAD_UNITTESTS_KERNELS_GENERATED_RUNNER_DEVICE_H
#define OFFLOAD_UNITTESTS_KERNELS_GENERATED_RUNNER_DEVICE_H

#include "kernels/generated/runner/Case.h"

namespace offload::test::generated {

/// Throws if the device is missing.
uint32_t askLaneCount();

/// Gives a verdict to each case that has not failed yet. The host runs it at
/// each level of instructions that the CPU has.
void runOnDevice(std::span<Case> Cases);

} // namespace offload::test::generated

#endif // OFFLOAD_UNITTESTS_KERNELS_GENERATED_RUNNER_DEVICE_H
