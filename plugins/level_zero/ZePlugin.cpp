// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The backend for Intel GPUs, on Level Zero.

#include "level_zero/ZeProgram.h"
#include "level_zero/ZeQueue.h"

#include <list>

namespace offload {
namespace {

class WholeZeDevice final : public ZeDeviceTy {
public:
  using ZeDeviceTy::ZeDeviceTy;

  Expected<void *> allocate(GenericContextTy &Context, ol_alloc_type_t Kind,
                            size_t Size) override {
    return cast(Context).allocate(*this, Kind, Size);
  }
  Error release(GenericContextTy &Context, ol_alloc_type_t, void *Address,
                size_t) override {
    return cast(Context).release(Address);
  }
  Expected<std::unique_ptr<GenericQueueTy>>
  createQueue(GenericContextTy &Context,
              const QueueOptionsTy &Options) override {
    return ZeQueueTy::create(cast(Context), *this, Options);
  }
  Expected<std::unique_ptr<GenericMarkerTy>>
  createMarker(GenericContextTy &Context, bool Timed) override {
    return std::make_unique<ZeMarkerTy>(cast(Context), *this, Timed);
  }
  Expected<std::unique_ptr<GenericBatchTy>>
  createBatch(GenericContextTy &, ArrayRef<BatchNodeTy>) override {
    return std::make_unique<ZeBatchTy>();
  }
  Expected<std::unique_ptr<GenericProgramTy>>
  loadProgram(GenericContextTy &Context, const Image &Code) override {
    return loadZeProgram(cast(Context), *this, Code);
  }

private:
  static ZeContextTy &cast(GenericContextTy &Context) {
    return static_cast<ZeContextTy &>(Context);
  }
};

class ZePluginTy final : public GenericPluginTy {
public:
  explicit ZePluginTy(const Settings &Config)
      : GenericPluginTy({OL_PLATFORM_BACKEND_LEVEL_ZERO, "LEVEL_ZERO", "Intel",
                         ImageFamily::Intel, BatchKind::Submitted}),
        Config(Config) {}

  Expected<DeviceList> findDevices() override {
    if (Error Err = Ze.load())
      return Err;
    Expected<DriverList> Handles = findDrivers();
    if (!Handles)
      return withContext(Handles.takeError(),
                         "the loader found no working GPU driver");
    // A broken driver or device does not hide the others.
    DeviceList Devices;
    Error First = Error::success();
    for (auto [Index, Handle] : llvm::enumerate(*Handles))
      keepFirst(First, withContext(addDriver(Handle, Devices),
                                   "asking about driver {0}", Index));
    if (Devices.empty() && First)
      return First;
    llvm::consumeError(std::move(First));
    return Devices;
  }

  Expected<std::unique_ptr<GenericContextTy>>
  createContext(ArrayRef<GenericDeviceTy *> Devices) override {
    return ZeContextTy::create(Devices);
  }

private:
  using DriverList = std::vector<ze_driver_handle_t>;

  /// The two ways must not be mixed, so the old one is only for when the new
  /// one gives nothing.
  Expected<DriverList> findDrivers() {
    ze_init_driver_type_desc_t Kinds = {ZE_STRUCTURE_TYPE_INIT_DRIVER_TYPE_DESC,
                                        nullptr, ZE_INIT_DRIVER_TYPE_FLAG_GPU};
    if (Ze.zeInitDrivers)
      if (auto Found = llvm::expectedToStdOptional(listOf<ze_driver_handle_t>(
              nullptr,
              [&](uint32_t *Count, ze_driver_handle_t *Items) {
                return ZE_CALL(zeInitDrivers, Count, Items, &Kinds);
              }));
          Found && !Found->empty())
        return *Found;
    if (Error Err = ZE_CALL(zeInit, ZE_INIT_FLAG_GPU_ONLY))
      return Err;
    return listOf<ze_driver_handle_t>(
        nullptr, [&](uint32_t *Count, ze_driver_handle_t *Items) {
          return ZE_CALL(zeDriverGet, Count, Items);
        });
  }

  Error addDriver(ze_driver_handle_t Handle, DeviceList &Devices) {
    ZeDriver &Driver = Drivers.emplace_back(Ze, Handle);
    if (Error Err = Driver.describe())
      return Err;
    ZePins &ItsPins = Pins.emplace_back(Driver);
    auto Handles = listOf<ze_device_handle_t>(
        nullptr, [&](uint32_t *Count, ze_device_handle_t *Items) {
          return ZE_CALL(zeDeviceGet, Handle, Count, Items);
        });
    if (!Handles)
      return Handles.takeError();

    Error First = Error::success();
    for (ze_device_handle_t Device : *Handles) {
      auto Found = std::make_unique<WholeZeDevice>(Driver, Device, ItsPins,
                                                   Config.LevelZeroMode);
      Found->Info.DriverId = Drivers.size() - 1;
      Expected<bool> IsGPU = Found->describe();
      if (IsGPU && *IsGPU)
        Devices.push_back(std::move(Found));
      keepFirst(First, IsGPU.takeError());
    }
    return First;
  }

  const Settings &Config;
  ZeLoader Ze;
  std::list<ZeDriver> Drivers;
  std::list<ZePins> Pins;
};

} // namespace

std::unique_ptr<GenericPluginTy> createLevelZeroPlugin(const Settings &Config) {
  return std::make_unique<ZePluginTy>(Config);
}

} // namespace offload
