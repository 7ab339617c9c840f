// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "level_zero/ZeDevice.h"

#include "common/Waiting.h"
#include "level_zero/ZeProgram.h"
#include "level_zero/ZeQueue.h"

namespace offload {
namespace {

constexpr Clock::duration StatusPeriod = std::chrono::milliseconds(20);

ZeContextTy &own(GenericContextTy &Context) {
  return static_cast<ZeContextTy &>(Context);
}

} // namespace

Error ZeDeviceTy::refuse(ze_result_t Result, const char *Function) {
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
    return refuse(Result, Function);
  // Only a wait without end is promised to notice a lost device; to a query its
  // work may just look unfinished. Asking takes a system call.
  int64_t Now = Clock::now().time_since_epoch().count();
  int64_t Due = NextStatusCheck.load(std::memory_order_relaxed);
  if (Now >= Due &&
      NextStatusCheck.compare_exchange_strong(Due, Now + StatusPeriod.count()))
    if (ze_result_t Status = Ze.zeDeviceGetStatus(Handle);
        Status == ZE_RESULT_ERROR_DEVICE_LOST ||
        Status == ZE_RESULT_ERROR_DEVICE_REQUIRES_RESET)
      return refuse(Status, "zeDeviceGetStatus");
  return false;
}

Expected<void *> ZeDeviceTy::allocate(GenericContextTy &Context,
                                      ol_alloc_type_t Kind, size_t Size) {
  return own(Context).allocate(*this, Kind, Size);
}

Error ZeDeviceTy::release(GenericContextTy &Context, ol_alloc_type_t,
                          void *Address, size_t) {
  return own(Context).release(Address);
}

Expected<void *> ZeDeviceTy::pin(void *Address, size_t Size) {
  if (!Driver.hasExtension(ZE_EXTERNAL_MEMORY_MAPPING_EXT_NAME) &&
      !ReachesSystemMemory)
    return makeError(OL_ERRC_UNSUPPORTED,
                     "the driver lacks " ZE_EXTERNAL_MEMORY_MAPPING_EXT_NAME
                     ", and the device cannot reach the system's memory");
  if (Error Err = Pins.pin(Address, Size))
    return Err;
  return Address;
}

Error ZeDeviceTy::unpin(void *Address) { return Pins.unpin(Address); }

Expected<ForeignMemory> ZeDeviceTy::classify(const void *Address, size_t Size) {
  Expected<ZeDriver::Range> Found = Driver.find(Address);
  if (!Found)
    return Found.takeError();
  if (Size <= Found->Size)
    return Found->Kind;
  if (Found->Kind != ForeignMemory::Device)
    return ForeignMemory::Pageable;
  return makeError(OL_ERRC_INVALID_SIZE,
                   "the {0} bytes at {1} overrun the {2} bytes of device "
                   "memory there",
                   Size, Address, Found->Size);
}

GenericContextTy *ZeDeviceTy::contextOf(const void *Address) {
  auto Found = llvm::expectedToStdOptional(Driver.find(Address));
  return Found ? Found->Owner : nullptr;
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

Expected<std::unique_ptr<GenericQueueTy>>
ZeDeviceTy::createQueue(GenericContextTy &Context) {
  return createQueueWithPriority(Context, OLX_PRIORITY_NORMAL);
}

Expected<std::unique_ptr<GenericQueueTy>>
ZeDeviceTy::createQueueWithPriority(GenericContextTy &Context,
                                    olx_priority_t Priority) {
  return ZeQueueTy::create(own(Context), *this, Priority);
}

Expected<std::unique_ptr<GenericQueueTy>>
ZeDeviceTy::wrapQueue(GenericContextTy &Context, void *NativeHandle) {
  return ZeQueueTy::wrap(own(Context), *this,
                         static_cast<ze_command_list_handle_t>(NativeHandle));
}

Expected<std::unique_ptr<GenericMarkerTy>>
ZeDeviceTy::createMarker(GenericContextTy &Context, bool Timed) {
  return std::make_unique<ZeMarkerTy>(own(Context), *this, Timed);
}

Expected<unsigned> ZeDeviceTy::rankImage(StringRef Image) {
  Expected<ZeImage> Read = ZeImage::read(Image);
  if (!Read)
    return Read.takeError();
  if (!Read->IsNative && !TakesSPIRV)
    return makeError(OL_ERRC_INVALID_BINARY, "the driver takes no SPIR-V");
  // Only the driver knows which GPU a native binary suits.
  return Read->IsNative ? 1 : 2;
}

Expected<std::unique_ptr<GenericProgramTy>>
ZeDeviceTy::loadProgram(GenericContextTy &Context, const ImageTy &Image) {
  return ZeProgramTy::load(own(Context), *this, Image);
}

} // namespace offload
