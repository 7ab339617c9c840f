// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What a kernel needs for the functions that it may call.

#ifndef OFFLOAD_UNITTESTS_SIMULATORS_CUDA_PTX_CALLGRAPH_H
#define OFFLOAD_UNITTESTS_SIMULATORS_CUDA_PTX_CALLGRAPH_H

#include "ptx/Program.h"

namespace fakecuda::ptx {

/// Sets each kernel's shared variables and the sizes of its static memory.
void sumUpKernels(Program &Module);

} // namespace fakecuda::ptx

#endif // OFFLOAD_UNITTESTS_SIMULATORS_CUDA_PTX_CALLGRAPH_H
