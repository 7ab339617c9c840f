// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// How tests watch and steer the stand-in below Intel's driver. The library is
// preloaded, so tests find these functions with dlsym.

#ifndef OFFLOAD_UNITTESTS_SIMULATORS_INTEL_FAKEXE_H
#define OFFLOAD_UNITTESTS_SIMULATORS_INTEL_FAKEXE_H

#include <cstdint>

extern "C" {

/// The batches that the driver has handed to the kernel driver.
uint64_t fakeXeSubmissions();
/// The kernels that the GPUs have come to, the driver's own among them.
uint64_t fakeXeKernels();
/// Paused GPUs keep their batches. Resuming ends those before it returns.
void fakeXePause(bool Paused);
/// Whether the GPU's page tables lead to this memory of the program's.
bool fakeXeReaches(unsigned Gpu, const void *Address);
}

#endif // OFFLOAD_UNITTESTS_SIMULATORS_INTEL_FAKEXE_H
