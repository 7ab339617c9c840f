// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "level_zero/ZePins.h"

#include "llvm/Support/Endian.h"
#include "llvm/Support/MathExtras.h"

#include <unistd.h>

namespace offload {

/// The bounds of a range's mappings. A neighbour may share the first and the
/// last page, and outlive the rest.
ZePins::CutList ZePins::cutsOf(uintptr_t Start, size_t Size) const {
  if (Chosen == Way::Import)
    return {Start, Start + Size};
  const auto Page = uintptr_t(sysconf(_SC_PAGESIZE));
  const uintptr_t End = Start + Size;
  CutList Cuts = {llvm::alignDown(Start, Page), llvm::alignTo(Start, Page),
                  llvm::alignDown(End, Page), llvm::alignTo(End, Page)};
  llvm::sort(Cuts);
  Cuts.erase(llvm::unique(Cuts), Cuts.end());
  return Cuts;
}

ZePins::~ZePins() {
  for (ze_context_handle_t Context : llvm::make_second_range(Contexts))
    if (Context && !Ze.isGone())
      Ze.zeContextDestroy(Context);
}

/// Until August 2026, Intel's driver took a mapping for its own memory, and so
/// cached it when it was freed and handed it out again. That does no harm to a
/// page that is there for nothing else.
bool ZePins::freesMappings(ze_device_handle_t User) {
  constexpr size_t PageSize = 4096;
  alignas(PageSize) static char Probe[PageSize];
  static std::atomic<bool> KeepsMappings = false;
  if (KeepsMappings || llvm::errorToBool(map(User, uintptr_t(Probe), PageSize)))
    return false;
  ze_memory_allocation_properties_t Known = {
      ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES};
  Ze.zeMemGetAllocProperties(Contexts[User], Probe, &Known, nullptr);
  llvm::consumeError(unmap(User, uintptr_t(Probe)));
  KeepsMappings = Known.type != ZE_MEMORY_TYPE_HOST_IMPORTED;
  return !KeepsMappings;
}

ZePins::Way ZePins::chooseWay(ze_device_handle_t User) {
  if (Ze.zeContextCreateEx &&
      Driver.hasExtension(ZE_EXTERNAL_MEMORY_MAPPING_EXT_NAME) &&
      (!Driver.CachesHostMemory || freesMappings(User)))
    return Way::Map;
  auto Find = [&](const char *Name, auto &Function) {
    return Ze.zeDriverGetExtensionFunctionAddress(
               Driver.Handle, Name, reinterpret_cast<void **>(&Function)) ==
               ZE_RESULT_SUCCESS &&
           Function;
  };
  return Find("zexDriverImportExternalPointer", Import) &&
                 Find("zexDriverReleaseImportedPointer", ReleaseImport)
             ? Way::Import
             : Way::None;
}

/// Both import for a null \p User.
Error ZePins::map(ze_device_handle_t User, uintptr_t Start, size_t Size) {
  if (!User)
    return Ze.check(
        Import(Driver.Handle, reinterpret_cast<void *>(Start), Size),
        "zexDriverImportExternalPointer");
  ze_context_desc_t Plain = {ZE_STRUCTURE_TYPE_CONTEXT_DESC};
  ze_context_handle_t &Context = Contexts[User];
  if (!Context)
    if (Error Err = ZE_CALL(zeContextCreateEx, Driver.Handle, &Plain, 1, &User,
                            &Context))
      return Err;
  ze_external_memmap_sysmem_ext_desc_t Existing = {
      ZE_STRUCTURE_TYPE_EXTERNAL_MEMMAP_SYSMEM_EXT_DESC,
      Driver.CanRelaxLimits ? &RelaxedLimits : nullptr,
      reinterpret_cast<void *>(Start), Size};
  ze_host_mem_alloc_desc_t Host = {ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC,
                                   &Existing};
  void *Same = nullptr;
  return ZE_CALL(zeMemAllocHost, Context, &Host, Size, 0, &Same);
}

Error ZePins::unmap(ze_device_handle_t User, uintptr_t Start) {
  void *Address = reinterpret_cast<void *>(Start);
  if (User)
    return Driver.free(Contexts[User], Address);
  return Ze.isGone() ? Error::success()
                     : Ze.check(ReleaseImport(Driver.Handle, Address),
                                "zexDriverReleaseImportedPointer");
}

Error ZePins::retain(ze_device_handle_t User, uintptr_t Start, size_t Size) {
  if (auto Known = Mappings.find(Start); Known == Mappings.end()) {
    if (Error Err = map(User, Start, Size))
      return Err;
  } else if (Known->second.User != User) {
    return makeError(OL_ERRC_UNSUPPORTED,
                     "the page at {0:x} is registered with another GPU, and "
                     "Intel's driver maps a page for only one",
                     Start);
  }
  std::lock_guard Guard(MapLock);
  Mappings[Start] = {Size, User, Mappings[Start].NumRanges + 1};
  Any = true;
  ++NumChanges;
  return Error::success();
}

Error ZePins::release(ArrayRef<uintptr_t> Cuts) {
  Error First = Error::success();
  for (uintptr_t Start : Cuts.drop_back()) {
    std::unique_lock Guard(MapLock);
    if (--Mappings[Start].NumRanges != 0)
      continue;
    const ze_device_handle_t User = Mappings.extract(Start).mapped().User;
    Any = !Mappings.empty();
    ++NumChanges;
    Guard.unlock();
    keepFirst(First, unmap(User, Start));
  }
  return First;
}

Error ZePins::pin(ze_device_handle_t User, void *Address, size_t Size,
                  bool IsOptional) {
  std::lock_guard Guard(ChangeLock);
  if (Chosen == Way::None)
    Chosen = chooseWay(User);
  if (Chosen == Way::None)
    return IsOptional
               ? Error::success()
               : makeError(
                     OL_ERRC_UNSUPPORTED,
                     "the driver lacks " ZE_EXTERNAL_MEMORY_MAPPING_EXT_NAME
                     ", and the device cannot reach the system's memory");
  if (Chosen == Way::Import)
    User = nullptr;
  const CutList Cuts = cutsOf(uintptr_t(Address), Size);
  for (size_t End = 1; End < Cuts.size(); ++End)
    if (Error Err = retain(User, Cuts[End - 1], Cuts[End] - Cuts[End - 1])) {
      keepFirst(Err, release(ArrayRef(Cuts).take_front(End)));
      return Err;
    }
  Pinned.emplace(uintptr_t(Address), Size);
  return Error::success();
}

Error ZePins::unpin(void *Address) {
  std::lock_guard Guard(ChangeLock);
  auto Found = Pinned.extract(uintptr_t(Address));
  return Found ? release(cutsOf(Found.key(), Found.mapped()))
               : Error::success();
}

std::optional<ZePins::Mapping> ZePins::mappingAt(uintptr_t Address) {
  std::shared_lock Guard(MapLock);
  auto After = Mappings.upper_bound(Address);
  if (After != Mappings.begin())
    if (auto &[Start, Found] = *std::prev(After); Address - Start < Found.Size)
      return Found;
  return std::nullopt;
}

bool ZePins::serves(ze_device_handle_t User, const void *Address) {
  const std::optional<Mapping> Found = mappingAt(uintptr_t(Address));
  return Found && (!Found->User || Found->User == User);
}

Error ZePins::checkEachArgument(ze_device_handle_t User,
                                const KernelInfoTy &Kernel,
                                const LaunchTy &Launch) {
  for (size_t Index = 0; Kernel.Params && Index < Launch.NumArgs; ++Index) {
    const auto *Bytes = static_cast<const char *>(Launch.Args[Index]);
    const bool IsPointer =
        (*Kernel.Params)[Index].Kind == OLX_PARAM_KIND_POINTER;
    for (size_t At = 0; Bytes && At + sizeof(void *) <= Launch.ArgSizes[Index];
         At += sizeof(void *)) {
      const std::optional<Mapping> Found =
          mappingAt(llvm::support::endian::read64le(Bytes + At));
      if (Found && Found->User && Found->User != User && IsPointer)
        return makeError(OL_ERRC_INVALID_DEVICE,
                         "argument {0} points to memory that is registered "
                         "with another Intel GPU",
                         Index);
      if (Found && !Found->User && !IsPointer)
        return makeError(OL_ERRC_UNSUPPORTED,
                         "argument {0} holds an address of registered memory, "
                         "which this driver takes only as a pointer parameter; "
                         "Intel's drivers after 26.31 take it anywhere",
                         Index);
    }
  }
  return Error::success();
}

size_t ZePins::findWholePart(uintptr_t Start, size_t Size) {
  std::shared_lock Guard(MapLock);
  auto After = Mappings.upper_bound(Start);
  if (After != Mappings.begin())
    if (auto &[Base, Found] = *std::prev(After); Start - Base < Found.Size)
      return std::min(Size, Found.Size - (Start - Base));
  return After == Mappings.end() ? Size : std::min(Size, After->first - Start);
}

} // namespace offload
