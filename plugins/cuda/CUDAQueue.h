// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Streams and events.

#ifndef OFFLOAD_PLUGINS_CUDA_CUDAQUEUE_H
#define OFFLOAD_PLUGINS_CUDA_CUDAQUEUE_H

#include "cuda/CUDADevice.h"

namespace offload {

Expected<std::unique_ptr<GenericQueueTy>>
createCUDAQueue(CUDADeviceTy &Device, const QueueOptionsTy &Options);
Expected<std::unique_ptr<GenericMarkerTy>>
createCUDAMarker(CUDADeviceTy &Device, bool Timed);

} // namespace offload

#endif // OFFLOAD_PLUGINS_CUDA_CUDAQUEUE_H
