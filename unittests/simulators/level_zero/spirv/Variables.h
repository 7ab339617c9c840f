// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Variables, their initial values, and parameters.

#ifndef OFFLOAD_UNITTESTS_SIMULATORS_LEVEL_ZERO_SPIRV_VARIABLES_H
#define OFFLOAD_UNITTESTS_SIMULATORS_LEVEL_ZERO_SPIRV_VARIABLES_H

#include "Translator.h"

namespace fakeze::spirv {

/// Defines the kernel's next parameter.
void takeArgument(Translator &T, const Instruction &Parameter);
/// Defines a parameter of a function that is called.
void takeParameter(Translator &T, const Instruction &Parameter,
                   const Value &Passed);
/// Leaves junk for pointers that outlive the function at hand.
void spoilFrame(Translator &T);

/// One work-item of this gives the global variables their initial values.
Kernel translateInitialisers(const Module &Source,
                             const VariableAddresses &Globals);

} // namespace fakeze::spirv

#endif // OFFLOAD_UNITTESTS_SIMULATORS_LEVEL_ZERO_SPIRV_VARIABLES_H
