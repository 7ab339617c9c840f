// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A queue's copies, fills and prefetches.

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

StridedEndTy advanced(StridedEndTy End, size_t Rows, size_t Slices) {
  End.Address = static_cast<char *>(End.Address) + Rows * End.Pitches.Row +
                Slices * End.Pitches.Slice;
  return End;
}

} // namespace

Error ZeQueueTy::copy(CopyEndTy To, CopyEndTy From, size_t Size) {
  for (size_t Done = 0, Part = 0; Done < Size; Done += Part) {
    char *Target = static_cast<char *>(To.Address) + Done;
    char *Source = static_cast<char *>(From.Address) + Done;
    Part = Device.Pins.wholePart(Target,
                                 Device.Pins.wholePart(Source, Size - Done));
    if (Error Err = submit([&](const ZeOrdering &Order) {
          return ZE_APPEND(zeCommandListAppendMemoryCopy, Order, Target, Source,
                           Part);
        }))
      return Err;
  }
  return Error::success();
}

Error ZeQueueTy::copyRegion(const StridedEndTy &To, const StridedEndTy &From,
                            const ExtentTy &Extent) {
  if (Extent.isOneRow())
    return copy(To, From, Extent.Width);
  bool IsFlat = Extent.Depth == 1;
  ze_copy_region_t Region = {.width = uint32_t(Extent.Width),
                             .height = uint32_t(Extent.Height),
                             .depth = IsFlat ? 0 : uint32_t(Extent.Depth)};
  return submit([&](const ZeOrdering &Order) {
    return ZE_APPEND(zeCommandListAppendMemoryCopyRegion, Order, To.Address,
                     &Region, To.Pitches.Row, IsFlat ? 0 : To.Pitches.Slice,
                     From.Address, &Region, From.Pitches.Row,
                     IsFlat ? 0 : From.Pitches.Slice);
  });
}

Error ZeQueueTy::copyStrided(const StridedEndTy &To, const StridedEndTy &From,
                             const ExtentTy &Extent) {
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
              copyRegion(advanced(To, Y, Z), advanced(From, Y, Z),
                         {Extent.Width, std::min(Rows, Extent.Height - Y),
                          std::min(Slices, Extent.Depth - Z)}))
        return Err;
  return Error::success();
}

/// The pattern is one that the driver takes, and the range is aligned to it.
Error ZeQueueTy::fillAligned(char *To, ArrayRef<uint8_t> Pattern, size_t Size) {
  // Drivers read the pattern as words.
  alignas(16) uint8_t Aligned[MaxFillPattern];
  llvm::copy(Pattern, Aligned);
  for (size_t Done = 0, Part = 0; Done < Size; Done += Part) {
    Part = Device.Pins.wholePart(To + Done, Size - Done);
    if (Error Err = submit([&](const ZeOrdering &Order) {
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

Error ZeQueueTy::fill(CopyEndTy To, ArrayRef<uint8_t> Pattern, size_t Size) {
  char *Start = static_cast<char *>(To.Address);
  Pattern = shorten(Pattern);
  size_t Period = Pattern.size();
  if (!llvm::isPowerOf2_64(Period) || Period > Device.MaxFillPattern) {
    if (Error Err = storeBytes(Start, Pattern))
      return Err;
    return repeat(To, Period, Size);
  }

  // From the first aligned address on, the pattern appears rotated.
  size_t Head = -uintptr_t(Start) % Period;
  size_t Body = llvm::alignDown(Size - Head, Period);
  uint8_t Rotated[MaxFillPattern];
  std::rotate_copy(Pattern.begin(), Pattern.begin() + Head, Pattern.end(),
                   Rotated);
  if (Error Err = storeBytes(Start, Pattern.take_front(Head)))
    return Err;
  if (Error Err = fillAligned(Start + Head, {Rotated, Period}, Body))
    return Err;
  return storeBytes(Start + Head + Body, {Rotated, Size - Head - Body});
}

Error ZeQueueTy::prefetch(const void *Address, size_t Size, bool ToHost) {
  // Level Zero prefetches only shared memory of the context, towards a device.
  if (ToHost)
    return Error::success();
  ze_memory_allocation_properties_t Properties = {
      ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES};
  ze_device_handle_t Home = nullptr;
  if (Error Err = ZE_CALL_ON(Device, zeMemGetAllocProperties, Context.Handle,
                             Address, &Properties, &Home))
    return Err;
  if (Properties.type != ZE_MEMORY_TYPE_SHARED ||
      (Home && Home != Device.Handle))
    return Error::success();

  // It takes no events, so barriers around it carry them.
  return submit([&](const ZeOrdering &Order) {
    if (Order.NumWaits != 0)
      if (Error Err = barrier({nullptr, Order.NumWaits, Order.Waits}))
        return Err;
    if (Error Err = ZE_CALL_ON(Device, zeCommandListAppendMemoryPrefetch, List,
                               Address, Size))
      return Err;
    return Order.Signal ? barrier({Order.Signal}) : Error::success();
  });
}

} // namespace offload
