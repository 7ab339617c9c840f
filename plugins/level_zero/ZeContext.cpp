// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "level_zero/ZeContext.h"

#include "support/Waiting.h"

namespace offload {
namespace {

/// How long an allocation that failed waits for deferred frees. The work that
/// holds them up could be waiting for the caller.
constexpr Clock::duration DeferredFreeWait = std::chrono::seconds(10);

} // namespace

Expected<std::unique_ptr<GenericContextTy>>
ZeContextTy::create(ArrayRef<GenericDeviceTy *> Devices) {
  std::unique_ptr<ZeContextTy> Context(new ZeContextTy(Devices));
  const ZeLoader &Ze = Context->Ze;
  ze_context_desc_t Plain = {ZE_STRUCTURE_TYPE_CONTEXT_DESC};
  ze_context_handle_t Handle = nullptr;
  if (Error Err = ZE_CALL(zeContextCreate, Context->Memory.Driver.Handle,
                          &Plain, &Handle))
    return Err;
  Context->Memory.Handle = Handle;
  return Context;
}

ZeContextTy::~ZeContextTy() {
  Memory.Driver.removeExposed(*this);
  if (!Memory.Handle || !mayDestroy())
    return;
  Events.clear();
  TimedEvents.clear();
  for (void *Address : Deferred)
    Ze.zeMemFree(Memory.Handle, Address);
  Memory.destroy();
}

Expected<void *> ZeContextTy::nativeHandle() {
  Memory.Driver.addExposed(*this, Memory.Handle);
  return Memory.Handle;
}

Expected<void *> ZeContextTy::allocate(ZeDeviceTy &Device, ol_alloc_type_t Kind,
                                       size_t Size) {
  if (Memory.Driver.CanFreeBlocking)
    return Memory.allocate(Device, Kind, Size);
  Clock::time_point Limit = Clock::now() + DeferredFreeWait;
  for (PollingPace Pace;; Pace.sleep()) {
    Expected<bool> NoneLeft = freeDeferred();
    if (!NoneLeft)
      return NoneLeft.takeError();
    Expected<void *> Address = Memory.allocate(Device, Kind, Size);
    if (Address || *NoneLeft || Clock::now() > Limit)
      return Address;
    if (Error Err = Address.takeError();
        codeOf(Err) != OL_ERRC_OUT_OF_RESOURCES)
      return Err;
    else
      llvm::consumeError(std::move(Err));
  }
}

/// With indirect access, any kernel in flight may hold any allocation, so the
/// memory cannot simply be freed although no work of ours uses it.
Error ZeContextTy::release(void *Address) {
  if (!mayDestroy())
    return Error::success();
  if (Memory.Driver.CanFreeBlocking)
    return Memory.Driver.free(Memory.Handle, Address);
  {
    std::lock_guard Guard(Lock);
    Deferred.push_back(Address);
  }
  return freeDeferred().takeError();
}

Expected<bool> ZeContextTy::freeDeferred() {
  std::lock_guard Guard(Lock);
  if (Deferred.empty())
    return true;
  std::vector<std::unique_lock<ZeList::ListLock>> Stopped;
  for (ZeList *List : Lists)
    if (!Stopped.emplace_back(List->lockIfIdle()))
      return false;
  Error First = Error::success();
  for (void *Address : std::exchange(Deferred, {}))
    keepFirst(First, Memory.Driver.free(Memory.Handle, Address));
  if (First)
    return First;
  return true;
}

Expected<bool> ZeContextTy::unlessFailed(ZeDeviceTy &Device,
                                         Expected<bool> Answer) {
  if (!Answer)
    return Answer;
  uint32_t *Word =
      Memory.memberFor(Device).TrapWord.load(std::memory_order_acquire);
  if (Word && LLVM_UNLIKELY(std::atomic_ref(*Word).load() != 0))
    return Device.fail(makeError(OL_ERRC_UNKNOWN, "a kernel has trapped"));
  if (Error Err = Device.checkHealth())
    return Err;
  // The work may be waiting for a peer in vain. The core fails it for that.
  if (!*Answer && Memory.anyDevice(&ZeDeviceTy::isLost)) {
    Events.signalForLostDevices();
    TimedEvents.signalForLostDevices();
  }
  return Answer;
}

void ZeContextTy::addList(ZeList &List) {
  std::lock_guard Guard(Lock);
  Lists.push_back(&List);
}

void ZeContextTy::removeList(ZeList &List, bool IsOurs) {
  bool MayDestroy = mayDestroy();
  if (MayDestroy && IsOurs && !List.waitUntilStopped()) {
    Abandoned = true;
    MayDestroy = false;
  }
  std::unique_lock Guard(Lock);
  llvm::erase(Lists, &List);
  Guard.unlock();
  if (!MayDestroy)
    List.abandon();
  else if (IsOurs)
    Ze.zeCommandListDestroy(List.List);
}

bool ZeContextTy::mayDestroy() {
  if (Ze.isGone())
    return false;
  if (!Memory.anyDevice(&ZeDeviceTy::hasFailed))
    return !Abandoned;
  std::lock_guard Guard(Lock);
  for (ZeList *List : Lists)
    if (!Abandoned && List->Device.hasFailed() && !List->waitUntilStopped())
      Abandoned = true;
  return !Abandoned;
}

} // namespace offload
