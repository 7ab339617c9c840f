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

} // namespace

CUDAMarkerTy::~CUDAMarkerTy() {
  Device.releaseInContext([&] { Driver.cuEventDestroy(Event); });
}

Expected<bool> CUDAMarkerTy::isComplete() {
  return Device.inContext([&] {
    return Driver.isReady(Driver.cuEventQuery(Event), "cuEventQuery");
  });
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

Error CUDAQueueTy::launch(GenericKernelTy &Kernel, const LaunchTy &Launch) {
  return Device.inContext([&] {
    CUfunction Function = static_cast<CUDAKernelTy &>(Kernel).Function;
    const ol_dimensions_t &Grid = Launch.GroupCounts;
    const ol_dimensions_t &Block = Launch.GroupShape;
    void **Args = const_cast<void **>(Launch.Args);
    if (LLVM_UNLIKELY(Launch.Cooperative))
      return CUDA_CALL(cuLaunchCooperativeKernel, Function, Grid.x, Grid.y,
                       Grid.z, Block.x, Block.y, Block.z,
                       Launch.DynamicGroupMemory, Stream, Args);
    return CUDA_CALL(cuLaunchKernel, Function, Grid.x, Grid.y, Grid.z, Block.x,
                     Block.y, Block.z, Launch.DynamicGroupMemory, Stream, Args,
                     nullptr);
  });
}

Error CUDAQueueTy::copy(CopyEndTy To, CopyEndTy From, size_t Size) {
  return Device.inContext([&] {
    CUdeviceptr Target = toDevicePointer(To.Address);
    CUdeviceptr Source = toDevicePointer(From.Address);
    if (To.Device == &Device && !From.Device)
      return CUDA_CALL(cuMemcpyHtoDAsync, Target, From.Address, Size, Stream);
    if (From.Device == &Device && !To.Device)
      return CUDA_CALL(cuMemcpyDtoHAsync, To.Address, Source, Size, Stream);
    if (From.Device == &Device && To.Device == &Device)
      return CUDA_CALL(cuMemcpyDtoDAsync, Target, Source, Size, Stream);
    for (GenericDeviceTy *Other : {To.Device, From.Device})
      if (Other && Other != &Device)
        Device.connectTo(static_cast<CUDADeviceTy &>(*Other));
    return CUDA_CALL(cuMemcpyAsync, Target, Source, Size, Stream);
  });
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
  size_t Groups = llvm::divideCeil(std::max<size_t>(Stride, 1), FillGroupSize);
  void *Args[] = {&To, &Size, &Period, &Stride, Pattern};
  return CUDA_CALL(cuLaunchKernel, Kernel, Groups, 1, 1, FillGroupSize, 1, 1, 0,
                   Stream, Args, nullptr);
}

Error CUDAQueueTy::fillWithCopies(CopyEndTy To, ArrayRef<uint8_t> Pattern,
                                  size_t Size) {
  for (auto [Offset, Byte] : llvm::enumerate(Pattern))
    if (Error Err =
            CUDA_CALL(cuMemsetD8Async, toDevicePointer(To.Address) + Offset,
                      Byte, 1, Stream))
      return Err;
  return GenericQueueTy::repeat(To, Pattern.size(), Size);
}

Error CUDAQueueTy::fill(CopyEndTy To, ArrayRef<uint8_t> Pattern, size_t Size) {
  return Device.inContext([&] {
    CUdeviceptr Target = toDevicePointer(To.Address);
    size_t Period = Pattern.size();
    if (Period == 1)
      return CUDA_CALL(cuMemsetD8Async, Target, Pattern[0], Size, Stream);
    if (Period == 2 && Target % 2 == 0)
      return CUDA_CALL(cuMemsetD16Async, Target, patternAs<uint16_t>(Pattern),
                       Size / 2, Stream);
    if (Period == 4 && Target % 4 == 0)
      return CUDA_CALL(cuMemsetD32Async, Target, patternAs<uint32_t>(Pattern),
                       Size / 4, Stream);
    if (!Device.FillKernel)
      return fillWithCopies(To, Pattern, Size);
    uint8_t Padded[MaxFillPattern] = {};
    llvm::copy(Pattern, Padded);
    return launchFill(Device.FillKernel, To.Address, Size, Period, Padded);
  });
}

Error CUDAQueueTy::repeat(CopyEndTy To, size_t Period, size_t Size) {
  if (!Device.RepeatKernel)
    return GenericQueueTy::repeat(To, Period, Size);
  return Device.inContext([&] {
    return launchFill(Device.RepeatKernel,
                      static_cast<char *>(To.Address) + Period, Size - Period,
                      Period, nullptr);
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
  return Device.inContext([&] {
    return CUDA_CALL(cuEventRecord, static_cast<CUDAMarkerTy &>(Marker).Event,
                     Stream);
  });
}

Error CUDAQueueTy::waitFor(GenericMarkerTy &Marker) {
  return Device.inContext([&] {
    return CUDA_CALL(cuStreamWaitEvent, Stream,
                     static_cast<CUDAMarkerTy &>(Marker).Event, 0);
  });
}

Expected<bool> CUDAQueueTy::hasPendingWork() {
  Expected<bool> Ready = Device.inContext([&] {
    return Driver.isReady(Driver.cuStreamQuery(Stream), "cuStreamQuery");
  });
  if (!Ready)
    return Ready;
  return !*Ready;
}

} // namespace offload
