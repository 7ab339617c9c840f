// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Gives each function its registers and its frame.

#ifndef OFFLOAD_UNITTESTS_SIMULATORS_CUDA_PTX_LAYOUT_H
#define OFFLOAD_UNITTESTS_SIMULATORS_CUDA_PTX_LAYOUT_H

#include "ptx/Program.h"

namespace fakecuda::ptx {

/// The parser numbers both from zero in each function. Functions get ranges of
/// their own, with those of the kernels after them, so there is no recursion.
void layOutFrames(Program &Module);

} // namespace fakecuda::ptx

#endif // OFFLOAD_UNITTESTS_SIMULATORS_CUDA_PTX_LAYOUT_H
