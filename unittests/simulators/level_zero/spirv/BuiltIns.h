// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The built-in variables.

#ifndef OFFLOAD_UNITTESTS_SIMULATORS_LEVEL_ZERO_SPIRV_BUILTINS_H
#define OFFLOAD_UNITTESTS_SIMULATORS_LEVEL_ZERO_SPIRV_BUILTINS_H

#include "Translator.h"

namespace fakeze::spirv {

const Value &builtInValue(Translator &T, Id Variable);
/// A component of a built-in variable that the module need not declare.
Scalar builtInScalar(Translator &T, spv::BuiltIn Which, uint32_t Axis = 0);

} // namespace fakeze::spirv

#endif // OFFLOAD_UNITTESTS_SIMULATORS_LEVEL_ZERO_SPIRV_BUILTINS_H
