// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// LLVM's disassembler, and the text that it gives.

#ifndef OFFLOAD_UNITTESTS_SIMULATORS_AMDGPU_ISA_ASSEMBLY_H
#define OFFLOAD_UNITTESTS_SIMULATORS_AMDGPU_ISA_ASSEMBLY_H

#include "isa/Instruction.h"

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace fake_kfd {

struct Assembly {
  /// Size is 0 if the bytes are no instruction.
  static Assembly of(std::span<const char> Code);

  /// Removes a modifier, such as glc or offset:4, and gives its value.
  std::optional<std::string> take(const std::string &Modifier);
  long takeNumber(const std::string &Modifier);
  /// A list such as [1,0,1], as a bit for each element.
  std::optional<unsigned> takeBits(const std::string &Modifier);

  size_t Size = 0;
  std::string Text;
  /// Without the suffix that names the encoding.
  std::string Name;
  std::vector<std::string> Operands;
  std::map<std::string, std::string> Modifiers;
};

/// \p As says what the bits of a constant are.
std::optional<Operand> parseOperand(std::string_view Text, Type As);

} // namespace fake_kfd

#endif // OFFLOAD_UNITTESTS_SIMULATORS_AMDGPU_ISA_ASSEMBLY_H
