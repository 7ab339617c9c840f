// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The instructions, types and decorations of a valid module, by id.

#ifndef OFFLOAD_UNITTESTS_SIMULATORS_LEVEL_ZERO_SPIRV_MODULE_H
#define OFFLOAD_UNITTESTS_SIMULATORS_LEVEL_ZERO_SPIRV_MODULE_H

#include "Types.h"

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>

namespace fakeze::spirv {

using Id = uint32_t;

/// Ends the build of a module.
struct BuildFailure {
  std::string Log;
};

/// Also says so on stderr, since it is no fault of the module's.
[[noreturn]] void lack(const std::string &What);
[[noreturn]] void lackInstruction(const std::string &Name);
[[noreturn]] void lackInstruction(spv::Op Opcode);

struct Instruction {
  uint32_t operator[](size_t Index) const;
  Instruction withoutFirst(size_t Count) const;
  std::string_view stringAt(size_t Index) const;
  /// A literal of one word, or of two if it has more than 32 bits.
  uint64_t numberAt(size_t Index, unsigned Bits) const;

  spv::Op Opcode = spv::OpNop;
  Id ResultType = 0;
  Id Result = 0;
  /// Those after the result.
  std::span<const uint32_t> Operands;
  /// In bytes, as `spirv-dis --offsets` shows it.
  uint32_t Offset = 0;
};

struct Decorations {
  std::optional<uint32_t> Alignment;
  Id AlignmentId = 0;
  std::optional<spv::BuiltIn> BuiltIn;
  std::optional<spv::FPRoundingMode> Rounding;
  uint32_t FastMath = 0;
  std::optional<std::string_view> ImportName;
  bool Saturates = false;
  bool NoSignedWrap = false;
  bool NoUnsignedWrap = false;
  bool IsPacked = false;
  bool IsByValue = false;
};

struct Function {
  std::span<const Instruction> Parameters;
  /// Each from its label to its terminator.
  std::vector<std::span<const Instruction>> Blocks;
};

struct EntryPoint {
  std::string Name;
  Id Body = 0;
  std::optional<uint32_t> SubgroupSize;
};

class Module {
public:
  /// Points into \p Words.
  explicit Module(std::span<const uint32_t> Words);
  Module(const Module &) = delete;

  const Instruction &definition(Id Of) const { return *Definitions.at(Of); }
  const Decorations &decorations(Id Of) const;
  const Function &function(Id Of) const { return Functions.at(Of); }
  const Type &type(Id Of) const { return Types.at(Of); }
  const Type &typeOf(Id Value) const {
    return type(definition(Value).ResultType);
  }

  /// The bits of a scalar constant that the module spells out.
  std::optional<uint64_t> literal(Id Of) const;
  /// The same, for an operand that must be one.
  uint64_t requiredLiteral(Id Of) const;
  /// Of what a variable or a parameter points to.
  uint64_t alignmentOf(Id Pointer) const;

  std::vector<EntryPoint> EntryPoints;
  /// Those that it defines in global or constant memory.
  std::vector<Id> GlobalVariables;

private:
  void split(std::span<const uint32_t> Words);
  bool isCommentary(const Instruction &I) const;
  void declare(const Instruction &I);
  void decorate(Id Target, const Instruction &How);
  void setMode(const Instruction &I);
  Type makeType(const Instruction &I) const;
  /// Gives the instruction after its end.
  const Instruction *readFunction(const Instruction *Start);

  std::vector<Instruction> Instructions;
  std::vector<const Instruction *> Definitions;
  std::unordered_map<Id, std::string_view> InstructionSets;
  std::unordered_map<Id, Decorations> Decorated;
  std::unordered_multimap<Id, const Instruction *> Decorators;
  std::unordered_map<Id, Type> Types;
  std::unordered_map<Id, Function> Functions;
};

} // namespace fakeze::spirv

#endif // OFFLOAD_UNITTESTS_SIMULATORS_LEVEL_ZERO_SPIRV_MODULE_H
