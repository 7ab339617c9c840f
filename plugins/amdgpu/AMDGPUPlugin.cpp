// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The backend for AMD GPUs, on the HSA runtime of ROCm (ROCr).

#include "amdgpu/AMDGPUMarker.h"
#include "amdgpu/AMDGPUQueue.h"
#include "common/PluginHelpers.h"

namespace offload {
namespace amdgpu {
namespace {

class WholeDevice final : public AMDGPUDeviceTy {
public:
  using AMDGPUDeviceTy::AMDGPUDeviceTy;

  Expected<std::unique_ptr<GenericQueueTy>>
  createQueue(GenericContextTy &, const QueueOptionsTy &Options) override {
    return createAMDGPUQueue(*this, Options);
  }
  Expected<std::unique_ptr<GenericMarkerTy>> createMarker(GenericContextTy &,
                                                          bool Timed) override {
    return std::make_unique<AMDGPUMarkerTy>(Machine, Hardware, Timed);
  }
};

class AMDGPUPluginTy final : public GenericPluginTy {
public:
  explicit AMDGPUPluginTy(const Settings &Config)
      : GenericPluginTy({OL_PLATFORM_BACKEND_AMDGPU, "AMDGPU", "AMD",
                         ImageFamily::AMD, BatchKind::Submitted}),
        Config(Config) {}

  Expected<DeviceList> findDevices() override {
    if (Error Err = Machine.emplace(Config).start()) {
      Machine.reset();
      return Err;
    }
    DeviceList Devices;
    for (const std::unique_ptr<GPU> &Hardware : Machine->GPUs) {
      auto Found = std::make_unique<WholeDevice>(*Machine, *Hardware);
      if (Error Err = Found->describe(Devices.size()))
        return withContext(std::move(Err), "asking about GPU {0}",
                           Devices.size());
      Devices.push_back(std::move(Found));
    }
    return Devices;
  }

  /// HSA has no contexts. An agent takes their place in its calls.
  Expected<std::unique_ptr<GenericContextTy>>
  createContext(ArrayRef<GenericDeviceTy *> Devices) override {
    return createDeviceContext(Devices, "hsa_agent_t",
                               [](GenericDeviceTy &Device) -> Expected<void *> {
                                 return *Device.Info.NativeHandle;
                               });
  }

private:
  const Settings &Config;
  std::optional<System> Machine;
};

} // namespace
} // namespace amdgpu

std::unique_ptr<GenericPluginTy> createAMDGPUPlugin(const Settings &Config) {
  return std::make_unique<amdgpu::AMDGPUPluginTy>(Config);
}

} // namespace offload
