// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The requests of the xe kernel driver that Intel's user-mode driver makes.

#ifndef OFFLOAD_UNITTESTS_SIMULATORS_INTEL_DRIVER_H
#define OFFLOAD_UNITTESTS_SIMULATORS_INTEL_DRIVER_H

namespace fake_xe {

constexpr unsigned NumGpus = 2;

/// Gives 0 or an errno value.
int control(unsigned Gpu, unsigned long Request, void *Args);

} // namespace fake_xe

#endif // OFFLOAD_UNITTESTS_SIMULATORS_INTEL_DRIVER_H
