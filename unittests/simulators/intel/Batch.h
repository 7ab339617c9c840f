// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Goes through a batch of GPU commands, and makes only the writes by which the
// driver learns that work has ended.

#ifndef OFFLOAD_UNITTESTS_SIMULATORS_INTEL_BATCH_H
#define OFFLOAD_UNITTESTS_SIMULATORS_INTEL_BATCH_H

#include "Memory.h"

namespace fake_xe {

/// Both abort on an address that is not mapped, where a GPU would fault.
/// The first gives the number of kernels.
uint64_t runBatch(const PageTable &Pages, uint64_t Address);
void storeOnGpu(const PageTable &Pages, uint64_t Address, uint64_t Value);

} // namespace fake_xe

#endif // OFFLOAD_UNITTESTS_SIMULATORS_INTEL_BATCH_H
