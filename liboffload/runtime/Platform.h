// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A backend, which starts when its devices are first asked for.

#ifndef OFFLOAD_RUNTIME_PLATFORM_H
#define OFFLOAD_RUNTIME_PLATFORM_H

#include "device/Device.h"

namespace offload {

class Platform {
public:
  /// Gets the devices before anybody else does.
  using StartFn =
      llvm::unique_function<Error(ArrayRef<std::unique_ptr<Device>>)>;

  Platform(Environment &Env, std::unique_ptr<GenericPluginTy> Plugin,
           StartFn OnStart)
      : Plugin(std::move(Plugin)), Env(Env), OnStart(std::move(OnStart)) {}

  /// These start the backend.
  ArrayRef<std::unique_ptr<Device>> devices() {
    start();
    return Devices;
  }
  const std::string &noDevicesReason() {
    start();
    return NoDevicesReason;
  }
  /// None before it has started.
  ArrayRef<std::unique_ptr<Device>> startedDevices() const {
    return IsStarted ? ArrayRef(Devices) : ArrayRef<std::unique_ptr<Device>>();
  }

  const std::unique_ptr<GenericPluginTy> Plugin;
  ol_platform_handle_t Handle = nullptr;

private:
  void start();

  Environment &Env;
  StartFn OnStart;
  Mutex<Rank::Platform> Lock;
  std::atomic<bool> IsStarted = false;
  std::vector<std::unique_ptr<Device>> Devices;
  std::string NoDevicesReason;
};

} // namespace offload

#endif // OFFLOAD_RUNTIME_PLATFORM_H
