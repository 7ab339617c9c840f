// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "level_zero/ZeMemory.h"

namespace offload {

constexpr size_t Alignment = 256;

ZeMemory::ZeMemory(ArrayRef<GenericDeviceTy *> Devices)
    : Ze(static_cast<ZeDeviceTy *>(Devices.front())->Ze),
      Driver(static_cast<ZeDeviceTy *>(Devices.front())->Driver) {
  for (GenericDeviceTy *Device : Devices)
    Members.emplace_back(*static_cast<ZeDeviceTy *>(Device));
}

void ZeMemory::destroy() {
  for (void *Address : Internal)
    Ze.zeMemFree(Handle, Address);
  Ze.zeContextDestroy(Handle);
}

ZeMemory::Member &ZeMemory::memberFor(const ZeDeviceTy &Device) {
  return *llvm::find_if(
      Members, [&](const Member &Peer) { return &Peer.Device == &Device; });
}

Expected<void *> ZeMemory::allocate(ZeDeviceTy &Device, ol_alloc_type_t Kind,
                                    size_t Size) {
  bool IsLarge = llvm::any_of(Members, [&](const Member &Peer) {
    return Size > Peer.Device.MaxPlainAllocation;
  });
  const void *Limits =
      IsLarge && Driver.CanRelaxLimits ? &RelaxedLimits : nullptr;
  // A peer cannot read compressed memory, and the driver undoes the compression
  // only for the pointers that it sees.
  const ze_memory_compression_hints_ext_desc_t Plain = {
      ZE_STRUCTURE_TYPE_MEMORY_COMPRESSION_HINTS_EXT_DESC, Limits,
      ZE_MEMORY_COMPRESSION_HINTS_EXT_FLAG_UNCOMPRESSED};
  const bool IsForPeers =
      Kind == OL_ALLOC_TYPE_DEVICE && Members.size() > 1 &&
      Driver.hasExtension(ZE_MEMORY_COMPRESSION_HINTS_EXT_NAME);
  ze_device_mem_alloc_desc_t OnDevice = {
      ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC, IsForPeers ? &Plain : Limits};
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
  for (const Member &Peer : Members) {
    ZeDeviceTy &User = Peer.Device;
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

Expected<void *> ZeMemory::allocateInternal(ZeDeviceTy &For, size_t Size) {
  Expected<void *> Address = allocate(For, OL_ALLOC_TYPE_HOST, Size);
  std::lock_guard Guard(Lock);
  if (Address)
    Internal.push_back(*Address);
  return Address;
}

Expected<uint32_t *> ZeMemory::trapWord(ZeDeviceTy &Device) {
  std::atomic<uint32_t *> &Word = memberFor(Device).TrapWord;
  if (uint32_t *None = nullptr; !Word) {
    Expected<void *> Address = allocateInternal(Device, sizeof(uint32_t));
    if (!Address)
      return Address.takeError();
    Word.compare_exchange_strong(None, new (*Address) uint32_t(0));
  }
  return Word.load();
}

} // namespace offload
