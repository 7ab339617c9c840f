// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The backend for NVIDIA GPUs, on the CUDA driver API.

#include "common/PluginHelpers.h"
#include "cuda/CUDAGraph.h"
#include "cuda/CUDAProgram.h"
#include "cuda/CUDAQueue.h"

#include <deque>

namespace offload {
namespace {

class WholeCUDADevice final : public CUDADeviceTy {
public:
  using CUDADeviceTy::CUDADeviceTy;

  Expected<std::unique_ptr<GenericQueueTy>>
  createQueue(GenericContextTy &, const QueueOptionsTy &Options) override {
    auto Made = createCUDAQueue(*this, Options);
    if (Made)
      std::call_once(HasBuiltins, [&] {
        auto Wrap = [&](CUfunction Function) {
          return Function ? &Builtins.emplace_back(*this, Function) : nullptr;
        };
        Info.ForBatches = {Wrap(SmallKernels[0]), Wrap(SmallKernels[1]),
                           Wrap(SmallKernels[2])};
      });
    return Made;
  }
  Expected<std::unique_ptr<GenericMarkerTy>> createMarker(GenericContextTy &,
                                                          bool Timed) override {
    return createCUDAMarker(*this, Timed);
  }
  Expected<std::unique_ptr<GenericBatchTy>>
  createBatch(GenericContextTy &, ArrayRef<BatchNodeTy> Nodes) override {
    return CUDAGraphTy::create(*this, Nodes);
  }
  Expected<std::unique_ptr<GenericProgramTy>>
  loadProgram(GenericContextTy &, const Image &Code) override {
    return loadCUDAProgram(*this, Code);
  }

private:
  std::once_flag HasBuiltins;
  std::deque<CUDAKernelTy> Builtins;
};

class CUDAPluginTy final : public GenericPluginTy {
public:
  explicit CUDAPluginTy(const Settings &Config)
      : GenericPluginTy({OL_PLATFORM_BACKEND_CUDA, "CUDA", "NVIDIA",
                         ImageFamily::NVIDIA, BatchKind::Kept}),
        Config(Config) {}

  Expected<DeviceList> findDevices() override {
    if (Error Err = Driver.load())
      return Err;
    if (Error Err = CUDA_CALL(cuInit, 0))
      return Err;
    int Count = 0;
    if (Error Err = CUDA_CALL(cuDeviceGetCount, &Count))
      return Err;
    DeviceList Devices;
    for (int Ordinal = 0; Ordinal < Count; ++Ordinal) {
      auto Found = std::make_unique<WholeCUDADevice>(Driver, Config);
      if (Error Err = Found->describe(Ordinal))
        return withContext(std::move(Err), "asking about GPU {0}", Ordinal);
      Devices.push_back(std::move(Found));
    }
    return Devices;
  }

  /// Devices use their primary contexts, so that memory and streams are shared
  /// with the CUDA runtime and the libraries on it.
  Expected<std::unique_ptr<GenericContextTy>>
  createContext(ArrayRef<GenericDeviceTy *> Devices) override {
    return createDeviceContext(
        Devices, "CUcontext", [](GenericDeviceTy &Device) -> Expected<void *> {
          return static_cast<CUDADeviceTy &>(Device).primaryContext();
        });
  }

private:
  const Settings &Config;
  CUDADriver Driver;
};

} // namespace

std::unique_ptr<GenericPluginTy> createCUDAPlugin(const Settings &Config) {
  return std::make_unique<CUDAPluginTy>(Config);
}

} // namespace offload
