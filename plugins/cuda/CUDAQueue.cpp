// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "cuda/CUDAQueue.h"

#include "cuda/CUDAProgram.h"

namespace offload {
namespace {

const std::atomic<bool> Always = true;

/// Makes a call about a stream or an event of Device, and gives its CUresult.
#define ON_STREAM(Function, ...)                                               \
  Device.onStream(NeedsContext,                                                \
                  [=, this] { return Driver.Function(__VA_ARGS__); })
#define STREAM_CALL(Function, ...)                                             \
  Driver.check(ON_STREAM(Function, __VA_ARGS__), #Function)

/// Only a blocking call makes the driver write out what kernels have printed.
/// One that follows a finished wait returns at once.
Expected<bool> flushPrinting(CUDADeviceTy &Device, Expected<bool> Waited,
                             llvm::function_ref<CUresult()> Synchronize) {
  if (Device.NumPrinters != 0 && (!Waited || *Waited))
    Synchronize();
  return Waited;
}

} // namespace

CUDAMarkerTy::~CUDAMarkerTy() {
  Device.releaseInContext([&] { Driver.cuEventDestroy(Event); });
}

Expected<bool> CUDAMarkerTy::isComplete() {
  return Driver.isReady(ON_STREAM(cuEventQuery, Event), "cuEventQuery");
}

Expected<bool> CUDAMarkerTy::wait(KeepWaitingFn KeepWaiting) {
  return flushPrinting(Device, GenericMarkerTy::wait(KeepWaiting),
                       [&] { return ON_STREAM(cuEventSynchronize, Event); });
}

Expected<float> CUDAMarkerTy::millisecondsSince(GenericMarkerTy &Start) {
  float Elapsed = 0;
  if (Error Err = Device.inContext([&] {
        return Driver.check(
            Driver.eventElapsedTime(
                &Elapsed, static_cast<CUDAMarkerTy &>(Start).Event, Event),
            "cuEventElapsedTime");
      }))
    return Err;
  return Elapsed;
}

CUDAQueueTy::CUDAQueueTy(CUDADeviceTy &Device, CUstream Stream, bool Owned)
    : CUDAWorkTy(Device), Stream(Stream), Owned(Owned),
      NeedsContext(!Stream || Stream == CU_STREAM_LEGACY
                       ? Always
                       : Device.NeedsContext) {}

CUDAQueueTy::~CUDAQueueTy() {
  if (Owned)
    Device.releaseInContext([&] { Driver.cuStreamDestroy(Stream); });
}

Error CUDAQueueTy::launchCooperatively(CUfunction Function,
                                       const LaunchTy &Launch) {
  const ol_dimensions_t &Grid = Launch.GroupCounts;
  const ol_dimensions_t &Block = Launch.GroupShape;
  return Device.inContext([&] {
    return CUDA_CALL(cuLaunchCooperativeKernel, Function, Grid.x, Grid.y,
                     Grid.z, Block.x, Block.y, Block.z,
                     Launch.DynamicGroupMemory, Stream,
                     const_cast<void **>(Launch.Args));
  });
}

[[gnu::always_inline]] inline Error
CUDAQueueTy::launchFunction(CUfunction Function, const LaunchTy &Launch) {
  const ol_dimensions_t &Grid = Launch.GroupCounts;
  const ol_dimensions_t &Block = Launch.GroupShape;
  void **Args = const_cast<void **>(Launch.Args);
  if (LLVM_UNLIKELY(Launch.Cooperative))
    return launchCooperatively(Function, Launch);
  CUlaunchConfig Config = {Grid.x,
                           Grid.y,
                           Grid.z,
                           Block.x,
                           Block.y,
                           Block.z,
                           Launch.DynamicGroupMemory,
                           Stream};
  const CUlaunchConfig *Shape = &Config;
  return STREAM_CALL(cuLaunchKernelEx, Shape, Function, Args, nullptr);
}

Error CUDAQueueTy::launch(GenericKernelTy &Kernel, const LaunchTy &Launch) {
  return launchFunction(static_cast<CUDAKernelTy &>(Kernel).Function, Launch);
}

Error CUDAQueueTy::copy(CopyEndTy To, CopyEndTy From, size_t Size) {
  CUdeviceptr Target = toDevicePointer(To.Address);
  CUdeviceptr Source = toDevicePointer(From.Address);
  if (To.Device == &Device && !From.Device)
    return STREAM_CALL(cuMemcpyHtoDAsync, Target, From.Address, Size, Stream);
  if (From.Device == &Device && !To.Device)
    return STREAM_CALL(cuMemcpyDtoHAsync, To.Address, Source, Size, Stream);
  if (From.Device == &Device && To.Device == &Device)
    return STREAM_CALL(cuMemcpyDtoDAsync, Target, Source, Size, Stream);
  if (Error Err = connectTo(To, From))
    return Err;
  return Device.inContext(
      [&] { return CUDA_CALL(cuMemcpyAsync, Target, Source, Size, Stream); });
}

Error CUDAQueueTy::launchOwn(CUfunction Function, const LaunchTy &Launch) {
  return launchFunction(Function, Launch);
}

Error CUDAQueueTy::setElements(CUdeviceptr To, uint32_t Value,
                               size_t ElementSize, size_t Count) {
  if (ElementSize == 1)
    return STREAM_CALL(cuMemsetD8Async, To, Value, Count, Stream);
  if (ElementSize == 2)
    return STREAM_CALL(cuMemsetD16Async, To, Value, Count, Stream);
  return STREAM_CALL(cuMemsetD32Async, To, Value, Count, Stream);
}

Error CUDAQueueTy::copyBox(const CUDA_MEMCPY3D &Box) {
  const CUDA_MEMCPY3D *Described = &Box;
  return STREAM_CALL(cuMemcpy3DAsync, Described, Stream);
}

Error CUDAQueueTy::launchGraph(CUgraphExec Graph) {
  return STREAM_CALL(cuGraphLaunch, Graph, Stream);
}

Error CUDAQueueTy::runNative(llvm::function_ref<void(void *)> Enqueue) {
  return Device.inContext([&]() -> Error {
    Enqueue(Stream);
    return Error::success();
  });
}

Error CUDAQueueTy::prefetch(const void *Address, size_t Size, bool ToHost) {
  if (!Device.CanPrefetch)
    return Error::success();
  return Device.inContext([&]() -> Error {
    CUresult Result =
        Driver.memPrefetchAsync(toDevicePointer(Address), Size,
                                ToHost ? CU_DEVICE_CPU : Device.Native, Stream);
    // That is how the driver says that the memory is not managed.
    if (Result == CUDA_ERROR_INVALID_VALUE)
      return Error::success();
    return Driver.check(Result, "cuMemPrefetchAsync");
  });
}

Error CUDAQueueTy::mark(GenericMarkerTy &Marker) {
  CUevent Event = static_cast<CUDAMarkerTy &>(Marker).Event;
  return STREAM_CALL(cuEventRecord, Event, Stream);
}

Error CUDAQueueTy::waitFor(GenericMarkerTy &Marker) {
  CUevent Event = static_cast<CUDAMarkerTy &>(Marker).Event;
  return STREAM_CALL(cuStreamWaitEvent, Stream, Event, 0);
}

Expected<bool> CUDAQueueTy::hasPendingWork() {
  Expected<bool> Ready =
      Driver.isReady(ON_STREAM(cuStreamQuery, Stream), "cuStreamQuery");
  if (!Ready)
    return Ready;
  return !*Ready;
}

Expected<bool> CUDAQueueTy::drain(KeepWaitingFn KeepWaiting) {
  return flushPrinting(Device, GenericQueueTy::drain(KeepWaiting),
                       [&] { return ON_STREAM(cuStreamSynchronize, Stream); });
}

} // namespace offload
