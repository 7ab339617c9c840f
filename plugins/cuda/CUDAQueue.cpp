// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "cuda/CUDAQueue.h"

#include "common/PluginHelpers.h"
#include "cuda/CUDAGraph.h"
#include "cuda/CUDAMarker.h"
#include "cuda/CUDAProgram.h"

namespace offload {
namespace {

/// Waits poll, as the defaults do: cuStreamSynchronize either spins for ever or
/// never, by a flag of the context that is the application's to choose.
class CUDAQueueTy final : public GenericQueueTy, StreamCaller {
public:
  CUDAQueueTy(CUDADeviceTy &Device, CUstream Stream, bool IsOwned)
      : StreamCaller(Device, !Stream || Stream == CU_STREAM_LEGACY),
        Stream(Stream), IsOwned(IsOwned), MayBeCaptured(!IsOwned) {}
  ~CUDAQueueTy() override {
    if (IsOwned)
      Device.releaseInContext([&] { Driver.cuStreamDestroy(Stream); });
  }

  Error submit(ArrayRef<DeviceCommand> Commands) override {
    Awaited.store(0, std::memory_order_relaxed);
    return issueEach(*this, Commands);
  }

  Expected<bool> hasPendingWork() override {
    if (hasFlagArrived())
      return false;
    return isCapturing() ? true : negated(isEmpty());
  }

  Expected<bool> drain(KeepWaitingFn KeepWaiting) override {
    // A late flag may mean a failure, which only the driver tells.
    if (awaitedFlag() != 0 &&
        llvm::cantFail(pollFor(std::chrono::microseconds(100),
                               [&] { return hasFlagArrived(); })))
      return true;
    for (PollingPace Pace; !isCapturing(); Pace.pause())
      if (Expected<bool> Empty = isEmpty();
          !Empty || *Empty || (Pace.isSleeping() && !KeepWaiting()))
        return Empty;
    return false;
  }

  Expected<void *> nativeHandle() override {
    MayBeCaptured = true;
    return Stream;
  }

  Error runNative(llvm::function_ref<void(void *)> Enqueue) override {
    MayBeCaptured = true;
    return Driver.check(Device.callInContext([&] {
      Enqueue(Stream);
      return CUDA_SUCCESS;
    }),
                        "making the context current");
  }

  [[gnu::always_inline]] Error issue(const LaunchTy &Launch) {
    if (LLVM_UNLIKELY(Launch.Cooperative))
      return launchCooperatively(Launch);
    return Driver.check(
        call([&] { return launch(functionOf(Launch), Launch); }),
        "cuLaunchKernelEx");
  }

  [[gnu::always_inline]] Error issue(const MarkTy &Mark) {
    CUDAMarkerTy &Marker = markerOf(Mark);
    const bool IsCaptured = isCapturing();
    if (IsCaptured && Mark.IsOwn)
      return makeError(OL_ERRC_UNSUPPORTED, "the stream is being captured");
    Marker.IsCaptured = IsCaptured;
    CUevent Event = Marker.Event;
    return STREAM_CALL(cuEventRecord, Event, Stream);
  }

  [[gnu::always_inline]] Error issue(const WaitTy &Wait) {
    const CUDAMarkerTy &Marker = markerOf(Wait);
    if (LLVM_UNLIKELY(Marker.IsCaptured))
      MayBeCaptured = true;
    CUevent Event = Marker.Event;
    return STREAM_CALL(cuStreamWaitEvent, Stream, Event, 0);
  }

  Error issue(const CopyTy &Copy) {
    auto IsNear = [&](const MemoryEndTy &End) {
      return !End.Device || End.Device == &Device;
    };
    if (LLVM_LIKELY(Copy.Extent.isOneRow() && IsNear(Copy.To) &&
                    IsNear(Copy.From)))
      return copyRow(Copy);
    return lower(Device, Copy,
                 [&](const DriverWork &Work) { return start(Work); });
  }

  Error issue(const FillTy &Fill) {
    return lower(Device, Fill,
                 [&](const DriverWork &Work) { return start(Work); });
  }

