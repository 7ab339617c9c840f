// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Turns machine code into instructions, once for each address.

#ifndef OFFLOAD_UNITTESTS_SIMULATORS_AMDGPU_ISA_DECODER_H
#define OFFLOAD_UNITTESTS_SIMULATORS_AMDGPU_ISA_DECODER_H

#include "AddressSpace.h"
#include "isa/Instruction.h"

#include <unordered_map>

namespace fake_kfd {

/// The text of an instruction, for a message.
std::string disassemble(const Instruction &I, MemoryView &Memory);

class CodeCache {
public:
  /// Null if no memory is there. An instruction that the interpreter lacks ends
  /// the process.
  const Instruction *at(uint64_t Address, MemoryView &Memory);

private:
  std::unordered_map<uint64_t, Instruction> Decoded;
};

} // namespace fake_kfd

#endif // OFFLOAD_UNITTESTS_SIMULATORS_AMDGPU_ISA_DECODER_H
