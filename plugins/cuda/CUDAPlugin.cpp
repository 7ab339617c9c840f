// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "cuda/CUDAPlugin.h"

#include "common/CompilerABI.h"
#include "cuda/CUDADevice.h"
#include "cuda/CUDAImage.h"

namespace offload {
namespace {

/// Devices use their primary contexts, so that memory and streams are shared
/// with the CUDA runtime and the libraries on it.
class CUDAContextTy final : public GenericContextTy {
public:
  explicit CUDAContextTy(CUDADeviceTy *OnlyDevice) : OnlyDevice(OnlyDevice) {}

  Expected<void *> nativeHandle() override {
    if (!OnlyDevice)
      return makeError(OL_ERRC_UNSUPPORTED,
                       "a context of several GPUs has no single CUcontext");
    return OnlyDevice->primaryContext();
  }

private:
  CUDADeviceTy *const OnlyDevice;
};

class CUDAPluginTy final : public GenericPluginTy {
public:
  explicit CUDAPluginTy(const Settings &Config) : Config(Config) {}

  ol_platform_backend_t backend() const override {
    return OL_PLATFORM_BACKEND_CUDA;
  }
  StringRef name() const override { return "CUDA"; }
  StringRef vendor() const override { return "NVIDIA"; }
  bool recognizes(StringRef Image) const override {
    return CUDAImage::recognizes(Image);
  }
  std::optional<BitcodeUseTy> bitcodeUse() const override {
    return BitcodeUseTy{"nvptx64", compiler_abi::PTX};
  }

  Expected<std::vector<ImageInfoTy>> describeImage(StringRef Image) override {
    return CUDAImage::describe(Image);
  }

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
      auto Found = std::make_unique<CUDADeviceTy>(Driver, Config);
      if (Error Err = Found->describe(Ordinal))
        return withContext(std::move(Err), "asking about GPU {0}", Ordinal);
      Devices.push_back(std::move(Found));
    }
    return Devices;
  }

  Expected<std::unique_ptr<GenericContextTy>>
  createContext(ArrayRef<GenericDeviceTy *> Devices) override {
    return std::make_unique<CUDAContextTy>(
        Devices.size() == 1 ? static_cast<CUDADeviceTy *>(Devices.front())
                            : nullptr);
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
