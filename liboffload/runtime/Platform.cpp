// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "runtime/Platform.h"

namespace offload {

void Platform::start() {
  if (IsStarted)
    return;
  std::lock_guard Guard(Lock);
  if (IsStarted)
    return;
  GenericPluginTy::DeviceList Found;
  if (Error Err = Plugin->findDevices().moveInto(Found))
    NoDevicesReason = llvm::toString(std::move(Err));
  else if (Found.empty())
    NoDevicesReason = "the driver reports no devices";
  for (std::unique_ptr<GenericDeviceTy> &Native : Found)
    Devices.push_back(std::make_unique<Device>(Env, *Plugin, std::move(Native),
                                               Devices.size()));
  if (Error Err = OnStart(Devices)) {
    NoDevicesReason = llvm::toString(std::move(Err));
    Devices.clear();
  }
  IsStarted = true;
}

} // namespace offload
