// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Copies.h"

#include <cstring>

namespace offload::openmp {
namespace {

ol_device_handle_t handleOf(const Choice &Place) {
  return Place.Target ? Place.Target->Handles.Device : nullptr;
}

std::optional<BoxCopy::Side> describeSide(const ArraySection &Section,
                                          size_t ElementSize, size_t Count,
                                          const size_t *Volume) {
  BoxCopy::Side Side = {addressOf(Section.Array),
                        chooseDevice(Section.DeviceNumber),
                        std::vector<size_t>(Count - 1)};
  if (!Side.Place || !Section.Array || !Section.Offsets || !Section.Dimensions)
    return std::nullopt;
  size_t Pitch = ElementSize;
  for (size_t I = Count; I-- != 0;) {
    if (I + 1 != Count)
      Side.Pitches[I] = Pitch;
    Side.First += Section.Offsets[I] * Pitch;
    // The outermost length moves nothing, so programs are careless with it.
    if (I != 0 && (Section.Offsets[I] > Section.Dimensions[I] ||
                   Volume[I] > Section.Dimensions[I] - Section.Offsets[I]))
      return std::nullopt;
    Pitch *= Section.Dimensions[I];
  }
  return Side;
}

} // namespace

bool BoxCopy::runFrom(size_t Dimension, Address Target, Address Source) const {
  const size_t Left = Counts.size() - Dimension;
  if (Left > 2) {
    for (size_t I = 0; I < Counts[Dimension]; ++I)
      if (!runFrom(Dimension + 1, Target + I * To.Pitches[Dimension],
                   Source + I * From.Pitches[Dimension]))
        return false;
    return true;
  }
  const size_t Height = Left > 0 ? Counts.back() : 1;
  const size_t Depth = Left > 1 ? Counts[Dimension] : 1;
  if (Width == 0 || Height == 0 || Depth == 0)
    return true;
  auto Describe = [&](const Side &End, Address First) {
    return olx_strided_memory_t{sizeof(olx_strided_memory_t), pointerTo(First),
                                handleOf(End.Place),
                                Left > 0 ? End.Pitches.back() : 0,
                                Left > 1 ? End.Pitches[Dimension] : 0};
  };
  const olx_strided_memory_t Into = Describe(To, Target);
  const olx_strided_memory_t OutOf = Describe(From, Source);
  if (!To.Place.IsHost || !From.Place.IsHost)
    return olxMemcpy3D(nullptr, &Into, &OutOf, Width, Height, Depth) ==
           OL_SUCCESS;

  // With offloading disabled, the library has not been started.
  for (size_t Z = 0; Z < Depth; ++Z)
    for (size_t Y = 0; Y < Height; ++Y)
      std::memmove(
          pointerTo(Target + Z * Into.SlicePitch + Y * Into.RowPitch),
          pointerTo(Source + Z * OutOf.SlicePitch + Y * OutOf.RowPitch), Width);
  return true;
}

std::optional<BoxCopy> describeCopy(void *To, const void *From, size_t Size,
                                    size_t ToOffset, size_t FromOffset,
                                    int ToDevice, int FromDevice) {
  BoxCopy Copy = {{addressOf(To) + ToOffset, chooseDevice(ToDevice)},
                  {addressOf(From) + FromOffset, chooseDevice(FromDevice)},
                  {},
                  Size};
  if (!Copy.To.Place || !Copy.From.Place || (Size != 0 && (!To || !From)))
    return std::nullopt;
  return Copy;
}

std::optional<BoxCopy> describeCopy(const ArraySection &To,
                                    const ArraySection &From,
                                    size_t ElementSize, int NumDimensions,
                                    const size_t *Volume) {
  if (ElementSize == 0 || NumDimensions < 1 || !Volume)
    return std::nullopt;
  auto Target = describeSide(To, ElementSize, NumDimensions, Volume);
  auto Source = describeSide(From, ElementSize, NumDimensions, Volume);
  if (!Target || !Source)
    return std::nullopt;
  const size_t *Innermost = Volume + NumDimensions - 1;
  return BoxCopy{std::move(*Target),
                 std::move(*Source),
                 {Volume, Innermost},
                 *Innermost * ElementSize};
}

} // namespace offload::openmp
