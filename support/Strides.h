// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The geometry of 2-D and 3-D copies.

#ifndef OFFLOAD_SUPPORT_STRIDES_H
#define OFFLOAD_SUPPORT_STRIDES_H

#include <cstddef>

namespace offload {

/// The bytes from one row to the next, and from one slice to the next.
struct PitchesTy {
  bool operator==(const PitchesTy &) const = default;

  size_t Row = 0;
  size_t Slice = 0;
};

/// Bytes in a row, rows in a slice, and slices. Plugins get no empty one.
struct ExtentTy {
  size_t Width = 1;
  size_t Height = 1;
  size_t Depth = 1;

  bool isEmpty() const { return Width == 0 || Height == 0 || Depth == 0; }
  bool isOneRow() const { return Height == 1 && Depth == 1; }
  size_t bytes() const { return Width * Height * Depth; }
  /// From the first byte to just past the last.
  size_t span(PitchesTy Pitches) const {
    return (Depth - 1) * Pitches.Slice + (Height - 1) * Pitches.Row + Width;
  }
  /// Those with no gaps.
  PitchesTy tightPitches() const { return {Width, Width * Height}; }
};

/// Describes the same copy with as few axes as it allows, the first ones. The
/// pitch of an unused axis becomes the least that fits.
void simplify(ExtentTy &Extent, PitchesTy &To, PitchesTy &From);

/// Whether a byte lies in both. Neither side's rows overlap each other.
bool overlap(const char *First, PitchesTy FirstPitches, const char *Second,
             PitchesTy SecondPitches, const ExtentTy &Extent);

/// Copies on this thread. The source's pitches may be 0.
void copyRows(char *To, PitchesTy ToPitches, const char *From,
              PitchesTy FromPitches, const ExtentTy &Extent);

/// Cuts an extent into boxes of limited size: of whole slices, of whole rows of
/// a slice, or of a part of a row.
class Pieces {
public:
  struct Piece {
    size_t offset(PitchesTy Pitches) const {
      return Z * Pitches.Slice + Y * Pitches.Row + X;
    }

    size_t X = 0, Y = 0, Z = 0;
    ExtentTy Extent = {};
  };

  Pieces(const ExtentTy &Whole, size_t MaxBytes);

  size_t size() const { return Counts.bytes(); }
  Piece operator[](size_t Index) const;

private:
  ExtentTy Whole;
  ExtentTy Step;
  ExtentTy Counts;
};

} // namespace offload

#endif // OFFLOAD_SUPPORT_STRIDES_H
