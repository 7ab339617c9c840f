// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The driver's functions, and its results as errors.

#ifndef OFFLOAD_CUDA_CUDADRIVER_H
#define OFFLOAD_CUDA_CUDADRIVER_H

#include "support/Error.h"

#include <cuda.h>

// clang-format off
/// cuda.h turns each of these into the name of its current version.
#define OFFLOAD_CUDA_FUNCTIONS(X)                                              \
  X(cuInit) X(cuDriverGetVersion) X(cuGetErrorName) X(cuGetErrorString)        \
  X(cuDeviceGetCount) X(cuDeviceGet) X(cuDeviceGetName) X(cuDeviceGetUuid)     \
  X(cuDeviceTotalMem) X(cuDeviceGetAttribute) X(cuDeviceCanAccessPeer)         \
  X(cuDevicePrimaryCtxRetain) X(cuDevicePrimaryCtxRelease) X(cuCtxGetCurrent)  \
  X(cuCtxSetCurrent) X(cuCtxSetLimit) X(cuCtxEnablePeerAccess) X(cuMemAlloc)   \
  X(cuMemFree) X(cuMemAllocManaged) X(cuMemHostAlloc) X(cuMemFreeHost)         \
  X(cuMemHostRegister) X(cuMemHostUnregister) X(cuMemHostGetDevicePointer)     \
  X(cuPointerGetAttributes) X(cuMemcpyAsync) X(cuMemcpyHtoDAsync)              \
  X(cuMemcpyDtoHAsync) X(cuMemcpyDtoDAsync) X(cuMemsetD8Async)                 \
  X(cuMemsetD16Async) X(cuMemsetD32Async) X(cuStreamCreate) X(cuStreamDestroy) \
  X(cuStreamQuery) X(cuStreamSynchronize) X(cuStreamWaitEvent)                 \
  X(cuEventCreate) X(cuEventDestroy) X(cuEventRecord) X(cuEventQuery)          \
  X(cuEventSynchronize) X(cuModuleLoadDataEx) X(cuModuleUnload)                \
  X(cuModuleGetFunction) X(cuModuleGetGlobal) X(cuFuncGetAttribute)            \
  X(cuFuncSetAttribute) X(cuLaunchKernelEx) X(cuLaunchCooperativeKernel)       \
  X(cuMemGetInfo) X(cuMemcpy3DAsync) X(cuStreamCreateWithPriority)             \
  X(cuCtxGetStreamPriorityRange) X(cuStreamGetCtx) X(cuGraphCreate)            \
  X(cuGraphDestroy) X(cuGraphAddMemcpyNode) X(cuGraphAddMemsetNode)            \
  X(cuGraphKernelNodeSetAttribute) X(cuGraphInstantiateWithFlags)              \
  X(cuGraphLaunch) X(cuGraphExecDestroy)                                       \
  X(cuGraphAddEventRecordNode) X(cuGraphExecEventRecordNodeSetEvent)           \
  X(cuStreamWriteValue32) X(cuOccupancyMaxPotentialBlockSize)                  \
  X(cuOccupancyMaxActiveBlocksPerMultiprocessor)
/// Their results only steer the calls around them.
#define OFFLOAD_CUDA_CAPTURE_FUNCTIONS(X)                                      \
  X(cuThreadExchangeStreamCaptureMode) X(cuStreamIsCapturing)
// clang-format on

namespace offload {

struct CUDADriver {
  Error load();

  [[gnu::always_inline]] Error check(CUresult Result,
                                     const char *Function) const {
    return LLVM_LIKELY(Result == CUDA_SUCCESS) ? Error::success()
                                               : describe(Result, Function);
  }

  // NOLINTBEGIN(readability-identifier-naming, bugprone-macro-parentheses)
#define OFFLOAD_DECLARE(Name) decltype(&::Name) Name = nullptr;
  OFFLOAD_CUDA_FUNCTIONS(OFFLOAD_DECLARE)
  OFFLOAD_CUDA_CAPTURE_FUNCTIONS(OFFLOAD_DECLARE)
#undef OFFLOAD_DECLARE
  // The first versions of these, which drivers older than cuda.h have too.
  CUresult (*eventElapsedTime)(float *, CUevent, CUevent) = nullptr;
  CUresult (*memPrefetchAsync)(CUdeviceptr, size_t, CUdevice,
                               CUstream) = nullptr;
  CUresult (*graphAddKernelNode)(CUgraphNode *, CUgraph, const CUgraphNode *,
                                 size_t,
                                 const CUDA_KERNEL_NODE_PARAMS_v1 *) = nullptr;
  CUresult (*graphExecKernelNodeSetParams)(
      CUgraphExec, CUgraphNode, const CUDA_KERNEL_NODE_PARAMS_v1 *) = nullptr;
  // NOLINTEND(readability-identifier-naming, bugprone-macro-parentheses)

private:
  [[gnu::cold, gnu::noinline]] Error describe(CUresult Result,
                                              const char *Function) const;
};

/// While the application captures a stream, the driver refuses allocations,
/// queries and the like, and spoils the capture, unless their thread is in this
/// mode.
class RelaxedCapture {
public:
  explicit RelaxedCapture(const CUDADriver &Driver)
      : Driver(Driver),
        IsSet(Driver.cuThreadExchangeStreamCaptureMode(&Mode) == CUDA_SUCCESS) {
  }
  RelaxedCapture(const RelaxedCapture &) = delete;
  ~RelaxedCapture() {
    if (IsSet)
      Driver.cuThreadExchangeStreamCaptureMode(&Mode);
  }

private:
  const CUDADriver &Driver;
  CUstreamCaptureMode Mode = CU_STREAM_CAPTURE_MODE_RELAXED;
  const bool IsSet;
};

/// Calls a function of the CUDADriver named Driver, and gives an Error.
#define CUDA_CALL(Function, ...)                                               \
  Driver.check(Driver.Function(__VA_ARGS__), #Function)

inline CUdeviceptr toDevicePointer(const void *Address) {
  return reinterpret_cast<CUdeviceptr>(Address);
}

} // namespace offload

#endif // OFFLOAD_CUDA_CUDADRIVER_H
