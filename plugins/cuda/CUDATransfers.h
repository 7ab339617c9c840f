// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Turns copies and fills into what the driver can do, which is the same in a
// stream and in a graph.

#ifndef OFFLOAD_PLUGINS_CUDA_CUDATRANSFERS_H
#define OFFLOAD_PLUGINS_CUDA_CUDATRANSFERS_H

#include "cuda/CUDADevice.h"

namespace offload {

struct FunctionLaunch {
  CUfunction Function;
  const LaunchTy &Launch;
};

/// The elements have 1, 2 or 4 bytes, and are aligned.
struct Memset {
  CUdeviceptr To;
  uint32_t Value;
  unsigned ElementSize;
  size_t Count;
};

/// A copy is one row, or a box that boxOf takes.
using DriverWork = std::variant<FunctionLaunch, Memset, CopyTy>;
using DriverWorkFn = llvm::function_ref<Error(const DriverWork &)>;

Error lower(CUDADeviceTy &Device, const CopyTy &Copy, DriverWorkFn Issue);
Error lower(CUDADeviceTy &Device, const FillTy &Fill, DriverWorkFn Issue);

/// The slices' pitches are multiples of the rows'.
CUDA_MEMCPY3D boxOf(CopyTy Copy);

} // namespace offload

#endif // OFFLOAD_PLUGINS_CUDA_CUDATRANSFERS_H
