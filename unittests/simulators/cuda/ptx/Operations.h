// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What each arithmetic instruction computes.

#ifndef OFFLOAD_UNITTESTS_SIMULATORS_CUDA_PTX_OPERATIONS_H
#define OFFLOAD_UNITTESTS_SIMULATORS_CUDA_PTX_OPERATIONS_H

#include "ptx/Program.h"

#include <optional>

namespace fakecuda::ptx {

struct OperationInfo {
  unsigned NumInputs;
  Operation Compute;
};

/// \p Name includes a qualifier that picks the operation, as in `mul.wide`.
std::optional<OperationInfo> findOperation(std::string_view Name,
                                           ScalarType Type);

/// Each gives the Instruction::Mode for a qualifier of `setp` or of `cvt`.
std::optional<unsigned> comparisonNamed(std::string_view Name);
std::optional<unsigned> roundingNamed(std::string_view Name);

} // namespace fakecuda::ptx

#endif // OFFLOAD_UNITTESTS_SIMULATORS_CUDA_PTX_OPERATIONS_H
