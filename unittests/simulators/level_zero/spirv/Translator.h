// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Turns the instructions of one kernel into steps.

#ifndef OFFLOAD_UNITTESTS_SIMULATORS_LEVEL_ZERO_SPIRV_TRANSLATOR_H
#define OFFLOAD_UNITTESTS_SIMULATORS_LEVEL_ZERO_SPIRV_TRANSLATOR_H

#include "Lanewise.h"
#include "Module.h"

#include <map>

namespace fakeze::spirv {

/// Its rows are never written again, so values may share them.
using Value = std::vector<Scalar>;

struct Pointer {
  Scalar Address;
  Space Where;
  const Type *Pointee;
};

/// Where the module's global and constant variables are.
using VariableAddresses = std::unordered_map<Id, uint64_t>;

class Translator {
public:
  enum Section {
    Setup,
    GroupSetup,
    /// The kernel's first block.
    Prologue,
    /// The newest block.
    Body
  };

  Translator(const Module &Source, const VariableAddresses &Globals);

  /// Of any instruction but those of control flow.
  void translate(const Instruction &I);
  Kernel finish();

  /// Translates a constant or a variable of the module at its first use.
  const Value &valueOf(Id Of);
  Scalar scalarOf(Id Of) { return valueOf(Of).at(0); }
  /// A scalar stands for each component of a vector.
  Scalar componentOf(Id Of, size_t Index);
  Pointer pointerOf(Id Of);
  void define(Id Result, Value Scalars);
  void define(Id Result, Scalar Only) { define(Result, Value{Only}); }

  const Type &resultType(const Instruction &I) const {
    return Source.type(I.ResultType);
  }
  /// Of the result or its components.
  unsigned resultBits(const Instruction &I) const {
    return resultType(I).component().Bits;
  }

  Scalar newScalar(unsigned Bits) { return {Code.NumRows++, Bits}; }
  Value newValue(const Type &Of);
  Scalar constant(uint64_t Raw, unsigned Bits = 64);
  /// Each of its scalars is cut from \p Raw.
  Value filledWith(uint64_t Raw, const Type &Of);

  void emit(Step Next);
  /// Gives the step a new row for its result.
  Scalar emit(unsigned Bits, Step Next);
  template <typename Fn, typename... Ts>
  Scalar compute(unsigned Bits, Fn Lambda, Ts... Inputs) {
    return emit(Bits, {.Run = handlerOf(Lambda), .In = {Inputs...}});
  }
  /// Applies a step to each component of the instruction's operands.
  Value mapComponents(const Instruction &I, size_t Count, unsigned Bits,
                      Step Each);
  void move(const Value &To, const Value &From);
  template <typename BodyFn> void within(Section Where, BodyFn Emit) {
    const Section Before = std::exchange(Current, Where);
    Emit();
    Current = Before;
  }

  /// Ends the newest block, and starts the one that follows it.
  Block &endBlock(Block::Ending How);
  /// The whole group meets, and then runs \p Together unless that is null.
  void meet(Collective Together, Step Meeting);

  const Module &Source;
  const VariableAddresses &Globals;
  Kernel Code;
  /// The offset of the instruction at hand.
  uint32_t Origin = 0;
  /// The variables of the function at hand.
  std::vector<Pointer> Frame;
  /// The value of each built-in variable that has been used.
  std::unordered_map<Id, Value> BuiltIns;

private:
  Section Current = Body;
  std::unordered_map<Id, Value> Values;
  std::map<uint64_t, uint32_t> ConstantRows;
};

Space spaceOf(spv::StorageClass Class);

/// How one instruction is translated. One of OpenCL.std gets only its own
/// operands.
struct Rule {
  using Action = void (*)(Translator &, const Instruction &);

  uint32_t Opcode;
  Action Translate;
};

std::span<const Rule> accessRules();
std::span<const Rule> arithmeticRules();
std::span<const Rule> atomicRules();
std::span<const Rule> compositeRules();
std::span<const Rule> conversionRules();
std::span<const Rule> groupRules();
std::span<const Rule> pointerRules();
std::span<const Rule> variableRules();

std::span<const Rule> openCLIntegerRules();
std::span<const Rule> openCLMathsRules();
std::span<const Rule> openCLVectorRules();

void emitFence(Translator &T);
/// Gives junk if there is no such component.
Scalar pickComponent(Translator &T, const Value &From, Scalar Index);

void translateLanewise(Translator &T, const Instruction &I, Handler Run);

/// For an instruction that is a lambda on each component of its operands.
template <typename Fn> constexpr Rule::Action lanewise(Fn) {
  return [](Translator &T, const Instruction &I) {
    translateLanewise(T, I, Lanewise<Fn>::run);
  };
}

} // namespace fakeze::spirv

#endif // OFFLOAD_UNITTESTS_SIMULATORS_LEVEL_ZERO_SPIRV_TRANSLATOR_H
