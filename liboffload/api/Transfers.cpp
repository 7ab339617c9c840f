// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Copies, fills and prefetches.

#include "core/Transfers.h"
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

ArrayRef<uint8_t> asPattern(const void *Bytes, size_t Size) {
  return {static_cast<const uint8_t *>(Bytes), Size};
}

} // namespace

Result memcpy(ol_queue_handle_t Queue, void *DstPtr,
              ol_device_handle_t DstDevice, const void *SrcPtr,
              ol_device_handle_t SrcDevice, size_t Size) {
  return submitToOptional(Queue, [&](offload::Queue *Line) {
    Expected<MemoryArgument> To = readSide(DstPtr, DstDevice);
    if (!To)
      return To.takeError();
    Expected<MemoryArgument> From = readSide(SrcPtr, SrcDevice);
    if (!From)
      return From.takeError();
    return copyMemory(runtime(), Line, {*To, *From, {Size}});
  });
}

Result memcpy3D(ol_queue_handle_t Queue, const olx_strided_memory_t *Dst,
                const olx_strided_memory_t *Src, size_t Width, size_t Height,
                size_t Depth) {
  ExtentTy Extent = {Width, Height, Depth};
  return submitToOptional(Queue, [&](offload::Queue *Line) {
    Expected<MemoryArgument> To = readSide(*Dst, Extent, "Dst", "destination");
    if (!To)
      return To.takeError();
    Expected<MemoryArgument> From = readSide(*Src, Extent, "Src", "source");
    if (!From)
      return From.takeError();
    return copyMemory(runtime(), Line, {*To, *From, Extent});
  });
}

Result memFill(ol_queue_handle_t Queue, void *Ptr, size_t PatternSize,
               const void *PatternPtr, size_t FillSize) {
  return submitToOptional(Queue, [&](offload::Queue *Line) {
    return fillMemory(runtime(), Line,
                      {{Ptr}, asPattern(PatternPtr, PatternSize), {FillSize}});
  });
}

Result memFill3D(ol_queue_handle_t Queue, const olx_strided_memory_t *Dst,
                 size_t PatternSize, const void *PatternPtr, size_t Width,
                 size_t Height, size_t Depth) {
  ExtentTy Extent = {Width, Height, Depth};
  return submitToOptional(Queue, [&](offload::Queue *Line) {
    Expected<MemoryArgument> To = readSide(*Dst, Extent, "Dst", "destination");
    if (!To)
      return To.takeError();
    return fillMemory(runtime(), Line,
                      {*To, asPattern(PatternPtr, PatternSize), Extent});
  });
}

Result memPrefetch(ol_queue_handle_t Queue, size_t Count, const void **Mems,
                   const size_t *Sizes, ol_mem_migration_flags_t Flags) {
  auto Line = handles::Queues.find(Queue);
  if (!Line)
    return Line.error();
  bool ToHost = (Flags & OL_MEM_MIGRATION_FLAG_DEVICE_TO_HOST) != 0;
  for (size_t I = 0; I < Count; ++I)
    if (Error Err = prefetchMemory(**Line, Mems[I], Sizes[I], ToHost))
      return Err;
  return (*Line)->Fault.check();
}

} // namespace offload::api
