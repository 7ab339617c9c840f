// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "level_zero/ZeDriver.h"

#include "level_zero/ZeContext.h"

namespace offload {

Error ZeDriver::describe() {
  if (Error Err = ZE_CALL(zeDriverGetApiVersion, Handle, &Version))
    return Err;
  if (Error Err =
          listOf(ze_driver_extension_properties_t{},
                 [&](uint32_t *Count, ze_driver_extension_properties_t *Items) {
                   return ZE_CALL(zeDriverGetExtensionProperties, Handle, Count,
                                  Items);
                 })
              .moveInto(Extensions))
    return Err;

  ze_driver_memory_free_ext_properties_t Freeing = {
      ZE_STRUCTURE_TYPE_DRIVER_MEMORY_FREE_EXT_PROPERTIES};
  ze_driver_properties_t Properties = {ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES};
  if (Ze.zeMemFreeExt && hasExtension(ZE_MEMORY_FREE_POLICIES_EXT_NAME))
    Properties.pNext = &Freeing;
  if (Error Err = ZE_CALL(zeDriverGetProperties, Handle, &Properties))
    return Err;
  CanFreeBlocking = (Freeing.freePolicies &
                     ZE_DRIVER_MEMORY_FREE_POLICY_EXT_FLAG_BLOCKING_FREE) != 0;
  CanRelaxLimits = hasExtension(ZE_RELAXED_ALLOCATION_LIMITS_EXP_NAME) ||
                   hasExtension("ZE_extension_relaxed_allocation_limits");
  VersionText = llvm::formatv("{0} (API {1}.{2})", Properties.driverVersion,
                              ZE_MAJOR_VERSION(unsigned(Version)),
                              ZE_MINOR_VERSION(unsigned(Version)));
  return Error::success();
}

bool ZeDriver::hasExtension(StringRef Name) const {
  return llvm::any_of(Extensions,
                      [&](const auto &Each) { return Name == Each.name; });
}

Error ZeDriver::free(ze_context_handle_t Context, void *Address) const {
  if (Ze.isGone())
    return Error::success();
  if (!CanFreeBlocking)
    return ZE_CALL(zeMemFree, Context, Address);
  ze_memory_free_ext_desc_t Blocking = {
      ZE_STRUCTURE_TYPE_MEMORY_FREE_EXT_DESC, nullptr,
      ZE_DRIVER_MEMORY_FREE_POLICY_EXT_FLAG_BLOCKING_FREE};
  return ZE_CALL(zeMemFreeExt, Context, &Blocking, Address);
}

Expected<ZeDriver::Range> ZeDriver::find(const void *Address) {
  std::shared_lock Guard(Lock);
  if (auto After = Variables.upper_bound(uintptr_t(Address));
      After != Variables.begin()) {
    auto [Start, Found] = *std::prev(After);
    if (size_t Offset = uintptr_t(Address) - Start; Offset < Found.Size)
      return Range{Found.Kind, Found.Owner, Found.Size - Offset};
  }

  for (ZeContextTy *Context : Exposed) {
    ze_memory_allocation_properties_t Properties = {
        ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES};
    if (Error Err = ZE_CALL(zeMemGetAllocProperties, Context->Handle, Address,
                            &Properties, nullptr))
      return Err;
    if (Properties.type == ZE_MEMORY_TYPE_UNKNOWN)
      continue;
    void *Start = nullptr;
    size_t Size = 0;
    if (Error Err = ZE_CALL(zeMemGetAddressRange, Context->Handle, Address,
                            &Start, &Size))
      return Err;
    bool IsDevices = Properties.type == ZE_MEMORY_TYPE_DEVICE ||
                     Properties.type == ZE_MEMORY_TYPE_SHARED;
    return Range{IsDevices ? ForeignMemory::Device : ForeignMemory::Pinned,
                 Context, Size - (uintptr_t(Address) - uintptr_t(Start))};
  }
  return Range();
}

void ZeDriver::addVariable(void *Address, size_t Size, ZeContextTy &Owner) {
  std::lock_guard Guard(Lock);
  Variables[uintptr_t(Address)] = {ForeignMemory::Device, &Owner, Size};
}

void ZeDriver::removeVariable(void *Address) {
  std::lock_guard Guard(Lock);
  Variables.erase(uintptr_t(Address));
}

void ZeDriver::addExposed(ZeContextTy &Context) {
  std::lock_guard Guard(Lock);
  if (!llvm::is_contained(Exposed, &Context))
    Exposed.push_back(&Context);
}

void ZeDriver::removeExposed(ZeContextTy &Context) {
  std::lock_guard Guard(Lock);
  llvm::erase(Exposed, &Context);
}

} // namespace offload
