// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "core/Platform.h"

#include "core/Handles.h"
#include "core/Lifecycle.h"

#include "llvm/ADT/STLExtras.h"

namespace offload {

Platform::Platform(Runtime &Owner, std::unique_ptr<GenericPluginTy> Plugin)
    : Owner(Owner), Plugin(std::move(Plugin)) {}

Platform::~Platform() {
  for (const std::unique_ptr<Device> &Each : Devices)
    llvm::consumeError(handles::Devices.remove(Each->Handle));
  if (Handle)
    llvm::consumeError(handles::Platforms.remove(Handle));
}

Error Platform::publish() {
  return handles::Platforms.add(this).moveInto(Handle);
}

Error Platform::close() {
  Error Unreported = Registered.removeAll();
  for (const std::unique_ptr<Device> &Each : Devices)
    if (Failure *Fault = Each->Fault.get(); Fault && !Fault->isReported())
      keepFirst(Unreported, Fault->raise());
  return Unreported;
}

ArrayRef<std::unique_ptr<Device>> Platform::devices() {
  start();
  return Devices;
}

const std::string &Platform::noDevicesReason() {
  start();
  return NoDevicesReason;
}

void Platform::addRPCCallback(ol_platform_rpc_cb_t Callback) {
  start();
  std::lock_guard Guard(Lock);
  if (!llvm::is_contained(RPCCallbacks, Callback))
    RPCCallbacks.push_back(Callback);
}

void Platform::start() {
  if (Started)
    return;
  std::lock_guard Guard(Lock);
  if (Started)
    return;
  std::string Problem = llvm::toString(findDevices());
  if (Devices.empty())
    NoDevicesReason =
        Problem.empty() ? "the driver reports no devices" : Problem;
  stopAtExitBefore(Plugin->backend());
  Started = true;
}

Error Platform::findDevices() {
  Expected<GenericPluginTy::DeviceList> Found = Plugin->findDevices();
  if (!Found)
    return Found.takeError();
  for (std::unique_ptr<GenericDeviceTy> &Native : *Found) {
    auto Added =
        std::make_unique<Device>(*this, std::move(Native), Devices.size());
    if (Error Err = handles::Devices.add(Added.get()).moveInto(Added->Handle))
      return Err;
    Devices.push_back(std::move(Added));
  }
  return Error::success();
}

} // namespace offload