  Error issue(const PrefetchTy &Hint) {
    if (!Device.CanPrefetch)
      return Error::success();
    return Device.inContext([&]() -> Error {
      CUresult Result = Driver.memPrefetchAsync(
          toDevicePointer(Hint.Address), Hint.Size,
          Hint.ToHost ? CU_DEVICE_CPU : Device.Native, Stream);
      // That is how the driver says that the memory is not managed.
      if (Result == CUDA_ERROR_INVALID_VALUE)
        return Error::success();
      return Driver.check(Result, "cuMemPrefetchAsync");
    });
  }

  Error issue(const RunBatchTy &Run) {
    CUgraphExec Graph = static_cast<CUDAGraphTy *>(Run.Batch)->Ready;
    if (Error Err = STREAM_CALL(cuGraphLaunch, Graph, Stream))
      return Err;
    if (Run.IsAwaited && Device.Flags && Device.NumPrinters == 0)
      raiseFlagAtEnd();
    return Error::success();
  }

private:
  /// The host sees that half a microsecond sooner than the end of the stream.
  void raiseFlagAtEnd() {
    const uint32_t Value = ++Device.NumFlags;
    std::atomic<uint32_t> &Flag = Device.flagFor(Value);
    Flag.store(0, std::memory_order_relaxed);
    if (call([&] {
          return Driver.cuStreamWriteValue32(Stream, toDevicePointer(&Flag),
                                             Value, 0);
        }) == CUDA_SUCCESS)
      Awaited = Value;
  }

  /// Once others have the stream, their work may follow the flag.
  uint32_t awaitedFlag() const { return MayBeCaptured ? 0 : Awaited.load(); }
  bool hasFlagArrived() const {
    const uint32_t Value = awaitedFlag();
    return Value != 0 && Device.flagFor(Value) == Value;
  }

  bool isCapturing() {
    return LLVM_UNLIKELY(MayBeCaptured.load(std::memory_order_relaxed)) &&
           askIfCapturing();
  }

  [[gnu::noinline]] bool askIfCapturing() {
    CUstreamCaptureStatus Status = CU_STREAM_CAPTURE_STATUS_NONE;
    // That is the default stream's answer beside a captured stream that blocks
    // it.
    return call([&] { return Driver.cuStreamIsCapturing(Stream, &Status); }) ==
               CUDA_ERROR_STREAM_CAPTURE_IMPLICIT ||
           Status != CU_STREAM_CAPTURE_STATUS_NONE;
  }

  Expected<bool> isEmpty() {
    // Its own stream may have got more work by then.
    return isDone(
        "cuStreamQuery", [this] { return Driver.cuStreamQuery(Stream); },
        [this] { return Driver.cuStreamSynchronize(Device.IdleStream); });
  }

  [[gnu::noinline]] Error launchCooperatively(const LaunchTy &Launch) {
    const ol_dimensions_t &Grid = Launch.GroupCounts;
    const ol_dimensions_t &Block = Launch.GroupShape;
    return Device.inContext([&] {
      return CUDA_CALL(cuLaunchCooperativeKernel, functionOf(Launch), Grid.x,
                       Grid.y, Grid.z, Block.x, Block.y, Block.z,
                       Launch.DynamicGroupMemory, Stream,
                       const_cast<void **>(Launch.Args));
    });
  }

  [[gnu::always_inline]] CUresult launch(CUfunction Function,
                                         const LaunchTy &Launch) {
    const ol_dimensions_t &Grid = Launch.GroupCounts,
                          &Block = Launch.GroupShape;
    const CUlaunchConfig Config = {Grid.x,
                                   Grid.y,
                                   Grid.z,
                                   Block.x,
                                   Block.y,
                                   Block.z,
                                   Launch.DynamicGroupMemory,
                                   Stream};
    return Driver.cuLaunchKernelEx(&Config, Function,
                                   const_cast<void **>(Launch.Args), nullptr);
  }

  Error copyRow(const CopyTy &Copy) {
    void *To = Copy.To.Address, *From = Copy.From.Address;
    const CUdeviceptr Target = toDevicePointer(To),
                      Source = toDevicePointer(From);
    const size_t Size = Copy.Extent.Width;
    if (Copy.To.Device == &Device && !Copy.From.Device)
      return STREAM_CALL(cuMemcpyHtoDAsync, Target, From, Size, Stream);
    if (Copy.From.Device == &Device && !Copy.To.Device)
      return STREAM_CALL(cuMemcpyDtoHAsync, To, Source, Size, Stream);
    if (Copy.From.Device == &Device && Copy.To.Device == &Device)
      return STREAM_CALL(cuMemcpyDtoDAsync, Target, Source, Size, Stream);
    return Device.inContext(
        [&] { return CUDA_CALL(cuMemcpyAsync, Target, Source, Size, Stream); });
  }

