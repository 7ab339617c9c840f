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

  /// \p As says what the bits of a constant are.
  Operand takeOperand(Type As = Type::B32);
  bool hasOperandsLeft() const { return NumTaken < Operands.size(); }
  /// Whether all of it has been taken, and made sense.
  bool isUnderstood() const {
    return IsKnown && !hasOperandsLeft() && Modifiers.empty();
  }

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
  bool ShiftsLanes = false, IsKnown = true;
  size_t NumTaken = 0;
};

inline bool cutPrefix(std::string &Name, std::string_view Prefix) {
  if (!Name.starts_with(Prefix))
    return false;
  Name.erase(0, Prefix.size());
  return true;
}

inline bool cutOut(std::string &Name, std::string_view Part) {
  const size_t At = Name.find(Part);
  if (At != std::string::npos)
    Name.erase(At, Part.size());
  return At != std::string::npos;
}

} // namespace fake_kfd

#endif // OFFLOAD_UNITTESTS_SIMULATORS_AMDGPU_ISA_ASSEMBLY_H
