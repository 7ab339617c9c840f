// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "amdgpu/AMDGPUPlugin.h"

#include "amdgpu/AMDGPUDevice.h"
#include "common/CompilerABI.h"

namespace offload {
namespace amdgpu {
namespace {

/// HSA has no contexts. An agent takes their place in its calls.
class AMDGPUContextTy final : public GenericContextTy {
public:
  explicit AMDGPUContextTy(GenericDeviceTy *OnlyDevice)
      : OnlyDevice(OnlyDevice) {}

  Expected<void *> nativeHandle() override {
    if (!OnlyDevice)
      return makeError(OL_ERRC_UNSUPPORTED,
                       "a context of several GPUs has no single hsa_agent_t");
    return *OnlyDevice->Info.NativeHandle;
  }

private:
  GenericDeviceTy *const OnlyDevice;
};

class AMDGPUPluginTy final : public GenericPluginTy {
public:
  explicit AMDGPUPluginTy(const Settings &Config) : Config(Config) {}

  ol_platform_backend_t backend() const override {
    return OL_PLATFORM_BACKEND_AMDGPU;
  }
  StringRef name() const override { return "AMDGPU"; }
  StringRef vendor() const override { return "AMD"; }
  bool recognizes(StringRef Image) const override {
    return CodeObject::recognizes(Image);
  }
  std::optional<BitcodeUseTy> bitcodeUse() const override {
    return BitcodeUseTy{"amdgcn", compiler_abi::CodeObject};
  }

  Expected<std::vector<ImageInfoTy>> describeImage(StringRef Image) override {
    Expected<std::vector<CodeObject>> All = CodeObject::readAll(Image);
    if (!All)
      return All.takeError();
    std::vector<ImageInfoTy> Descriptions;
    for (const CodeObject &Each : *All)
      Descriptions.push_back(Each.describe());
    return Descriptions;
  }

  Expected<DeviceList> findDevices() override {
    if (Error Err = System::open(Config).moveInto(Machine))
      return Err;
    DeviceList Devices;
    for (const std::unique_ptr<GPU> &Each : Machine->GPUs) {
      auto Found = std::make_unique<AMDGPUDeviceTy>(*Each);
      if (Error Err = Found->describe(Devices.size()))
        return withContext(std::move(Err), "asking about GPU {0}",
                           Devices.size());
      Devices.push_back(std::move(Found));
    }
    return Devices;
  }

  Expected<std::unique_ptr<GenericContextTy>>
  createContext(ArrayRef<GenericDeviceTy *> Devices) override {
    return std::make_unique<AMDGPUContextTy>(
        Devices.size() == 1 ? Devices.front() : nullptr);
  }

private:
  const Settings &Config;
  std::unique_ptr<System> Machine;
};

} // namespace
} // namespace amdgpu

std::unique_ptr<GenericPluginTy> createAMDGPUPlugin(const Settings &Config) {
  return std::make_unique<amdgpu::AMDGPUPluginTy>(Config);
}

} // namespace offload
