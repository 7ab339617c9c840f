// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A queue's copies, fills and prefetches.

#include "common/TransferPlans.h"
#include "level_zero/ZeQueue.h"

#include "llvm/Support/MathExtras.h"

namespace offload {
namespace {

/// The shortest pattern of which \p Pattern is a repetition.
ArrayRef<uint8_t> shorten(ArrayRef<uint8_t> Pattern) {
  for (size_t Period = 1; Period <= Pattern.size() / 2; ++Period)
    if (Pattern.size() % Period == 0 &&
        Pattern.drop_front(Period) == Pattern.drop_back(Period))
      return Pattern.take_front(Period);
  return Pattern;
}

} // namespace

Error ZeQueueTy::copyRow(const CopyTy &Copy) {
  const size_t Size = Copy.Extent.Width;
  for (size_t Done = 0, Part = 0; Done < Size; Done += Part) {
    char *Target = static_cast<char *>(Copy.To.Address) + Done;
    char *Source = static_cast<char *>(Copy.From.Address) + Done;
    Part = Device.Pins.wholePart(Target,
                                 Device.Pins.wholePart(Source, Size - Done));
    if (Error Err = append([&](const ZeOrdering &Order) {
          return ZE_APPEND(zeCommandListAppendMemoryCopy, Order, Target, Source,
                           Part);
        }))
      return Err;
  }
  return Error::success();
}

/// The driver uses such memory when the copy runs, but the caller may reuse a
/// source at once. So the copy blocks, as on the other GPUs.
Error ZeQueueTy::waitIfPageable(const CopyTy &Copy) {
  const void *OnHost = (Copy.To.Device ? Copy.From : Copy.To).Address;
  if ((Copy.To.Device && Copy.From.Device) || Device.Pins.holds(OnHost))
    return Error::success();
  ze_memory_allocation_properties_t Properties = {
      ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES};
  if (Ze.zeMemGetAllocProperties(Context.Memory.Handle, OnHost, &Properties,
                                 nullptr) == ZE_RESULT_SUCCESS &&
      Properties.type != ZE_MEMORY_TYPE_UNKNOWN)
    return Error::success();
  return finish();
}

Error ZeQueueTy::copyRegion(const CopyTy &Copy) {
  const auto &[To, From, Extent, IsInline] = Copy;
  if (Extent.isOneRow())
    return copyRow(Copy);
  bool IsFlat = Extent.Depth == 1;
  ze_copy_region_t Region = {.width = uint32_t(Extent.Width),
                             .height = uint32_t(Extent.Height),
                             .depth = IsFlat ? 0 : uint32_t(Extent.Depth)};
  return append([&](const ZeOrdering &Order) {
    return ZE_APPEND(zeCommandListAppendMemoryCopyRegion, Order, To.Address,
                     &Region, To.Pitches.Row, IsFlat ? 0 : To.Pitches.Slice,
                     From.Address, &Region, From.Pitches.Row,
                     IsFlat ? 0 : From.Pitches.Slice);
  });
}

Error ZeQueueTy::issue(const CopyTy &Copy) {
  const auto &[To, From, Extent, IsInline] = Copy;
  if (Extent.isOneRow()) {
    if (Error Err = copyRow(Copy); Err || LLVM_LIKELY(!Commands.isExposed()))
      return Err;
    return waitIfPageable(Copy);
  }
  // A region's numbers have 32 bits, so one command spans less than 4 GiB.
  auto Fitting = [](size_t ToPitch, size_t FromPitch) {
    return std::max<size_t>(
        UINT32_MAX / std::max({ToPitch, FromPitch, size_t(1)}), 1);
  };
  size_t Rows = Fitting(To.Pitches.Row, From.Pitches.Row);
  size_t Slices =
      Rows < Extent.Height ? 1 : Fitting(To.Pitches.Slice, From.Pitches.Slice);
  for (size_t Z = 0; Z < Extent.Depth; Z += Slices)
    for (size_t Y = 0; Y < Extent.Height; Y += Rows)
      if (Error Err =
              copyRegion({To.at({0, Y, Z}),
                          From.at({0, Y, Z}),
                          {Extent.Width, std::min(Rows, Extent.Height - Y),
                           std::min(Slices, Extent.Depth - Z)}}))
        return Err;
  return Error::success();
}

/// The pattern is one that the driver takes, and the range is aligned to it.
Error ZeQueueTy::fillAligned(char *To, ArrayRef<uint8_t> Pattern, size_t Size) {
  // Drivers read the pattern as words.
  alignas(16) uint8_t Aligned[FillTy::MaxPattern];
  llvm::copy(Pattern, Aligned);
  for (size_t Done = 0, Part = 0; Done < Size; Done += Part) {
    Part = Device.Pins.wholePart(To + Done, Size - Done);
    if (Error Err = append([&](const ZeOrdering &Order) {
          return ZE_APPEND(zeCommandListAppendMemoryFill, Order, To + Done,
                           Aligned, Pattern.size(), Part);
        }))
      return Err;
  }
  return Error::success();
}

/// As fills of one repetition each. Their patterns travel with the commands, so
/// there is no buffer to keep or to wait for.
Error ZeQueueTy::storeBytes(char *To, ArrayRef<uint8_t> Bytes) {
  while (!Bytes.empty()) {
    size_t Piece =
        std::min<size_t>(llvm::MinAlign(uintptr_t(To), Device.MaxFillPattern),
                         llvm::bit_floor(Bytes.size()));
    if (Error Err = fillAligned(To, Bytes.take_front(Piece), Piece))
      return Err;
    To += Piece;
    Bytes = Bytes.drop_front(Piece);
  }
  return Error::success();
}

Error ZeQueueTy::fillFirstRow(const FillTy &Fill) {
  auto Copy = [&](const CopyTy &Part) { return copyRow(Part); };
  if (!Fill.Pattern)
    return repeatByDoubling(Fill, Fill.PatternSize, Copy);
  char *Start = static_cast<char *>(Fill.To.Address);
  const size_t Size = Fill.Extent.Width;
  const ArrayRef<uint8_t> Pattern = shorten({Fill.Pattern, Fill.PatternSize});
  size_t Period = Pattern.size();
  if (!llvm::isPowerOf2_64(Period) || Period > Device.MaxFillPattern) {
    if (Error Err = storeBytes(Start, Pattern))
      return Err;
    return repeatByDoubling(Fill, Period, Copy);
  }

  // From the first aligned address on, the pattern appears rotated.
  size_t Head = -uintptr_t(Start) % Period;
  size_t Body = llvm::alignDown(Size - Head, Period);
  uint8_t Rotated[FillTy::MaxPattern];
  std::rotate_copy(Pattern.begin(), Pattern.begin() + Head, Pattern.end(),
                   Rotated);
  if (Error Err = storeBytes(Start, Pattern.take_front(Head)))
    return Err;
  if (Error Err = fillAligned(Start + Head, {Rotated, Period}, Body))
    return Err;
  return storeBytes(Start + Head + Body, {Rotated, Size - Head - Body});
}

Error ZeQueueTy::issue(const FillTy &Fill) {
  if (Error Err = fillFirstRow(Fill))
    return Err;
  return repeatFirstRow(Fill, /*TakesZeroPitches=*/false,
                        [&](const CopyTy &Copy) { return issue(Copy); });
}

Error ZeQueueTy::issue(const PrefetchTy &Hint) {
  const auto &[Address, Size, ToHost] = Hint;
  // Level Zero prefetches only shared memory of the context, towards a device.
  if (ToHost)
    return Error::success();
  ze_memory_allocation_properties_t Properties = {
      ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES};
  ze_device_handle_t Holder = nullptr;
  if (Error Err =
          ZE_CALL_ON(Device, zeMemGetAllocProperties, Context.Memory.Handle,
                     Address, &Properties, &Holder))
    return Err;
  if (Properties.type != ZE_MEMORY_TYPE_SHARED ||
      (Holder && Holder != Device.Handle))
    return Error::success();

  // It takes no events, so barriers around it carry them.
  return append([&](const ZeOrdering &Order) {
    if (Order.NumWaits != 0)
      if (Error Err = Commands.barrier({nullptr, Order.NumWaits, Order.Waits}))
        return Err;
    if (Error Err = ZE_CALL_ON(Device, zeCommandListAppendMemoryPrefetch, List,
                               Address, Size))
      return Err;
    return Order.Signal ? Commands.barrier({Order.Signal}) : Error::success();
  });
}

} // namespace offload
