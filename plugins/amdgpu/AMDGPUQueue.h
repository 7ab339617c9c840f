// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A queue. Its copies and fills go to a DMA engine, or to a built-in kernel in
// its ring.

#ifndef OFFLOAD_PLUGINS_AMDGPU_AMDGPUQUEUE_H
#define OFFLOAD_PLUGINS_AMDGPU_AMDGPUQUEUE_H

#include "amdgpu/AMDGPUDevice.h"

namespace offload::amdgpu {

Expected<std::unique_ptr<GenericQueueTy>>
createAMDGPUQueue(AMDGPUDeviceTy &Device, const QueueOptionsTy &Options);

} // namespace offload::amdgpu

#endif // OFFLOAD_PLUGINS_AMDGPU_AMDGPUQUEUE_H
