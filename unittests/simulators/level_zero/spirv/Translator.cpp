// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Translator.h"

#include <spirv/unified1/OpenCL.std.h>

namespace fakeze::spirv {
namespace {

using Table = std::span<const Rule>;

Rule::Action findRule(std::initializer_list<Table> Tables, uint32_t Opcode) {
  for (const Table Rules : Tables)
    for (const Rule &Each : Rules)
      if (Each.Opcode == Opcode)
        return Each.Translate;
  return nullptr;
}

void translateExtended(Translator &T, const Instruction &I) {
  const std::string Set(T.Source.definition(I[0]).stringAt(0));
  const Rule::Action Found = findRule(
      {openCLMathsRules(), openCLIntegerRules(), openCLVectorRules()}, I[1]);
  if (Set == "OpenCL.std" && Found)
    return Found(T, I.withoutFirst(2));
  lackInstruction(Set == "OpenCL.std" && I[1] == OpenCLLIB::Printf
                      ? "OpExtInst printf"
                      : "OpExtInst " + Set + " " + std::to_string(I[1]));
}

void fillRow(const Step &S, Subgroup &Lanes) {
  Lanes.produce(S, [Raw = S.Literal](unsigned) { return Raw; });
}

} // namespace

Space spaceOf(spv::StorageClass Class) {
  switch (Class) {
  case spv::StorageClassCrossWorkgroup:
  case spv::StorageClassUniformConstant:
    return Space::Global;
  case spv::StorageClassWorkgroup:
    return Space::Local;
  case spv::StorageClassFunction:
  case spv::StorageClassInput:
    return Space::Private;
  case spv::StorageClassGeneric:
    return Space::Generic;
  default:
    lack("the storage class " + std::to_string(Class));
  }
}

Translator::Translator(const Module &Source, const VariableAddresses &Globals)
    : Source(Source), Globals(Globals) {
  Code.Blocks.emplace_back();
  endBlock(Block::Branch).Next = 1;
}

void Translator::translate(const Instruction &I) {
  const uint32_t Outer = std::exchange(Origin, I.Offset);
  if (I.Opcode == spv::OpExtInst) {
    translateExtended(*this, I);
  } else if (const Rule::Action Found =
                 findRule({accessRules(), pointerRules(), conversionRules(),
                           compositeRules(), arithmeticRules(), variableRules(),
                           atomicRules(), groupRules()},
                          I.Opcode)) {
    Found(*this, I);
  } else {
    lackInstruction(I.Opcode);
  }
  Origin = Outer;
}

Kernel Translator::finish() {
  Code.Blocks.back().End = Block::Return;
  shareRows(Code);
  return std::move(Code);
}

const Value &Translator::valueOf(Id Of) {
  if (const auto Found = Values.find(Of); Found != Values.end())
    return Found->second;
  within(Setup, [&] { translate(Source.definition(Of)); });
  return Values.at(Of);
}

Scalar Translator::componentOf(Id Of, size_t Index) {
  const Value &Whole = valueOf(Of);
  return Whole.at(Whole.size() == 1 ? 0 : Index);
}

Pointer Translator::pointerOf(Id Of) {
  const Type &Own = Source.typeOf(Of);
  return {scalarOf(Of), spaceOf(Own.Class), Own.Element};
}

void Translator::define(Id Result, Value Scalars) {
  if (Scalars.size() != Source.typeOf(Result).NumScalars)
    throw BuildFailure{"the operands of %" + std::to_string(Result) +
                       " do not suit its type"};
  Values[Result] = std::move(Scalars);
}

Value Translator::newValue(const Type &Of) {
  Value Made;
  for (const Type::Field &Each : Of.fields())
    Made.push_back(newScalar(Each.Bits));
  return Made;
}

Scalar Translator::constant(uint64_t Raw, unsigned Bits) {
  Raw &= lowBits(Bits);
  uint32_t &Row = ConstantRows[Raw];
  if (Row == 0)
    within(Setup,
           [&] { Row = emit(64, {.Run = fillRow, .Literal = Raw}).Row; });
  return {Row, Bits};
}

Value Translator::filledWith(uint64_t Raw, const Type &Of) {
  Value Made;
  for (const Type::Field &Each : Of.fields())
    Made.push_back(constant(Raw, Each.Bits));
  return Made;
}

void Translator::emit(Step Next) {
  Next.Origin = Origin;
  const std::array Sections = {&Code.Setup, &Code.GroupSetup,
                               &Code.Blocks.front().Steps,
                               &Code.Blocks.back().Steps};
  Sections[Current]->push_back(Next);
}

Scalar Translator::emit(unsigned Bits, Step Next) {
  Next.Out = newScalar(Bits);
  emit(Next);
  return Next.Out;
}

Value Translator::mapComponents(const Instruction &I, size_t Count,
                                unsigned Bits, Step Each) {
  Value Made;
  for (size_t Index = 0; Index < Count; ++Index) {
    for (size_t Operand = 0; Operand < I.Operands.size(); ++Operand)
      Each.In.at(Operand) = componentOf(I[Operand], Index);
    Made.push_back(emit(Bits, Each));
  }
  return Made;
}

void Translator::move(const Value &To, const Value &From) {
  for (size_t Index = 0; Index < To.size(); ++Index)
    emit({.Run = handlerOf(ops::Same),
          .Out = To[Index],
          .In = {From.at(Index)}});
}

Block &Translator::endBlock(Block::Ending How) {
  Code.Blocks.back().End = How;
  Code.Blocks.emplace_back();
  return Code.Blocks[Code.Blocks.size() - 2];
}

void Translator::meet(Collective Together, Step Meeting) {
  Meeting.Origin = Origin;
  Block &Ended = endBlock(Block::Meet);
  Ended.Together = Together;
  Ended.Meeting = Meeting;
}

} // namespace fakeze::spirv
