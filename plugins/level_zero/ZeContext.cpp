// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "level_zero/ZeContext.h"

#include "common/Waiting.h"
#include "level_zero/ZeQueue.h"

namespace offload {
namespace {

constexpr size_t Alignment = 256;
/// How long an allocation that failed waits for deferred frees. The work that
/// holds them up could be waiting for the caller.
constexpr Clock::duration DeferredFreeWait = std::chrono::seconds(10);

} // namespace

ZeContextTy::ZeContextTy(ArrayRef<GenericDeviceTy *> Devices)
    : Ze(static_cast<ZeDeviceTy *>(Devices.front())->Ze),
      Driver(static_cast<ZeDeviceTy *>(Devices.front())->Driver),
      Events(*this, false), TimedEvents(*this, true) {
  for (GenericDeviceTy *Each : Devices)
    Members.emplace_back(*static_cast<ZeDeviceTy *>(Each));
}

Expected<std::unique_ptr<GenericContextTy>>
ZeContextTy::create(ArrayRef<GenericDeviceTy *> Devices) {
  std::unique_ptr<ZeContextTy> Made(new ZeContextTy(Devices));
  const ZeLoader &Ze = Made->Ze;
  ze_context_desc_t Plain = {ZE_STRUCTURE_TYPE_CONTEXT_DESC};
  ze_context_handle_t Handle = nullptr;
  if (Error Err =
          ZE_CALL(zeContextCreate, Made->Driver.Handle, &Plain, &Handle))
    return Err;
  Made->Handle = Handle;
  return Made;
}

ZeContextTy::~ZeContextTy() {
  Driver.removeExposed(*this);
  if (!Handle || !mayDestroy())
    return;
  Events.clear();
  TimedEvents.clear();
  for (void *Address : llvm::concat<void *>(OwnMemory, Deferred))
    Ze.zeMemFree(Handle, Address);
  Ze.zeContextDestroy(Handle);
}

Expected<void *> ZeContextTy::nativeHandle() {
  Driver.addExposed(*this);
  return Handle;
}

llvm::SmallVector<ze_device_handle_t> ZeContextTy::deviceHandles() const {
  return llvm::to_vector(llvm::map_range(
      Members, [](const Member &Each) { return Each.Device.Handle; }));
}

ZeContextTy::Member &ZeContextTy::memberFor(const ZeDeviceTy &Device) {
  return *llvm::find_if(
      Members, [&](const Member &Each) { return &Each.Device == &Device; });
}

Expected<void *> ZeContextTy::allocateOnce(ZeDeviceTy &Device,
                                           ol_alloc_type_t Kind, size_t Size) {
  ze_relaxed_allocation_limits_exp_desc_t Relaxed = {
      ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC, nullptr,
      ZE_RELAXED_ALLOCATION_LIMITS_EXP_FLAG_MAX_SIZE};
  bool IsLarge = llvm::any_of(Members, [&](const Member &Each) {
    return Size > Each.Device.MaxPlainAllocation;
  });
  const void *Limits = IsLarge && Driver.CanRelaxLimits ? &Relaxed : nullptr;
  ze_device_mem_alloc_desc_t OnDevice = {
      ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC, Limits};
  ze_host_mem_alloc_desc_t OnHost = {ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC,
                                     Kind == OL_ALLOC_TYPE_HOST ? Limits
                                                                : nullptr};
  void *Address = nullptr;
  if (Error Err =
          Kind == OL_ALLOC_TYPE_HOST
              ? ZE_CALL_ON(Device, zeMemAllocHost, Handle, &OnHost, Size,
                           Alignment, &Address)
          : Kind == OL_ALLOC_TYPE_MANAGED
              ? ZE_CALL_ON(Device, zeMemAllocShared, Handle, &OnDevice, &OnHost,
                           Size, Alignment, Device.Handle, &Address)
              : ZE_CALL_ON(Device, zeMemAllocDevice, Handle, &OnDevice, Size,
                           Alignment, Device.Handle, &Address))
    return Err;
  if (Kind != OL_ALLOC_TYPE_DEVICE)
    return Address;

  // Drivers back memory lazily, and would run out during some later launch. A
  // peer's kernel, too, finds it only if it is resident there.
  for (const Member &Each : Members) {
    ZeDeviceTy &User = Each.Device;
    if (&User != &Device && (User.isLost() || !User.canReach(Device)))
      continue;
    Error Err = ZE_CALL_ON(User, zeContextMakeMemoryResident, Handle,
                           User.Handle, Address, Size);
    // A peer's loss is for its own queues to report.
    if (&User != &Device && User.isLost())
      llvm::consumeError(std::move(Err));
    else if (Err) {
      Ze.zeMemFree(Handle, Address);
      return Err;
    }
  }
  return Address;
}

Expected<void *> ZeContextTy::allocate(ZeDeviceTy &Device, ol_alloc_type_t Kind,
                                       size_t Size) {
  if (Driver.CanFreeBlocking)
    return allocateOnce(Device, Kind, Size);
  Clock::time_point Limit = Clock::now() + DeferredFreeWait;
  for (PollingPace Pace;; Pace.sleep()) {
    Expected<bool> NoneLeft = freeDeferred();
    if (!NoneLeft)
      return NoneLeft.takeError();
    Expected<void *> Address = allocateOnce(Device, Kind, Size);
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
  if (Driver.CanFreeBlocking)
    return Driver.free(Handle, Address);
  {
    std::lock_guard Guard(QueuesLock);
    Deferred.push_back(Address);
  }
  return freeDeferred().takeError();
}

Expected<bool> ZeContextTy::freeDeferred() {
  std::lock_guard Guard(QueuesLock);
  if (Deferred.empty())
    return true;
  std::vector<std::unique_lock<std::mutex>> Stopped;
  for (ZeQueueTy *Each : Queues)
    if (!Stopped.emplace_back(Each->lockIfIdle()))
      return false;
  Error First = Error::success();
  for (void *Address : std::exchange(Deferred, {}))
    keepFirst(First, Driver.free(Handle, Address));
  if (First)
    return First;
  return true;
}

Expected<void *> ZeContextTy::allocateOwn(ZeDeviceTy &For, size_t Size) {
  Expected<void *> Address = allocateOnce(For, OL_ALLOC_TYPE_HOST, Size);
  std::lock_guard Guard(OwnLock);
  if (Address)
    OwnMemory.push_back(*Address);
  return Address;
}

Expected<uint32_t *> ZeContextTy::trapWord(ZeDeviceTy &Device) {
  std::atomic<uint32_t *> &Word = memberFor(Device).TrapWord;
  std::lock_guard Guard(TrapLock);
  if (!Word) {
    Expected<void *> Address = allocateOwn(Device, sizeof(uint32_t));
    if (!Address)
      return Address.takeError();
    Word = new (*Address) uint32_t(0);
  }
  return Word.load();
}

Expected<bool> ZeContextTy::unlessFailed(ZeDeviceTy &Device,
                                         Expected<bool> Answer) {
  if (!Answer)
    return Answer;
  uint32_t *Word = memberFor(Device).TrapWord.load(std::memory_order_acquire);
  if (Word && LLVM_UNLIKELY(std::atomic_ref(*Word).load() != 0))
    return Device.fail(makeError(OL_ERRC_UNKNOWN, "a kernel has trapped"));
  if (Error Err = Device.checkHealth())
    return Err;
  // The work may be waiting for a peer in vain. The core fails it for that.
  if (!*Answer && llvm::any_of(Members, [](const Member &Each) {
        return Each.Device.isLost();
      })) {
    Events.signalForLostDevices();
    TimedEvents.signalForLostDevices();
  }
  return Answer;
}

void ZeContextTy::addQueue(ZeQueueTy &Queue) {
  std::lock_guard Guard(QueuesLock);
  Queues.push_back(&Queue);
}

void ZeContextTy::removeQueue(ZeQueueTy &Queue) {
  std::lock_guard Guard(QueuesLock);
  llvm::erase(Queues, &Queue);
}

bool ZeContextTy::mayDestroy() {
  if (Ze.isGone())
    return false;
  if (llvm::none_of(Members,
                    [](const Member &Each) { return Each.Device.hasFailed(); }))
    return !Abandoned;
  std::lock_guard Guard(QueuesLock);
  for (ZeQueueTy *Each : Queues)
    if (!Abandoned && Each->Device.hasFailed() && !Each->waitUntilStopped())
      Abandoned = true;
  return !Abandoned;
}

} // namespace offload
