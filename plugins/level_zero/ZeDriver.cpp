// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "level_zero/ZeDriver.h"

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
  AppendsLists = Ze.zeCommandListImmediateAppendCommandListsExp &&
                 hasVersion(ZE_API_VERSION_1_14);
  VersionText = llvm::formatv("{0} (API {1}.{2})", Properties.driverVersion,
                              ZE_MAJOR_VERSION(unsigned(Version)),
                              ZE_MINOR_VERSION(unsigned(Version)));
  return Error::success();
}

bool ZeDriver::hasExtension(StringRef Name) const {
  return llvm::any_of(Extensions,
                      [&](const auto &Known) { return Name == Known.name; });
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
      return Range{ForeignMemoryTy(Found), Found.Holder, Found.Size - Offset};
  }

  Range Found;
  for (auto [Context, Native] : Exposed) {
    ze_device_handle_t Device = nullptr;
    ze_memory_allocation_properties_t Properties = {
        ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES};
    if (Error Err = ZE_CALL(zeMemGetAllocProperties, Native, Address,
                            &Properties, &Device))
      return Err;
    if (Properties.type == ZE_MEMORY_TYPE_UNKNOWN)
      continue;
    // Intel's driver answers so in every context, and lets all of them use it.
    if (Found.Context) {
      Found.Context = nullptr;
      break;
    }
    void *Start = nullptr;
    size_t Size = 0;
    if (Error Err =
            ZE_CALL(zeMemGetAddressRange, Native, Address, &Start, &Size))
      return Err;
    const auto Kind =
        Properties.type == ZE_MEMORY_TYPE_DEVICE   ? ForeignMemoryTy::Device
        : Properties.type == ZE_MEMORY_TYPE_SHARED ? ForeignMemoryTy::Managed
                                                   : ForeignMemoryTy::Pinned;
    Found = {{Kind, Context},
             Device,
             Size - (uintptr_t(Address) - uintptr_t(Start))};
  }
  return Found;
}

void ZeDriver::addVariable(void *Address, const Range &Variable) {
  std::lock_guard Guard(Lock);
  Variables[uintptr_t(Address)] = Variable;
}

void ZeDriver::removeVariable(void *Address) {
  std::lock_guard Guard(Lock);
  Variables.erase(uintptr_t(Address));
}

void ZeDriver::addExposed(GenericContextTy &Context,
                          ze_context_handle_t Native) {
  std::lock_guard Guard(Lock);
  Exposed[&Context] = Native;
}

void ZeDriver::removeExposed(GenericContextTy &Context) {
  std::lock_guard Guard(Lock);
  Exposed.erase(&Context);
}

} // namespace offload
