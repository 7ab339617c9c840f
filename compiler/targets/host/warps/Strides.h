// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// How each value changes from one lane to the next.

#ifndef OFFLOAD_COMPILER_TARGETS_HOST_WARPS_STRIDES_H
#define OFFLOAD_COMPILER_TARGETS_HOST_WARPS_STRIDES_H

#include "neutral/Divergence.h"

#include <optional>

namespace offload::compiler::host {

struct Stride {
  /// In the arithmetic of its type, or in bytes.
  int64_t Step = 0;
  /// Otherwise it holds only while no boundary lies among the lanes, as for an
  /// extension, a mask, a quotient or a minimum. That is checked when it is
  /// used.
  bool IsCertain = true;
  /// If it is not certain, the instructions that compute it from values that
  /// are.
  unsigned Cost = 0;
};

class Strides {
public:
  /// \p RowsAreLong says that a quotient is likely the same for all lanes.
  Strides(const Divergence &Lanes, unsigned Width, bool RowsAreLong);

  /// None if it is irregular.
  std::optional<Stride> of(const llvm::Value &V) const;

  /// The operand whose first and last lanes tell whether the stride of \p I
  /// holds. None if it holds whenever those of its operands do.
  std::optional<unsigned> checkedOperandOf(const llvm::Instruction &I) const;

private:
  std::optional<int64_t> deriveExactly(const llvm::Instruction &I) const;
  std::optional<std::pair<unsigned, int64_t>>
  guess(const llvm::Instruction &I) const;

  const Divergence &Lanes;
  const unsigned Width;
  const bool RowsAreLong;
  llvm::DenseMap<const llvm::Value *, Stride> Found;
  llvm::DenseMap<const llvm::Value *, unsigned> CheckedOperands;
};

} // namespace offload::compiler::host

#endif // OFFLOAD_COMPILER_TARGETS_HOST_WARPS_STRIDES_H
