// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// One GPU, used through its primary context.

#ifndef OFFLOAD_CUDA_CUDADEVICE_H
#define OFFLOAD_CUDA_CUDADEVICE_H

#include "common/PluginInterface.h"
#include "cuda/CUDADriver.h"
#include "support/Mutex.h"

namespace offload {

/// CUDAPlugin.cpp adds the making of queues, markers, batches and programs.
class CUDADeviceTy : public GenericDeviceTy {
public:
  CUDADeviceTy(const CUDADriver &Driver, const Settings &Config)
      : Driver(Driver), Config(Config) {}
  ~CUDADeviceTy() override;

  /// Fills in Info, without a context.
  Error describe(int Ordinal);

  /// Makes the context on first use.
  Expected<CUcontext> primaryContext() {
    if (CUcontext Context = Primary.load(std::memory_order_acquire);
        LLVM_LIKELY(Context))
      return Context;
    return start();
  }

  /// Calls \p Body with the primary context current and in the relaxed capture
  /// mode, and leaves the thread as it was.
  template <typename BodyFn> auto inContext(BodyFn Body) -> decltype(Body()) {
    Expected<CUcontext> Wanted = primaryContext();
    if (!Wanted)
      return Wanted.takeError();
    return inContext(*Wanted, Body);
  }
  /// The same in the thread's own mode, once the context has been made.
  CUresult callInContext(llvm::function_ref<CUresult()> Call) {
    return callIn(Primary, Call);
  }
  /// For destructors: a failure here is the device's, which others report.
  template <typename BodyFn> void releaseInContext(BodyFn Body) {
    llvm::consumeError(inContext([&]() -> Error {
      Body();
      return Error::success();
    }));
  }

  /// Lets this GPU reach the ends of a copy directly, where the hardware can.
  Error connectTo(const CopyTy &Copy);
  // For these two, the context must be current.
  Expected<CUmodule> loadModule(const char *Image);
  Error prepareToPrint();

  Expected<void *> allocate(GenericContextTy &Context, ol_alloc_type_t Kind,
                            size_t Size) override;
  Error release(GenericContextTy &Context, ol_alloc_type_t Kind, void *Address,
                size_t Size) override;
  Expected<void *> pin(void *Address, size_t Size) override;
  Error unpin(void *Address) override;
  Expected<ForeignMemoryTy> locate(const void *Address, size_t Size) override;
  Expected<std::optional<uint64_t>> freeMemory() override;

  /// Flags take turns, so one may show a later value before it is seen.
  std::atomic<uint32_t> &flagFor(uint32_t Value) const {
    return (*Flags)[Value % std::size(*Flags)];
  }

  const CUDADriver &Driver;
  /// Pinned, for streams to write. Null unless the host may use all memory as
  /// soon as it has seen one.
  std::atomic<uint32_t> (*Flags)[1024] = nullptr;
  std::atomic<uint32_t> NumFlags = 0;
  CUdevice Native = 0;
  bool CanPrefetch = false;
  /// Null if the driver may not compile PTX.
  CUfunction FillKernel = nullptr;
  CUfunction RepeatKernel = nullptr;
  CUfunction StridedCopyKernel = nullptr;
  /// In the order of DeviceInfoTy::ForBatches.
  std::array<CUfunction, 3> SmallKernels = {};
  /// Whether calls on streams and events have turned out to need the context.
  std::atomic<bool> NeedsContext = false;
  /// The loaded programs that call printf or assert.
  std::atomic<unsigned> NumPrinters = 0;
  /// Context for the first of those, and always empty.
  std::atomic<CUstream> IdleStream = nullptr;

private:
  template <typename BodyFn>
  auto inContext(CUcontext Wanted, BodyFn Body) -> decltype(Body()) {
    const RelaxedCapture Relaxed(Driver);
    std::optional<decltype(Body())> Outcome;
    CUresult Result = callIn(Wanted, [&] {
      Outcome.emplace(Body());
      return CUDA_SUCCESS;
    });
    if (!Outcome)
      return Driver.check(Result, "making the context current");
    return std::move(*Outcome);
  }

  CUresult callIn(CUcontext Wanted, llvm::function_ref<CUresult()> Call);
  Expected<CUcontext> start();
  Error prepareContext();
  CUmodule loadBuiltins(const char *PTX);

  const Settings &Config;
  Mutex<Rank::PluginSetup> Lock;
  std::atomic<CUcontext> Primary = nullptr;
  std::vector<CUmodule> Builtins;
  std::vector<CUDADeviceTy *> Peers;
};

} // namespace offload

#endif // OFFLOAD_CUDA_CUDADEVICE_H
