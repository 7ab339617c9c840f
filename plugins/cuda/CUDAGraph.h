// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// CUDA graphs.

#ifndef OFFLOAD_CUDA_CUDAGRAPH_H
#define OFFLOAD_CUDA_CUDAGRAPH_H

#include "cuda/CUDADevice.h"

namespace offload {

Expected<std::unique_ptr<GenericGraphTy>> createCUDAGraph(CUDADeviceTy &Device);

} // namespace offload

#endif // OFFLOAD_CUDA_CUDAGRAPH_H
