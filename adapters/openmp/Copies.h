// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Copies between any two devices, the host included, for omp_target_memcpy*.

#ifndef OFFLOAD_ADAPTERS_OPENMP_COPIES_H
#define OFFLOAD_ADAPTERS_OPENMP_COPIES_H

#include "Registry.h"

namespace offload::openmp {

/// A box of elements, from an array of several dimensions to another.
struct BoxCopy {
  struct Side {
    /// The box's first byte.
    Address First;
    Choice Place;
    /// The bytes from one index to the next, outermost first.
    std::vector<size_t> Pitches;
  };

  /// Waits for the copy, and gives whether it succeeded.
  bool run() const { return runFrom(0, To.First, From.First); }

  Side To;
  Side From;
  /// Of the dimensions that have a pitch.
  std::vector<size_t> Counts;
  /// The bytes of the innermost one.
  size_t Width;

private:
  bool runFrom(size_t Dimension, Address Target, Address Source) const;
};

/// One side of omp_target_memcpy_rect.
struct ArraySection {
  const void *Array;
  const size_t *Offsets;
  const size_t *Dimensions;
  int DeviceNumber;
};

/// Both give nothing if an argument is wrong.
std::optional<BoxCopy> describeCopy(void *To, const void *From, size_t Size,
                                    size_t ToOffset, size_t FromOffset,
                                    int ToDevice, int FromDevice);
std::optional<BoxCopy> describeCopy(const ArraySection &To,
                                    const ArraySection &From,
                                    size_t ElementSize, int NumDimensions,
                                    const size_t *Volume);

} // namespace offload::openmp

#endif // OFFLOAD_ADAPTERS_OPENMP_COPIES_H
