// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Steps that read and write memory.

#ifndef OFFLOAD_UNITTESTS_SIMULATORS_LEVEL_ZERO_SPIRV_ACCESSES_H
#define OFFLOAD_UNITTESTS_SIMULATORS_LEVEL_ZERO_SPIRV_ACCESSES_H

#include "Translator.h"

namespace fakeze::spirv {

/// \p Alignment is what the pointer must have, before \p Offset is added.
Scalar emitLoad(Translator &T, Pointer From, unsigned Bits, uint64_t Alignment,
                uint64_t Offset);
void emitStore(Translator &T, Pointer To, Scalar What, uint64_t Alignment,
               uint64_t Offset);
/// Stores each scalar of a value of the type \p Of.
void emitStore(Translator &T, Pointer To, const Value &What, const Type &Of,
               uint64_t Alignment, uint64_t Offset = 0);

void emitFill(Translator &T, Pointer To, uint64_t Size, uint8_t Byte);
void emitCopy(Translator &T, Pointer To, uint64_t ToAlignment, Pointer From,
              uint64_t FromAlignment, Scalar Size);

} // namespace fakeze::spirv

#endif // OFFLOAD_UNITTESTS_SIMULATORS_LEVEL_ZERO_SPIRV_ACCESSES_H
