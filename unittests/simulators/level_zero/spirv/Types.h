// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Types, laid out as OpenCL C does. In registers, a value is the list of its
// scalars.

#ifndef OFFLOAD_UNITTESTS_SIMULATORS_LEVEL_ZERO_SPIRV_TYPES_H
#define OFFLOAD_UNITTESTS_SIMULATORS_LEVEL_ZERO_SPIRV_TYPES_H

#include "Numbers.h"

#include <vector>

namespace fakeze::spirv {

struct Type {
  /// A member or an element.
  struct Part {
    const Type *Of;
    uint64_t Offset;
    uint64_t FirstScalar;
  };

  struct Field {
    uint64_t Offset;
    unsigned Bits;
  };

  static Type scalar(spv::Op Kind, unsigned Bits);
  static Type pointer(spv::StorageClass Class, const Type *Pointee);
  static Type vector(const Type &Element, uint64_t Count);
  static Type array(const Type &Element, uint64_t Count);
  static Type structure(const std::vector<const Type *> &Members,
                        bool IsPacked);

  bool isScalar() const { return Bits != 0; }
  /// Itself, unless it is a vector.
  const Type &component() const {
    return Kind == spv::OpTypeVector ? *Element : *this;
  }
  Part part(uint64_t Index) const;
  /// One for each scalar.
  std::vector<Field> fields() const;

  spv::Op Kind = spv::OpTypeVoid;
  /// Of a scalar, which a pointer is too.
  unsigned Bits = 0;
  uint64_t Size = 0;
  uint64_t Alignment = 1;
  uint64_t NumScalars = 0;
  /// Of a vector or an array, or what a pointer points to.
  const Type *Element = nullptr;
  uint64_t NumParts = 0;
  std::vector<Part> Members;
  spv::StorageClass Class = spv::StorageClassMax;
};

} // namespace fakeze::spirv

#endif // OFFLOAD_UNITTESTS_SIMULATORS_LEVEL_ZERO_SPIRV_TYPES_H
