// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Streams and events.

#ifndef OFFLOAD_CUDA_CUDAQUEUE_H
#define OFFLOAD_CUDA_CUDAQUEUE_H

#include "cuda/CUDAWork.h"

namespace offload {

class CUDAMarkerTy final : public GenericMarkerTy {
public:
  CUDAMarkerTy(CUDADeviceTy &Device, CUevent Event)
      : Event(Event), Device(Device), Driver(Device.Driver),
        NeedsContext(Device.NeedsContext) {}
  ~CUDAMarkerTy() override;

  Expected<bool> isComplete() override;
  Expected<bool> wait(KeepWaitingFn KeepWaiting) override;
  Expected<float> millisecondsSince(GenericMarkerTy &Start) override;

  CUevent const Event;

private:
  CUDADeviceTy &Device;
  const CUDADriver &Driver;
  const std::atomic<bool> &NeedsContext;
};

/// Waits poll, as the defaults do: cuStreamSynchronize either spins for ever or
/// never, by a flag of the context that is the application's to choose.
class CUDAQueueTy final : public CUDAWorkTy {
public:
  CUDAQueueTy(CUDADeviceTy &Device, CUstream Stream, bool Owned);
  ~CUDAQueueTy() override;

  Error launch(GenericKernelTy &Kernel, const LaunchTy &Launch) override;
  Error copy(CopyEndTy To, CopyEndTy From, size_t Size) override;
  Error prefetch(const void *Address, size_t Size, bool ToHost) override;
  Error mark(GenericMarkerTy &Marker) override;
  Error waitFor(GenericMarkerTy &Marker) override;
  Expected<bool> hasPendingWork() override;
  Expected<bool> drain(KeepWaitingFn KeepWaiting) override;
  Expected<void *> nativeHandle() override { return Stream; }
  Error runNative(llvm::function_ref<void(void *)> Enqueue) override;

  Error launchGraph(CUgraphExec Graph);

private:
  [[gnu::noinline]] Error launchCooperatively(CUfunction Function,
                                              const LaunchTy &Launch);
  Error launchFunction(CUfunction Function, const LaunchTy &Launch);
  Error launchOwn(CUfunction Function, const LaunchTy &Launch) override;
  Error setElements(CUdeviceptr To, uint32_t Value, size_t ElementSize,
                    size_t Count) override;
  Error copyBox(const CUDA_MEMCPY3D &Box) override;

  CUstream const Stream;
  const bool Owned;
  const std::atomic<bool> &NeedsContext;
};

} // namespace offload

#endif // OFFLOAD_CUDA_CUDAQUEUE_H
