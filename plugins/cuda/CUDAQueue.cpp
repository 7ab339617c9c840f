// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "cuda/CUDAQueue.h"

#include "common/PluginHelpers.h"
#include "cuda/CUDAGraph.h"
#include "cuda/CUDAProgram.h"

namespace offload {
namespace {

const std::atomic<bool> Always = true;

/// Makes the calls that name a stream or an event. Recent drivers take the
/// context from that, whichever is current; asking for the current one would
/// cost 1% of a launch, and switching it makes threads contend. A driver that
/// refuses such a call gets the context from then on.
class StreamCaller {
protected:
  /// The default stream always needs the context.
  StreamCaller(CUDADeviceTy &Device, bool IsDefaultStream)
      : Device(Device), Driver(Device.Driver),
        NeedsContext(IsDefaultStream ? Always : Device.NeedsContext) {}

  /// \p Call is cheapest if it captures two words at most.
  template <typename CallFn> [[gnu::always_inline]] CUresult call(CallFn Call) {
    const CUresult Result =
        LLVM_UNLIKELY(NeedsContext.load(std::memory_order_relaxed))
            ? CUDA_ERROR_INVALID_CONTEXT
            : Call();
    return LLVM_LIKELY(Result == CUDA_SUCCESS) ? Result
                                               : retryInContext(Result, Call);
  }

  /// Asks whether work is done. Only a blocking call makes the driver write out
  /// what kernels have printed, so \p Synchronize is one that then returns at
  /// once.
  template <typename QueryFn, typename SynchronizeFn>
  Expected<bool> isDone(const char *Name, QueryFn Query,
                        SynchronizeFn Synchronize) {
    const RelaxedCapture Relaxed(Driver);
    const CUresult Answer = call(Query);
    if (Answer == CUDA_ERROR_NOT_READY)
      return false;
    if (LLVM_UNLIKELY(Device.NumPrinters != 0))
      call(Synchronize);
    if (Error Err = Driver.check(Answer, Name))
      return Err;
    return true;
  }

  CUDADeviceTy &Device;
  const CUDADriver &Driver;

private:
  template <typename CallFn>
  [[gnu::noinline]] CUresult retryInContext(CUresult Result, CallFn Call) {
    if (Result != CUDA_ERROR_INVALID_CONTEXT &&
        Result != CUDA_ERROR_INVALID_HANDLE &&
        Result != CUDA_ERROR_CONTEXT_IS_DESTROYED)
      return Result;
    if (!NeedsContext)
      Device.NeedsContext = true;
    return Device.callInContext(Call);
  }

  const std::atomic<bool> &NeedsContext;
};

#define STREAM_CALL(Function, ...)                                             \
  Driver.check(call([=, this] { return Driver.Function(__VA_ARGS__); }),       \
               #Function)

class CUDAMarkerTy final : public GenericMarkerTy, StreamCaller {
public:
  CUDAMarkerTy(CUDADeviceTy &Device, CUevent Event)
      : StreamCaller(Device, false), Event(Event) {}
  ~CUDAMarkerTy() override {
    Device.releaseInContext([&] { Driver.cuEventDestroy(Event); });
  }

  Expected<bool> isComplete() override {
    if (LLVM_UNLIKELY(IsCaptured))
      return makeError(
          OL_ERRC_UNSUPPORTED,
          "the event was recorded while its stream was being captured");
    return isDone(
        "cuEventQuery", [this] { return Driver.cuEventQuery(Event); },
        [this] { return Driver.cuEventSynchronize(Event); });
  }

  Expected<float> millisecondsSince(GenericMarkerTy &Start) override {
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

  CUevent const Event;
  /// Asking the driver about it would then spoil the capture.
  bool IsCaptured = false;
};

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
    return issueEach(*this, Commands);
  }

  Expected<bool> hasPendingWork() override {
    return isCapturing() ? true : negated(isEmpty());
  }

  Expected<bool> drain(KeepWaitingFn KeepWaiting) override {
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
    auto &Marker = *static_cast<CUDAMarkerTy *>(Mark.Marker);
    const bool IsCaptured = isCapturing();
    if (IsCaptured && Mark.IsOwn)
      return makeError(OL_ERRC_UNSUPPORTED, "the stream is being captured");
    Marker.IsCaptured = IsCaptured;
    CUevent Event = Marker.Event;
    return STREAM_CALL(cuEventRecord, Event, Stream);
  }

  [[gnu::always_inline]] Error issue(const WaitTy &Wait) {
    const auto &Marker = *static_cast<CUDAMarkerTy *>(Wait.Marker);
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
    return STREAM_CALL(cuGraphLaunch, Graph, Stream);
  }

private:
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
