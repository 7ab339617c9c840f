// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Orders a function's code so that lanes meet again as early as they can, if
// those that are furthest behind run first.

#ifndef OFFLOAD_UNITTESTS_SIMULATORS_CUDA_PTX_CODEORDER_H
#define OFFLOAD_UNITTESTS_SIMULATORS_CUDA_PTX_CODEORDER_H

#include "ptx/Instruction.h"

namespace fakecuda::ptx {

/// In the result, each loop is in one piece and ends with a Repeat. Every other
/// branch goes forward. \p Code must end with a Return.
std::vector<Instruction> orderForConvergence(std::vector<Instruction> Code);

} // namespace fakecuda::ptx

#endif // OFFLOAD_UNITTESTS_SIMULATORS_CUDA_PTX_CODEORDER_H
