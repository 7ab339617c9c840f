// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A backend, which starts when its devices are first asked for.

#ifndef OFFLOAD_CORE_PLATFORM_H
#define OFFLOAD_CORE_PLATFORM_H

#include "core/Device.h"
#include "memory/Registrations.h"

namespace offload {

class Platform {
public:
  Platform(Runtime &Owner, std::unique_ptr<GenericPluginTy> Plugin);
  ~Platform();

  /// Makes its handle.
  Error publish();
  /// Gives back what the application left, and any unreported failure.
  Error close();

  /// These start the backend.
  ArrayRef<std::unique_ptr<Device>> devices();
  const std::string &noDevicesReason();
  void addRPCCallback(ol_platform_rpc_cb_t Callback);

  bool isActive() const { return Started && !Devices.empty(); }

  Runtime &Owner;
  const std::unique_ptr<GenericPluginTy> Plugin;
  ol_platform_handle_t Handle = nullptr;
  Registrations Registered;

private:
  void start();
  Error findDevices();

  std::mutex Lock;
  std::atomic<bool> Started = false;
  std::vector<std::unique_ptr<Device>> Devices;
  std::string NoDevicesReason;
  std::vector<ol_platform_rpc_cb_t> RPCCallbacks;
};

} // namespace offload

#endif // OFFLOAD_CORE_PLATFORM_H
