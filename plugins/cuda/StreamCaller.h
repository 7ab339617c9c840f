// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef OFFLOAD_PLUGINS_CUDA_STREAMCALLER_H
#define OFFLOAD_PLUGINS_CUDA_STREAMCALLER_H

#include "cuda/CUDADevice.h"

namespace offload {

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

  static inline const std::atomic<bool> Always = true;
  const std::atomic<bool> &NeedsContext;
};

#define STREAM_CALL(Function, ...)                                             \
  Driver.check(call([=, this] { return Driver.Function(__VA_ARGS__); }),       \
               #Function)

} // namespace offload

#endif // OFFLOAD_PLUGINS_CUDA_STREAMCALLER_H
