// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// One GPU, used through its primary context.

#ifndef OFFLOAD_CUDA_CUDADEVICE_H
#define OFFLOAD_CUDA_CUDADEVICE_H

#include "common/PluginInterface.h"
#include "cuda/CUDADriver.h"

#include <mutex>

namespace offload {

class CUDADeviceTy final : public GenericDeviceTy {
public:
  CUDADeviceTy(const CUDADriver &Driver, const Settings &Config)
      : Driver(Driver), Config(Config) {}
  ~CUDADeviceTy() override;

  /// Fills in Info, without a context.
  Error describe(int Ordinal);

  /// Makes the context on first use.
  Expected<CUcontext> primaryContext() {
    if (CUcontext Made = Primary.load(std::memory_order_acquire);
        LLVM_LIKELY(Made))
      return Made;
    return start();
  }

  /// Calls \p Body with the primary context current, and leaves the thread's
  /// context as it was.
  template <typename BodyFn> auto inContext(BodyFn Body) -> decltype(Body()) {
    Expected<CUcontext> Wanted = primaryContext();
    if (!Wanted)
      return Wanted.takeError();
    return inContext(*Wanted, Body);
  }
  /// Makes a call that names a stream or an event. Recent drivers take the
  /// context from that, whichever is current; asking for the current one would
  /// cost 1% of a launch, and switching it makes threads contend. A driver that
  /// refuses such a call gets the context from then on.
  /// The default stream always needs it, and so has a flag of its own.
  template <typename CallFn>
  CUresult onStream(const std::atomic<bool> &Needed, CallFn Call) {
    CUresult Result = LLVM_UNLIKELY(Needed.load(std::memory_order_relaxed))
                          ? CUDA_ERROR_INVALID_CONTEXT
                          : Call();
    return LLVM_LIKELY(Result == CUDA_SUCCESS)
               ? Result
               : retryInContext(Needed, Result, Call);
  }
  /// For destructors: a failure here is the device's, which others report.
  template <typename BodyFn> void releaseInContext(BodyFn Body) {
    llvm::consumeError(inContext([&]() -> Error {
      Body();
      return Error::success();
    }));
  }

  /// Lets this GPU reach the other's memory directly, where the hardware can.
  Error connectTo(CUDADeviceTy &Peer);
  /// The context must be current.
  Expected<CUmodule> loadModule(const char *Image);

  Expected<void *> allocate(GenericContextTy &Context, ol_alloc_type_t Kind,
                            size_t Size) override;
  Error release(GenericContextTy &Context, ol_alloc_type_t Kind, void *Address,
                size_t Size) override;
  Expected<void *> pin(void *Address, size_t Size) override;
  Error unpin(void *Address) override;
  Expected<ForeignMemory> classify(const void *Address, size_t Size) override;
  Expected<std::optional<uint64_t>> freeMemory() override;
  Expected<std::unique_ptr<GenericQueueTy>>
  createQueue(GenericContextTy &Context) override;
  Expected<std::unique_ptr<GenericQueueTy>>
  createQueueWithPriority(GenericContextTy &Context,
                          olx_priority_t Priority) override;
  Expected<std::unique_ptr<GenericQueueTy>>
  wrapQueue(GenericContextTy &Context, void *NativeHandle) override;
  Expected<std::unique_ptr<GenericGraphTy>>
  createGraph(GenericContextTy &Context) override;
  Expected<std::unique_ptr<GenericMarkerTy>>
  createMarker(GenericContextTy &Context, bool Timed) override;
  Expected<unsigned> rankImage(StringRef Image) override;
  unsigned rankBitcode(StringRef Processor) override;
  Expected<std::unique_ptr<GenericProgramTy>>
  loadProgram(GenericContextTy &Context, const ImageTy &Image) override;

  const CUDADriver &Driver;
  CUdevice Native = 0;
  /// As in sm_90.
  unsigned Capability = 0;
  bool CanPrefetch = false;
  /// Null if the driver may not compile PTX.
  CUfunction FillKernel = nullptr;
  CUfunction RepeatKernel = nullptr;
  CUfunction StridedCopyKernel = nullptr;
  /// See onStream.
  std::atomic<bool> NeedsContext = false;
  /// The loaded programs that call printf or assert.
  std::atomic<unsigned> NumPrinters = 0;

private:
  template <typename BodyFn>
  auto inContext(CUcontext Wanted, BodyFn Body) -> decltype(Body()) {
    std::optional<decltype(Body())> Outcome;
    CUresult Result = callIn(Wanted, [&] {
      Outcome.emplace(Body());
      return CUDA_SUCCESS;
    });
    if (!Outcome)
      return Driver.check(Result, "making the context current");
    return std::move(*Outcome);
  }

  template <typename CallFn>
  [[gnu::noinline]] CUresult retryInContext(const std::atomic<bool> &Needed,
                                            CUresult Result, CallFn Call) {
    if (Result != CUDA_ERROR_INVALID_CONTEXT &&
        Result != CUDA_ERROR_INVALID_HANDLE &&
        Result != CUDA_ERROR_CONTEXT_IS_DESTROYED)
      return Result;
    if (!Needed)
      NeedsContext = true;
    return callIn(Primary, Call);
  }
  CUresult callIn(CUcontext Wanted, llvm::function_ref<CUresult()> Call);
  Expected<CUcontext> start();
  Error prepareContext();
  CUmodule loadOwnModule(const char *PTX);

  const Settings &Config;
  std::mutex Lock;
  std::atomic<CUcontext> Primary = nullptr;
  std::vector<CUmodule> OwnModules;
  std::vector<CUDADeviceTy *> Peers;
};

} // namespace offload

#endif // OFFLOAD_CUDA_CUDADEVICE_H
