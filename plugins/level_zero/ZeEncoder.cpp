// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "level_zero/ZeEncoder.h"

#include "common/TransferPlans.h"
#include "level_zero/ZeKernel.h"

#include "llvm/Support/MathExtras.h"

namespace offload {
namespace {

/// Up to 50 KiB, Intel's driver would rather wait for the list and use the CPU.
constexpr size_t MaxSmallTransfer = 64 << 10;
/// Its kernels that fill count in 32 bits.
constexpr size_t MaxFill = size_t(2) << 30;

/// The shortest pattern of which \p Pattern is a repetition.
ArrayRef<uint8_t> shorten(ArrayRef<uint8_t> Pattern) {
  for (size_t Period = 1; Period <= Pattern.size() / 2; ++Period)
    if (Pattern.size() % Period == 0 &&
        Pattern.drop_front(Period) == Pattern.drop_back(Period))
      return Pattern.take_front(Period);
  return Pattern;
}

} // namespace

Error ZeEncoder::issue(const LaunchTy &Launch) {
  auto &Kernel = *static_cast<ZeKernelTy *>(Launch.Kernel);
  Error Err = append([&](const ZeOrdering &Order) {
    return Kernel.append(List, Launch, Order);
  });
  // The core names only the kernels whose launch has returned.
  if (LLVM_UNLIKELY(Err) && scopeOf(Err) != ErrorScope::Call)
    return withContext(std::move(Err), "launching kernel '{0}'", Kernel.Name);
  return Err;
}

Error ZeEncoder::copyRow(const CopyTy &Copy) {
  const size_t Size = Copy.Extent.Width;
  for (size_t Done = 0, Part = 0; Done < Size; Done += Part) {
    char *Target = static_cast<char *>(Copy.To.Address) + Done;
    char *Source = static_cast<char *>(Copy.From.Address) + Done;
    Part = Device.Pins.wholePart(Target,
                                 Device.Pins.wholePart(Source, Size - Done));
    auto Command = [&](const ZeOrdering &Order) {
      return ZE_APPEND(zeCommandListAppendMemoryCopy, Order, Target, Source,
                       Part);
    };
    if (Error Err =
            Part <= MaxSmallTransfer && !(Copy.To.Device && Copy.From.Device)
                ? appendSmallTransfer(Command)
                : append(Command))
      return Err;
  }
  return Error::success();
}

Error ZeEncoder::copyRegion(const CopyTy &Copy) {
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

Error ZeEncoder::issue(const CopyTy &Copy) {
  const auto &[To, From, Extent, IsInline] = Copy;
  if (Extent.isOneRow())
    return copyRow(Copy);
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
Error ZeEncoder::fillAligned(char *To, ArrayRef<uint8_t> Pattern, size_t Size) {
  // Drivers read the pattern as words.
  alignas(16) uint8_t Aligned[FillTy::MaxPattern];
  llvm::copy(Pattern, Aligned);
  for (size_t Done = 0, Part = 0; Done < Size; Done += Part) {
    Part = Device.Pins.wholePart(To + Done, std::min(Size - Done, MaxFill));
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
Error ZeEncoder::storeBytes(char *To, ArrayRef<uint8_t> Bytes) {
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

Error ZeEncoder::fillFirstRow(const FillTy &Fill) {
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

Error ZeEncoder::issue(const FillTy &Fill) {
  if (Error Err = fillFirstRow(Fill))
    return Err;
  return repeatFirstRow(Fill, /*TakesZeroPitches=*/false,
                        [&](const CopyTy &Copy) { return issue(Copy); });
}

} // namespace offload
