// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "level_zero/ZeDevice.h"

namespace offload {

Error ZeDeviceTy::describeFailure(ze_result_t Result, const char *Function) {
  // Intel's driver says this of any submission that fails, also after a hang.
  if (Result == ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY &&
      Ze.zeDeviceGetStatus(Handle) == ZE_RESULT_ERROR_DEVICE_LOST)
    Result = ZE_RESULT_ERROR_DEVICE_LOST;
  Error Err = ZeLoader::describe(Result, Function);
  if (scopeOf(Err) != ErrorScope::Device)
    return Err;
  Lost = true;
  return fail(std::move(Err));
}

Error ZeDeviceTy::fail(Error Err) {
  OffloadError Cause =
      takeDetails(withScope(std::move(Err), ErrorScope::Device));
  std::lock_guard Guard(Lock);
  if (!Failure)
    Failure = Cause;
  Failed = true;
  return failure();
}

Error ZeDeviceTy::failure() { return llvm::make_error<OffloadError>(*Failure); }

Expected<bool> ZeDeviceTy::isReady(ze_result_t Result, const char *Function) {
  if (Result == ZE_RESULT_SUCCESS)
    return true;
  if (Result != ZE_RESULT_NOT_READY)
    return describeFailure(Result, Function);
  // Only a wait without end is promised to notice a lost device; to a query its
  // work may just look unfinished. Asking takes a system call.
  if (StatusIsDue())
    if (ze_result_t Status = Ze.zeDeviceGetStatus(Handle);
        Status == ZE_RESULT_ERROR_DEVICE_LOST ||
        Status == ZE_RESULT_ERROR_DEVICE_REQUIRES_RESET)
      return describeFailure(Status, "zeDeviceGetStatus");
  return false;
}

Expected<void *> ZeDeviceTy::pin(void *Address, size_t Size) {
  if (Error Err = Pins.pin(Handle, Address, Size, Info.ReachesPageableMemory))
    return Err;
  return Address;
}

Error ZeDeviceTy::unpin(void *Address) { return Pins.unpin(Address); }

Expected<ForeignMemoryTy> ZeDeviceTy::locate(const void *Address, size_t Size) {
  Expected<ZeDriver::Range> Found = Driver.find(Address);
  if (!Found)
    return Found.takeError();
  Found->IsOwn =
      Found->Kind != ForeignMemoryTy::Device || Found->Holder == Handle;
  if (Size <= Found->Size)
    return ForeignMemoryTy(*Found);
  if (Found->Kind <= ForeignMemoryTy::Pinned)
    return ForeignMemoryTy();
  return makeError(OL_ERRC_INVALID_SIZE,
                   "the {0} bytes at {1} overrun the {2} bytes of device "
                   "memory there",
                   Size, Address, Found->Size);
}

bool ZeDeviceTy::canReach(GenericDeviceTy &Peer) {
  std::lock_guard Guard(Lock);
  auto [Known, IsNew] = Peers.emplace(&Peer, false);
  ze_bool_t Linked = false;
  if (IsNew)
    Known->second =
        Ze.zeDeviceCanAccessPeer(Handle, static_cast<ZeDeviceTy &>(Peer).Handle,
                                 &Linked) == ZE_RESULT_SUCCESS &&
        Linked;
  return Known->second;
}

} // namespace offload
