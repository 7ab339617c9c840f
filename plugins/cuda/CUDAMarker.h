// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef OFFLOAD_PLUGINS_CUDA_CUDAMARKER_H
#define OFFLOAD_PLUGINS_CUDA_CUDAMARKER_H

#include "cuda/StreamCaller.h"

namespace offload {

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

template <typename CommandT> CUDAMarkerTy &markerOf(const CommandT &Work) {
  return *static_cast<CUDAMarkerTy *>(Work.Marker);
}

} // namespace offload

#endif // OFFLOAD_PLUGINS_CUDA_CUDAMARKER_H
