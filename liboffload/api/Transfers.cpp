// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Copies, fills and prefetches.

#include "command/Transfers.h"
#include "api/Implementations.h"

namespace offload::api {
namespace {

OFFLOAD_HOT Expected<MemoryArgument> readSide(const void *Address,
                                              ol_device_handle_t Handle) {
  MemoryArgument Side = {const_cast<void *>(Address)};
  if (!Handle)
    return Side;
  Expected<Device &> Found = findDevice(Handle);
  if (!Found)
    return Found.takeError();
  Side.Claimed = &*Found;
  return Side;
}

Expected<MemoryArgument> readSide(const olx_strided_memory_t &Given,
                                  const ExtentTy &Extent, const char *Name,
                                  const char *Role) {
  if (Error Err = checkStructSize(Given, Name))
    return Err;
  if (!Given.Ptr)
    return makeError(OL_ERRC_INVALID_NULL_POINTER, "{0}->Ptr is null", Name);
  Expected<MemoryArgument> Side = readSide(Given.Ptr, Given.Device);
  if (!Side)
    return Side;
  Side->Pitches = {Given.RowPitch, Given.SlicePitch};
  if (Error Err = checkPitches(Side->Pitches, Extent, Role))
    return Err;
  return Side;
}

/// Calls \p Check, and submits the copy or fill that it gives, if any.
template <typename CheckFn>
OFFLOAD_HOT Error transfer(Queue *Q, CheckFn Check) {
  if (Q && Q->Counts.Fault.get())
    return Q->Counts.Fault.check();
  Locator &Memory = runtime().Shared.Memory;
  auto Work = Check(Memory);
  if (!Work || !*Work)
    return Work.takeError();
  if (LLVM_LIKELY(Q))
    if (Error Err = fitTo(*Q, Memory, **Work))
      return Err;
  return submitOrRun(Q, **Work);
}

Error copyMemory(Queue *Q, const MemoryArgument &To, const MemoryArgument &From,
                 const ExtentTy &Extent) {
  return transfer(
      Q, [&](Locator &Memory) { return checkCopy(Memory, To, From, Extent); });
}

Error fillMemory(Queue *Q, const MemoryArgument &To, const void *Pattern,
                 size_t PatternSize, const ExtentTy &Extent) {
  return transfer(Q, [&](Locator &Memory) {
    return checkFill(Memory, To,
                     {static_cast<const uint8_t *>(Pattern), PatternSize},
                     Extent);
  });
}

} // namespace

Result memcpy(ol_queue_handle_t Queue, void *DstPtr,
              ol_device_handle_t DstDevice, const void *SrcPtr,
              ol_device_handle_t SrcDevice, size_t Size) {
  return submitToOptional(Queue, [&](offload::Queue *Q) {
    Expected<MemoryArgument> To = readSide(DstPtr, DstDevice);
    if (!To)
      return To.takeError();
    Expected<MemoryArgument> From = readSide(SrcPtr, SrcDevice);
    if (!From)
      return From.takeError();
    return copyMemory(Q, *To, *From, {Size});
  });
}

Result memcpy3D(ol_queue_handle_t Queue, const olx_strided_memory_t *Dst,
                const olx_strided_memory_t *Src, size_t Width, size_t Height,
                size_t Depth) {
  ExtentTy Extent = {Width, Height, Depth};
  return submitToOptional(Queue, [&](offload::Queue *Q) {
    Expected<MemoryArgument> To = readSide(*Dst, Extent, "Dst", "destination");
    if (!To)
      return To.takeError();
    Expected<MemoryArgument> From = readSide(*Src, Extent, "Src", "source");
    if (!From)
      return From.takeError();
    return copyMemory(Q, *To, *From, Extent);
  });
}

Result memFill(ol_queue_handle_t Queue, void *Ptr, size_t PatternSize,
               const void *PatternPtr, size_t FillSize) {
  return submitToOptional(Queue, [&](offload::Queue *Q) {
    return fillMemory(Q, {Ptr}, PatternPtr, PatternSize, {FillSize});
  });
}

Result memFill3D(ol_queue_handle_t Queue, const olx_strided_memory_t *Dst,
                 size_t PatternSize, const void *PatternPtr, size_t Width,
                 size_t Height, size_t Depth) {
  ExtentTy Extent = {Width, Height, Depth};
  return submitToOptional(Queue, [&](offload::Queue *Q) {
    Expected<MemoryArgument> To = readSide(*Dst, Extent, "Dst", "destination");
    if (!To)
      return To.takeError();
    return fillMemory(Q, *To, PatternPtr, PatternSize, Extent);
  });
}

Result memPrefetch(ol_queue_handle_t Queue, size_t Count, const void **Mems,
                   const size_t *Sizes, ol_mem_migration_flags_t Flags) {
  auto Q = handles::Queues.find(Queue);
  if (!Q)
    return Q.error();
  bool ToHost = (Flags & OL_MEM_MIGRATION_FLAG_DEVICE_TO_HOST) != 0;
  for (size_t I = 0; I < Count; ++I)
    if (auto Work = checkPrefetch(runtime().Shared.Memory, (*Q)->Dev,
                                  {Mems[I], Sizes[I], ToHost}))
      if (Error Err = (*Q)->submit(*Work))
        return Err;
  return (*Q)->Counts.Fault.check();
}

} // namespace offload::api
