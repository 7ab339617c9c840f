// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// How tests watch and steer the simulated AMD GPUs. The library is preloaded,
// so tests find these functions with dlsym.

#ifndef OFFLOAD_UNITTESTS_SIMULATORS_AMDGPU_FAKEKFD_H
#define OFFLOAD_UNITTESTS_SIMULATORS_AMDGPU_FAKEKFD_H

#include <cstddef>
#include <cstdint>

extern "C" {

enum FakeKfdCounter {
  // What the program has asked of ROCr. ROCr's own use of these is left out.
  FakeKfdPackets,
  FakeKfdBarrierPackets,
  /// Packets without the barrier bit.
  FakeKfdUnorderedPackets,
  /// Packets with a fence of less than system scope.
  FakeKfdWeakPackets,
  /// The first kernels of a doorbell that may miss what the host has written.
  FakeKfdBlindKernels,
  FakeKfdSignallingPackets,
  /// Kernels whose arguments are in the GPU's memory.
  FakeKfdArgumentsOnDevice,
  FakeKfdDoorbells,
  FakeKfdCopies,
  FakeKfdSignalsMade,
  FakeKfdAllocationsMade,
  FakeKfdGrants,
  FakeKfdHandlers,
  FakeKfdLocksMade,
  // What the program holds now.
  FakeKfdLiveSignals,
  FakeKfdLiveAllocations,
  /// Those that were not destroyed, running or not.
  FakeKfdLiveRings,
  FakeKfdLiveLocks,
  FakeKfdLiveExecutables,
  /// 1 while ROCr is initialised.
  FakeKfdLiveRuntimes,
  // What has reached the kernel driver, from ROCr too.
  FakeKfdDmaBytes,
  FakeKfdBytesMovedToGpu,
  FakeKfdBytesMovedToHost,
  FakeKfdInterruptEvents,
  FakeKfdRaisedRings,
  FakeKfdLoweredRings,
  FakeKfdStoppedRings,
  FakeKfdNumCounters
};

int64_t fakeKfdCount(FakeKfdCounter Counter);

/// The rules that were broken since the last call. Each has been printed.
size_t fakeKfdTakeViolations();

/// A paused GPU starts no packet and no copy.
void fakeKfdPause(unsigned Gpu, bool Paused);
/// Leaves the GPU this many more bytes to allocate; SIZE_MAX lifts the limit.
void fakeKfdLimitMemory(unsigned Gpu, size_t Bytes);
/// The GPU's next DMA copy moves nothing, and makes its signal negative.
void fakeKfdFailNextCopy(unsigned Gpu);
/// Resets the GPU, as after a hang. False if this ROCr would not hear of it.
bool fakeKfdResetGpu(unsigned Gpu);
/// Calls the program's handler with an hsa_amd_event_t, as ROCr would, and
/// gives its hsa_status_t. It serves events that no kernel driver causes.
int fakeKfdRaiseEvent(const void *Event);
/// Fails one call of a function that Tool.cpp hooks, after letting \p Skipped
/// pass, with HSA_STATUS_ERROR_OUT_OF_RESOURCES. Gives whether the last such
/// order was carried out. Null only cancels that one.
bool fakeKfdFailCall(const char *Function, unsigned Skipped);
}

#endif // OFFLOAD_UNITTESTS_SIMULATORS_AMDGPU_FAKEKFD_H
