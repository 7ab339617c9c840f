// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Streams and events.

#ifndef OFFLOAD_CUDA_CUDAQUEUE_H
#define OFFLOAD_CUDA_CUDAQUEUE_H

#include "cuda/CUDADevice.h"

namespace offload {

class CUDAMarkerTy final : public GenericMarkerTy {
public:
  CUDAMarkerTy(CUDADeviceTy &Device, CUevent Event)
      : Event(Event), Device(Device), Driver(Device.Driver) {}
  ~CUDAMarkerTy() override;

  Expected<bool> isComplete() override;
  Expected<bool> wait(KeepWaitingFn KeepWaiting) override;
  Expected<float> millisecondsSince(GenericMarkerTy &Start) override;

  CUevent const Event;

private:
  CUDADeviceTy &Device;
  const CUDADriver &Driver;
};

/// Waits poll, as the defaults do: cuStreamSynchronize either spins for ever or
/// never, by a flag of the context that is the application's to choose.
class CUDAQueueTy final : public GenericQueueTy {
public:
  CUDAQueueTy(CUDADeviceTy &Device, CUstream Stream)
      : Device(Device), Driver(Device.Driver), Stream(Stream) {}
  ~CUDAQueueTy() override;

  Error launch(GenericKernelTy &Kernel, const LaunchTy &Launch) override;
  Error copy(CopyEndTy To, CopyEndTy From, size_t Size) override;
  Error fill(CopyEndTy To, ArrayRef<uint8_t> Pattern, size_t Size) override;
  Error repeat(CopyEndTy To, size_t Period, size_t Size) override;
  Error prefetch(const void *Address, size_t Size, bool ToHost) override;
  Error mark(GenericMarkerTy &Marker) override;
  Error waitFor(GenericMarkerTy &Marker) override;
  Expected<bool> hasPendingWork() override;
  Expected<bool> drain(KeepWaitingFn KeepWaiting) override;
  std::optional<void *> nativeHandle() override { return Stream; }

private:
  [[gnu::noinline]] Error launchCooperatively(CUfunction Function,
                                              const LaunchTy &Launch);
  Error launchFunction(CUfunction Function, const LaunchTy &Launch);
  Error launchFill(CUfunction Kernel, void *To, size_t Size, size_t Period,
                   void *Pattern);
  Error fillWithCopies(CopyEndTy To, ArrayRef<uint8_t> Pattern, size_t Size);

  CUDADeviceTy &Device;
  const CUDADriver &Driver;
  CUstream const Stream;
};

} // namespace offload

#endif // OFFLOAD_CUDA_CUDAQUEUE_H
