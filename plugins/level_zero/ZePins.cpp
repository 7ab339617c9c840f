// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "level_zero/ZePins.h"

#include "llvm/Support/MathExtras.h"

#include <unistd.h>

namespace offload {

/// The bounds of a range's mappings. A neighbour may share the first and the
/// last page, and outlive the rest.
static llvm::SmallVector<uintptr_t, 4> cutsOf(uintptr_t Start, size_t Size) {
  const auto Page = uintptr_t(sysconf(_SC_PAGESIZE));
  const uintptr_t End = Start + Size;
  llvm::SmallVector<uintptr_t, 4> Cuts = {
      llvm::alignDown(Start, Page), llvm::alignTo(Start, Page),
      llvm::alignDown(End, Page), llvm::alignTo(End, Page)};
  llvm::sort(Cuts);
  Cuts.erase(llvm::unique(Cuts), Cuts.end());
  return Cuts;
}

ZePins::~ZePins() {
  for (const Mapper &Next : Mappers)
    if (Next.Context && !Ze.isGone())
      Ze.zeContextDestroy(Next.Context);
}

Error ZePins::map(Mapper &With, uintptr_t Start, size_t Size) {
  ze_context_desc_t Plain = {ZE_STRUCTURE_TYPE_CONTEXT_DESC};
  if (!With.Context)
    if (Error Err = ZE_CALL(zeContextCreate, With.Driver->Handle, &Plain,
                            &With.Context))
      return Err;
  ze_relaxed_allocation_limits_exp_desc_t Relaxed = {
      ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC, nullptr,
      ZE_RELAXED_ALLOCATION_LIMITS_EXP_FLAG_MAX_SIZE};
  ze_external_memmap_sysmem_ext_desc_t Existing = {
      ZE_STRUCTURE_TYPE_EXTERNAL_MEMMAP_SYSMEM_EXT_DESC,
      With.Driver->CanRelaxLimits ? &Relaxed : nullptr,
      reinterpret_cast<void *>(Start), Size};
  ze_host_mem_alloc_desc_t Host = {ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC,
                                   &Existing};
  void *Same = nullptr;
  return ZE_CALL(zeMemAllocHost, With.Context, &Host, Size, 0, &Same);
}

Error ZePins::unmap(ArrayRef<Mapper> With, uintptr_t Start) {
  Error First = Error::success();
  for (const Mapper &Next : With)
    keepFirst(First,
              Next.Driver->free(Next.Context, reinterpret_cast<void *>(Start)));
  return First;
}

Error ZePins::retain(uintptr_t Start, size_t Size) {
  if (!Mappings.contains(Start))
    for (auto [Done, Next] : llvm::enumerate(Mappers))
      if (Error Err = map(Next, Start, Size)) {
        keepFirst(Err, unmap(ArrayRef(Mappers).take_front(Done), Start));
        return Err;
      }
  std::lock_guard Guard(MapLock);
  Mappings[Start].Size = Size;
  ++Mappings[Start].Users;
  Any = true;
  return Error::success();
}

Error ZePins::release(ArrayRef<uintptr_t> Cuts) {
  Error First = Error::success();
  for (uintptr_t Start : Cuts.drop_back()) {
    {
      std::lock_guard Guard(MapLock);
      if (--Mappings[Start].Users != 0)
        continue;
      Mappings.erase(Start);
      Any = !Mappings.empty();
    }
    keepFirst(First, unmap(Mappers, Start));
  }
  return First;
}

Error ZePins::pin(void *Address, size_t Size) {
  const auto Cuts = cutsOf(uintptr_t(Address), Size);
  std::lock_guard Guard(ChangeLock);
  for (size_t End = 1; End < Cuts.size(); ++End)
    if (Error Err = retain(Cuts[End - 1], Cuts[End] - Cuts[End - 1])) {
      keepFirst(Err, release(ArrayRef(Cuts).take_front(End)));
      return Err;
    }
  std::lock_guard MapGuard(MapLock);
  Pinned[uintptr_t(Address)] = Size;
  return Error::success();
}

Error ZePins::unpin(void *Address) {
  std::lock_guard Guard(ChangeLock);
  std::unique_lock MapGuard(MapLock);
  auto Found = Pinned.extract(uintptr_t(Address));
  MapGuard.unlock();
  return Found ? release(cutsOf(Found.key(), Found.mapped()))
               : Error::success();
}

bool ZePins::holds(const void *Address) {
  std::shared_lock Guard(MapLock);
  auto After = Pinned.upper_bound(uintptr_t(Address));
  return After != Pinned.begin() &&
         uintptr_t(Address) - std::prev(After)->first <
             std::prev(After)->second;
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
