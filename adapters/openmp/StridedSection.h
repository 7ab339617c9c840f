// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// An array section with strides, in `target update`.

#ifndef OFFLOAD_ADAPTERS_OPENMP_STRIDEDSECTION_H
#define OFFLOAD_ADAPTERS_OPENMP_STRIDEDSECTION_H

#include "MapItems.h"

namespace offload::openmp {

/// Blocks of the same shape, each of equal rows.
struct StridedSection {
  std::vector<Address> Blocks;
  size_t Width = 0;
  size_t Rows = 1;
  size_t Pitch = 0;
  /// Around all of it.
  Address Begin = 0;
  Address End = 0;
};

StridedSection readSection(const MapItem &Item, const SourceLocation *Where);

} // namespace offload::openmp

#endif // OFFLOAD_ADAPTERS_OPENMP_STRIDEDSECTION_H
