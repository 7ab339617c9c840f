// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "cuda/CUDAQueue.h"

#include "cuda/CUDAProgram.h"

#include "llvm/Support/MathExtras.h"

#include <cstring>
#include <numeric>

namespace offload {
namespace {

// As device_code/Fill.c has them.
constexpr size_t FillWordSize = 16;
constexpr size_t FillGroupSize = GenericQueueTy::MaxFillPattern;
/// How many times the fill kernel has the threads that the GPU holds at once.
constexpr size_t FillWaves = 4;

template <typename T> T patternAs(ArrayRef<uint8_t> Pattern) {
  T Value;
  std::memcpy(&Value, Pattern.data(), sizeof(T));
  return Value;
}

/// Makes a call about a stream or an event of Device, and gives its CUresult.
#define ON_STREAM(Function, ...)                                               \
  Device.onStream([=, this] { return Driver.Function(__VA_ARGS__); })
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

CUDAQueueTy::~CUDAQueueTy() {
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
  for (GenericDeviceTy *Other : {To.Device, From.Device})
    if (Other && Other != &Device)
      if (Error Err = Device.connectTo(static_cast<CUDADeviceTy &>(*Other)))
        return Err;
  return Device.inContext(
      [&] { return CUDA_CALL(cuMemcpyAsync, Target, Source, Size, Stream); });
}

Error CUDAQueueTy::launchFill(CUfunction Kernel, void *To, size_t Size,
                              size_t Period, void *Pattern) {
  // Whole warps, so that each stores whole cache lines.
  size_t WordsPerPeriod = Period / std::gcd(Period, FillWordSize);
  size_t Step = std::lcm(WordsPerPeriod, size_t(Device.Info.Lanes));
  size_t Threads = FillWaves * Device.Info.ResidentWarps * Device.Info.Lanes;
  size_t Stride = std::min(Size / FillWordSize,
                           Step <= Threads ? llvm::alignDown(Threads, Step)
                                           : WordsPerPeriod);
  uint32_t Groups =
      llvm::divideCeil(std::max<size_t>(Stride, 1), FillGroupSize);
  void *Args[] = {static_cast<void *>(&To), &Size, &Period, &Stride, Pattern};
  return launchFunction(Kernel, {.GroupCounts = {Groups, 1, 1},
                                 .GroupShape = {FillGroupSize, 1, 1},
                                 .Args = Args});
}

Error CUDAQueueTy::fillWithCopies(CopyEndTy To, ArrayRef<uint8_t> Pattern,
                                  size_t Size) {
  for (size_t Offset = 0; Offset < Pattern.size(); ++Offset)
    if (Error Err =
            STREAM_CALL(cuMemsetD8Async, toDevicePointer(To.Address) + Offset,
                        Pattern[Offset], 1, Stream))
      return Err;
  return GenericQueueTy::repeat(To, Pattern.size(), Size);
}

Error CUDAQueueTy::fill(CopyEndTy To, ArrayRef<uint8_t> Pattern, size_t Size) {
  CUdeviceptr Target = toDevicePointer(To.Address);
  size_t Period = Pattern.size();
  if (Period == 1)
    return STREAM_CALL(cuMemsetD8Async, Target, Pattern[0], Size, Stream);
  if (Period == 2 && Target % 2 == 0)
    return STREAM_CALL(cuMemsetD16Async, Target, patternAs<uint16_t>(Pattern),
                       Size / 2, Stream);
  if (Period == 4 && Target % 4 == 0)
    return STREAM_CALL(cuMemsetD32Async, Target, patternAs<uint32_t>(Pattern),
                       Size / 4, Stream);
  if (!Device.FillKernel)
    return fillWithCopies(To, Pattern, Size);
  uint8_t Padded[MaxFillPattern] = {};
  llvm::copy(Pattern, Padded);
  return launchFill(Device.FillKernel, To.Address, Size, Period, Padded);
}

Error CUDAQueueTy::repeat(CopyEndTy To, size_t Period, size_t Size) {
  if (!Device.RepeatKernel)
    return GenericQueueTy::repeat(To, Period, Size);
  return launchFill(Device.RepeatKernel,
                    static_cast<char *>(To.Address) + Period, Size - Period,
                    Period, nullptr);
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
