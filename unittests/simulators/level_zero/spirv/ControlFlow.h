// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Translates a kernel and the functions that it calls.

#ifndef OFFLOAD_UNITTESTS_SIMULATORS_LEVEL_ZERO_SPIRV_CONTROLFLOW_H
#define OFFLOAD_UNITTESTS_SIMULATORS_LEVEL_ZERO_SPIRV_CONTROLFLOW_H

#include "Translator.h"

namespace fakeze::spirv {

Kernel translateKernel(const Module &Source, const VariableAddresses &Globals,
                       const EntryPoint &Entry);

} // namespace fakeze::spirv

#endif // OFFLOAD_UNITTESTS_SIMULATORS_LEVEL_ZERO_SPIRV_CONTROLFLOW_H