  Error start(const DriverWork &Work) {
    if (const auto *Builtin = std::get_if<FunctionLaunch>(&Work))
      return Driver.check(
          call([&] { return launch(Builtin->Function, Builtin->Launch); }),
          "cuLaunchKernelEx");
    if (const auto *Fill = std::get_if<Memset>(&Work)) {
      const auto [To, Value, ElementSize, Count] = *Fill;
      if (ElementSize == 1)
        return STREAM_CALL(cuMemsetD8Async, To, Value, Count, Stream);
      if (ElementSize == 2)
        return STREAM_CALL(cuMemsetD16Async, To, Value, Count, Stream);
      return STREAM_CALL(cuMemsetD32Async, To, Value, Count, Stream);
    }
    const CopyTy &Copy = *std::get_if<CopyTy>(&Work);
    if (Copy.Extent.isOneRow())
      return copyRow(Copy);
    const CUDA_MEMCPY3D Box = boxOf(Copy);
    return STREAM_CALL(cuMemcpy3DAsync, &Box, Stream);
  }

  CUstream const Stream;
  const bool IsOwned;
  /// Once the application has the stream, or it has waited for a captured
  /// event.
  std::atomic<bool> MayBeCaptured;
  /// The value of the flag that follows all its work, or 0.
  std::atomic<uint32_t> Awaited = 0;
};

Error checkCanWrap(CUDADeviceTy &Device, CUstream Stream) {
  const CUDADriver &Driver = Device.Driver;
  if (Stream == CU_STREAM_PER_THREAD)
    return makeError(OL_ERRC_INVALID_ARGUMENT,
                     "CU_STREAM_PER_THREAD is another stream on each thread, "
                     "and so cannot be a queue");
  CUcontext Theirs = nullptr;
  if (Error Err = CUDA_CALL(cuStreamGetCtx, Stream, &Theirs))
    return Err;
  if (Theirs != llvm::cantFail(Device.primaryContext()))
    return makeError(OL_ERRC_INVALID_ARGUMENT,
                     "the stream is not of the GPU's primary context");
  return Error::success();
}

Error createStream(const CUDADriver &Driver, olx_priority_t Priority,
                   CUstream &Stream) {
  if (Priority == OLX_PRIORITY_NORMAL)
    return CUDA_CALL(cuStreamCreate, &Stream, CU_STREAM_NON_BLOCKING);
  int Least = 0, Greatest = 0;
  if (Error Err = CUDA_CALL(cuCtxGetStreamPriorityRange, &Least, &Greatest))
    return Err;
  return CUDA_CALL(cuStreamCreateWithPriority, &Stream, CU_STREAM_NON_BLOCKING,
                   Priority == OLX_PRIORITY_HIGH ? Greatest : Least);
}

} // namespace

Expected<std::unique_ptr<GenericQueueTy>>
createCUDAQueue(CUDADeviceTy &Device, const QueueOptionsTy &Options) {
  auto *Stream = static_cast<CUstream>(Options.Borrowed.value_or(nullptr));
  if (Error Err = Device.inContext([&] {
        return Options.Borrowed
                   ? checkCanWrap(Device, Stream)
                   : createStream(Device.Driver, Options.Priority, Stream);
      }))
    return Err;
  return std::make_unique<CUDAQueueTy>(Device, Stream, !Options.Borrowed);
}

Expected<std::unique_ptr<GenericMarkerTy>>
createCUDAMarker(CUDADeviceTy &Device, bool Timed) {
  const CUDADriver &Driver = Device.Driver;
  CUevent Event = nullptr;
  if (Error Err = Device.inContext([&] {
        return CUDA_CALL(cuEventCreate, &Event,
                         Timed ? CU_EVENT_DEFAULT : CU_EVENT_DISABLE_TIMING);
      }))
    return Err;
  return std::make_unique<CUDAMarkerTy>(Device, Event);
}

} // namespace offload
