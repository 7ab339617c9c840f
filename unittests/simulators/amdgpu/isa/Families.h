// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Decodes each family of instructions. One that is not known is left without
// its Run, or with text that was not understood.

#ifndef OFFLOAD_UNITTESTS_SIMULATORS_AMDGPU_ISA_FAMILIES_H
#define OFFLOAD_UNITTESTS_SIMULATORS_AMDGPU_ISA_FAMILIES_H

#include "isa/Assembly.h"

namespace fake_kfd {

/// Gives false if the instruction is of another family.
bool decodeMemory(Assembly &Text, Instruction &I);
void decodeArithmetic(Assembly &Text, Instruction &I);

} // namespace fake_kfd

#endif // OFFLOAD_UNITTESTS_SIMULATORS_AMDGPU_ISA_FAMILIES_H
