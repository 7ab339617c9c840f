// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "support/Strides.h"

#include "llvm/Support/MathExtras.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace offload {
namespace {

/// A call of memcpy would take longer than a narrow row does.
template <size_t FixedWidth>
void copySlice(char *To, size_t ToPitch, const char *From, size_t FromPitch,
               size_t Width, size_t Height) {
  for (size_t Y = 0; Y < Height; ++Y)
    std::memcpy(To + Y * ToPitch, From + Y * FromPitch,
                FixedWidth != 0 ? FixedWidth : Width);
}

auto *sliceCopierFor(size_t Width) {
  switch (Width) {
  case 1:
    return copySlice<1>;
  case 2:
    return copySlice<2>;
  case 4:
    return copySlice<4>;
  case 8:
    return copySlice<8>;
  default:
    return copySlice<0>;
  }
}

} // namespace

void simplify(ExtentTy &Extent, PitchesTy &To, PitchesTy &From) {
  auto SlicesBecomeRows = [&] {
    Extent.Height = std::exchange(Extent.Depth, 1);
    To.Row = To.Slice;
    From.Row = From.Slice;
  };
  if (Extent.Height == 1)
    SlicesBecomeRows();
  if (To.Slice == To.Row * Extent.Height &&
      From.Slice == From.Row * Extent.Height)
    Extent.Height *= std::exchange(Extent.Depth, 1);
  if (To.Row == Extent.Width && From.Row == Extent.Width) {
    Extent.Width *= Extent.Height;
    SlicesBecomeRows();
  }
  for (PitchesTy *Pitches : {&To, &From}) {
    if (Extent.Height == 1)
      Pitches->Row = Extent.Width;
    if (Extent.Depth == 1)
      Pitches->Slice = Pitches->Row * Extent.Height;
  }
}

bool overlap(const char *First, PitchesTy FirstPitches, const char *Second,
             PitchesTy SecondPitches, const ExtentTy &Extent) {
  if (uintptr_t(First) > uintptr_t(Second))
    return overlap(Second, SecondPitches, First, FirstPitches, Extent);
  size_t Distance = uintptr_t(Second) - uintptr_t(First);
  if (Distance >= Extent.span(FirstPitches))
    return false;
  if (Extent.isOneRow())
    return true;

  if (FirstPitches.Row == SecondPitches.Row &&
      (Extent.Depth == 1 || FirstPitches.Slice == SecondPitches.Slice)) {
    // Then only the nearest slices can meet, and in those the nearest rows.
    auto Meets = [](size_t Gap, size_t Pitch, size_t Count, auto Within) {
      size_t Steps = Gap / Pitch;
      return (Steps < Count && Within(Gap % Pitch)) ||
             (Steps + 1 < Count && Within(Pitch - Gap % Pitch));
    };
    return Meets(Distance, FirstPitches.Slice, Extent.Depth, [&](size_t Gap) {
      return Meets(Gap, FirstPitches.Row, Extent.Height,
                   [&](size_t Bytes) { return Bytes < Extent.Width; });
    });
  }

  Pieces Rows(Extent, Extent.Width);
  for (size_t Ours = 0, Theirs = 0;
       Ours < Rows.size() && Theirs < Rows.size();) {
    size_t Our = Rows[Ours].offset(FirstPitches);
    size_t Their = Distance + Rows[Theirs].offset(SecondPitches);
    if (llvm::AbsoluteDifference(Our, Their) < Extent.Width)
      return true;
    ++(Our < Their ? Ours : Theirs);
  }
  return false;
}

void copyRows(char *To, PitchesTy ToPitches, const char *From,
              PitchesTy FromPitches, const ExtentTy &Extent) {
  auto *CopySlice = sliceCopierFor(Extent.Width);
  for (size_t Z = 0; Z < Extent.Depth; ++Z)
    CopySlice(To + Z * ToPitches.Slice, ToPitches.Row,
              From + Z * FromPitches.Slice, FromPitches.Row, Extent.Width,
              Extent.Height);
}

Pieces::Pieces(const ExtentTy &Whole, size_t MaxBytes) : Whole(Whole) {
  Step.Width = std::min(Whole.Width, MaxBytes);
  Step.Height = std::clamp<size_t>(MaxBytes / Whole.Width, 1, Whole.Height);
  Step.Depth = std::clamp<size_t>(MaxBytes / (Whole.Width * Whole.Height), 1,
                                  Whole.Depth);
  Counts = {llvm::divideCeil(Whole.Width, Step.Width),
            llvm::divideCeil(Whole.Height, Step.Height),
            llvm::divideCeil(Whole.Depth, Step.Depth)};
}

Pieces::Piece Pieces::operator[](size_t Index) const {
  size_t X = Index % Counts.Width * Step.Width;
  size_t Y = Index / Counts.Width % Counts.Height * Step.Height;
  size_t Z = Index / Counts.Width / Counts.Height * Step.Depth;
  return {X,
          Y,
          Z,
          {std::min(Step.Width, Whole.Width - X),
           std::min(Step.Height, Whole.Height - Y),
           std::min(Step.Depth, Whole.Depth - Z)}};
}

} // namespace offload
