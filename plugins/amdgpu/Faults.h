// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// ROCr's reports of faults. Its callbacks cannot be withdrawn, and it may
// outlive our use of it, so this is state of the process.

#ifndef OFFLOAD_PLUGINS_AMDGPU_FAULTS_H
#define OFFLOAD_PLUGINS_AMDGPU_FAULTS_H

#include "amdgpu/Agent.h"

namespace offload::amdgpu {

/// Whether a memory fault or a reset has ended the process's use of ROCr.
inline constinit std::atomic<bool> IsROCrLost = false;
/// A failure before the last shutdown has left a DMA engine with a copy that
/// will never start.
inline constinit std::atomic<bool> HasStuckEngine = false;

/// Between these two, faults fail those GPUs.
Error startReportingFaults(Topology &Agents);
void stopReportingFaults();
/// For hsa_queue_create. \p GPU is its native handle.
void onRingError(hsa_status_t Status, hsa_queue_t *Source, void *GPU);

} // namespace offload::amdgpu

#endif // OFFLOAD_PLUGINS_AMDGPU_FAULTS_H
