// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "OffloadExt.h"
#include "api/Answer.h"
#include "api/Implementations.h"
#include "api/ImplicitContexts.h"

namespace offload::api {
namespace {

// SYCL meets these two for every host pointer that it copies.
constexpr ol_error_struct_t NotAllocated = {
    OL_ERRC_NOT_FOUND,
    "olGetMemInfo: the pointer is in none of the context's allocations"};
constexpr ol_error_struct_t HostMemoryHasNoDevice = {
    OL_ERRC_INVALID_ARGUMENT, "olGetMemInfo: host memory has no device"};

Result describeMemory(ol_context_handle_t Handle, const void *Address,
                      ol_mem_info_t Query, Answer Reply) {
  bool Implicit = Handle == OLX_IMPLICIT_CONTEXT;
  if (!Implicit && !handles::Contexts.peek(Handle))
    return badHandle(HandleKind::Context, Handle);
  std::optional<Block> Found = runtime().Shared.Memory.Addresses.find(Address);
  if (!Found || !Found->holds(Address, 1) ||
      !(Implicit ? isImplicit(Found->Pool->Ctx)
                 : Found->Pool->Ctx.Handle == Handle))
    return NotAllocated;
  if (Query == OLX_MEM_INFO_ALLOCATING_DEVICE)
    return Reply.is<ol_device_handle_t>(Found->Pool->Dev.Handle);
  switch (Query) {
  case OL_MEM_INFO_DEVICE:
    if (Found->Pool->Kind == OL_ALLOC_TYPE_HOST && Reply.wantsValue())
      return HostMemoryHasNoDevice;
    return Reply.is<ol_device_handle_t>(Found->Pool->Dev.Handle);
  case OL_MEM_INFO_BASE:
    return Reply.is<void *>(Found->Start);
  case OL_MEM_INFO_SIZE:
    return Reply.is<size_t>(Found->Size);
  case OL_MEM_INFO_TYPE:
    return Reply.is<ol_alloc_type_t>(Found->Pool->Kind);
  default:
    return unknownQuery(Query, "ol_mem_info_t");
  }
}

} // namespace

OFFLOAD_HOT Result memAllocAligned(ol_context_handle_t Context,
                                   ol_device_handle_t Device,
                                   ol_alloc_type_t Type, size_t Size,
                                   size_t Alignment, void **AllocationOut) {
  return withResources(
      Context, Device,
      [&](offload::Context &Ctx, DeviceResources &Resources) OFFLOAD_HOT {
        return Ctx.Memory.allocate(Resources.Pools[Type], Size, Alignment)
            .moveInto(*AllocationOut);
      });
}

Result memAlloc(ol_context_handle_t Context, ol_device_handle_t Device,
                ol_alloc_type_t Type, size_t Size, void **AllocationOut) {
  return memAllocAligned(Context, Device, Type, Size, 1, AllocationOut);
}

Result memAllocAlignedHost(ol_context_handle_t Context,
                           ol_device_handle_t Device, size_t Size,
                           size_t Alignment, void **AllocationOut) {
  return memAllocAligned(Context, Device, OL_ALLOC_TYPE_HOST, Size, Alignment,
                         AllocationOut);
}

Result memAllocHost(ol_context_handle_t Context, ol_device_handle_t Device,
                    size_t Size, void **AllocationOut) {
  return memAllocAlignedHost(Context, Device, Size, 1, AllocationOut);
}

Result memFree(ol_context_handle_t Context, void *Address) {
  if (Context == OLX_IMPLICIT_CONTEXT) {
    std::optional<Block> Found =
        runtime().Shared.Memory.Addresses.find(Address);
    if (!Found || !isImplicit(Found->Pool->Ctx))
      return makeError(OL_ERRC_NOT_FOUND,
                       "{0} is not an allocation of an implicit context",
                       Address);
    Context = Found->Pool->Ctx.Handle;
  }
  auto Ctx = handles::Contexts.find(Context);
  return Ctx ? (*Ctx)->Memory.free(Address) : Ctx.error();
}

Result getMemInfo(ol_context_handle_t Context, const void *Ptr,
                  ol_mem_info_t PropName, size_t PropSize, void *PropValue) {
  return describeMemory(Context, Ptr, PropName, {PropSize, PropValue});
}

Result getMemInfoSize(ol_context_handle_t Context, const void *Ptr,
                      ol_mem_info_t PropName, size_t *PropSizeRet) {
  return describeMemory(Context, Ptr, PropName, Answer(PropSizeRet));
}

Result memRegister(ol_device_handle_t Device, void *Ptr, size_t Size,
                   ol_memory_register_flags_t Flags, void **PinnedPtr) {
  auto Dev = findDevice(Device);
  if (!Dev)
    return Dev.takeError();
  bool Pin = (Flags & OL_MEMORY_REGISTER_FLAG_LOCK_MEMORY) != 0;
  return runtime()
      .Shared.Memory.registrationsOf(Dev->Plugin)
      .add(*Dev, Ptr, Size, Pin)
      .moveInto(*PinnedPtr);
}

Result memUnregister(ol_device_handle_t Device, void *Ptr,
                     ol_memory_register_flags_t Flags) {
  auto Dev = findDevice(Device);
  if (!Dev)
    return Dev.takeError();
  bool MustExist = (Flags & OL_MEMORY_REGISTER_FLAG_UNLOCK_MEMORY) != 0;
  return runtime()
      .Shared.Memory.registrationsOf(Dev->Plugin)
      .remove(*Dev, Ptr, MustExist);
}

Result memIsAccessible(ol_context_handle_t Context, ol_device_handle_t Device,
                       const void *Ptr, size_t Size, bool *IsAccessible) {
  auto Ctx = handles::Contexts.find(Context);
  if (Context && !Ctx)
    return Ctx.error();
  auto Dev = findDevice(Device);
  if (!Dev)
    return Dev.takeError();
  if (Ctx)
    if (Error Err = (*Ctx)->resourcesFor(*Dev).takeError())
      return Err;
  return runtime()
      .Shared.Memory.isAccessible(Ptr, Size, *Dev, Ctx ? Ctx->get() : nullptr)
      .moveInto(*IsAccessible);
}

} // namespace offload::api
