// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Constants, and what puts values together and takes them apart. Most of it
// only names rows, and takes no step.

#include "Translator.h"

#include <algorithm>

namespace fakeze::spirv {
namespace {

using namespace spv;

void defineLiteral(Translator &T, const Instruction &I) {
  T.define(I.Result,
           T.constant(T.Source.requiredLiteral(I.Result), T.resultBits(I)));
}

template <uint64_t Raw> void defineFilled(Translator &T, const Instruction &I) {
  T.define(I.Result, T.filledWith(Raw, T.resultType(I)));
}

void computeConstant(Translator &T, const Instruction &I) {
  Instruction Inner = I.withoutFirst(1);
  Inner.Opcode = Op(I[0]);
  T.translate(Inner);
}

Value concatenation(Translator &T, std::span<const Id> Parts) {
  Value Whole;
  for (const Id Each : Parts) {
    const Value &Part = T.valueOf(Each);
    Whole.insert(Whole.end(), Part.begin(), Part.end());
  }
  return Whole;
}

void construct(Translator &T, const Instruction &I) {
  T.define(I.Result, concatenation(T, I.Operands));
}

void passFirst(Translator &T, const Instruction &I) {
  T.define(I.Result, T.valueOf(I[0]));
}

/// The scalars of \p Whole, which has the type \p Of, that the indices name.
template <typename ValueT>
auto partAt(ValueT &Whole, const Type *Of, std::span<const uint32_t> Indices) {
  uint64_t First = 0;
  for (const uint32_t Index : Indices) {
    const Type::Part Inner = Of->part(Index);
    First += Inner.FirstScalar;
    Of = Inner.Of;
  }
  return std::span(Whole).subspan(First, Of->NumScalars);
}

void extract(Translator &T, const Instruction &I) {
  const auto Part =
      partAt(T.valueOf(I[0]), &T.Source.typeOf(I[0]), I.Operands.subspan(1));
  T.define(I.Result, Value(Part.begin(), Part.end()));
}

void insert(Translator &T, const Instruction &I) {
  Value Whole = T.valueOf(I[1]);
  size_t Index = 0;
  for (Scalar &Each :
       partAt(Whole, &T.Source.typeOf(I[1]), I.Operands.subspan(2)))
    Each = T.valueOf(I[0]).at(Index++);
  T.define(I.Result, Whole);
}

void shuffleComponents(Translator &T, const Instruction &I) {
  const Value Both = concatenation(T, I.Operands.first(2));
  Value Picked;
  for (const uint32_t Index : I.Operands.subspan(2))
    Picked.push_back(Index == UINT32_MAX ? T.constant(Junk, T.resultBits(I))
                                         : Both.at(Index));
  T.define(I.Result, Picked);
}

void extractDynamic(Translator &T, const Instruction &I) {
  T.define(I.Result, pickComponent(T, T.valueOf(I[0]), T.scalarOf(I[1])));
}

void insertDynamic(Translator &T, const Instruction &I) {
  constexpr auto Replace = [](Unsigned Old, Unsigned New, Unsigned Index,
                              const Step &S) {
    if (Index >= S.Literal)
      return Junk;
    return Index == S.Variant ? New : Old;
  };
  Value Whole = T.valueOf(I[0]);
  for (uint32_t Index = 0; Index < Whole.size(); ++Index)
    Whole[Index] =
        T.emit(T.resultBits(I),
               {.Run = handlerOf(Replace),
                .In = {Whole[Index], T.scalarOf(I[1]), T.scalarOf(I[2])},
                .Literal = Whole.size(),
                .Variant = Index});
  T.define(I.Result, Whole);
}

void selectValue(Translator &T, const Instruction &I) {
  Value Chosen = T.valueOf(I[1]);
  for (size_t Index = 0; Index < Chosen.size(); ++Index)
    Chosen[Index] =
        T.compute(Chosen[Index].Bits, ops::Select, T.componentOf(I[0], Index),
                  Chosen[Index], T.valueOf(I[2]).at(Index));
  T.define(I.Result, Chosen);
}

void checkAssumption(const Step &S, Subgroup &Lanes) {
  Lanes.forLanes([&](unsigned Lane) {
    if (Lanes.row(S.In[0])[Lane] == 0)
      Lanes.fail(S, Lane, "an assumption is false");
  });
}

void assume(Translator &T, const Instruction &I) {
  T.emit({.Run = checkAssumption, .In = {T.scalarOf(I[0])}});
}

constexpr Rule CompositeRules[] = {
    {OpConstant, defineLiteral},
    {OpConstantTrue, defineLiteral},
    {OpConstantFalse, defineLiteral},
    {OpSpecConstant, defineLiteral},
    {OpSpecConstantTrue, defineLiteral},
    {OpSpecConstantFalse, defineLiteral},
    {OpConstantNull, defineFilled<0>},
    {OpUndef, defineFilled<Junk>},
    {OpConstantComposite, construct},
    {OpSpecConstantComposite, construct},
    {OpSpecConstantOp, computeConstant},
    {OpCompositeConstruct, construct},
    {OpCompositeExtract, extract},
    {OpCompositeInsert, insert},
    {OpVectorShuffle, shuffleComponents},
    {OpVectorExtractDynamic, extractDynamic},
    {OpVectorInsertDynamic, insertDynamic},
    {OpSelect, selectValue},
    {OpCopyObject, passFirst},
    {OpCopyLogical, passFirst},
    {OpExpectKHR, passFirst},
    {OpAssumeTrueKHR, assume},
};

} // namespace

std::span<const Rule> compositeRules() { return CompositeRules; }

Scalar pickComponent(Translator &T, const Value &From, Scalar Index) {
  constexpr auto TakeIfNamed = [](Unsigned Before, Unsigned Own, Unsigned Named,
                                  const Step &S) {
    return Named == S.Variant ? Own : Before;
  };
  Scalar Picked = T.constant(Junk, From.at(0).Bits);
  for (uint32_t Each = 0; Each < From.size(); ++Each)
    Picked = T.emit(Picked.Bits, {.Run = handlerOf(TakeIfNamed),
                                  .In = {Picked, From[Each], Index},
                                  .Variant = Each});
  return Picked;
}

} // namespace fakeze::spirv
