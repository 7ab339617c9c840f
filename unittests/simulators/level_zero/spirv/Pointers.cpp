// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Access chains, and casts between storage classes.

#include "Translator.h"

namespace fakeze::spirv {
namespace {

using namespace spv;

void translateChain(Translator &T, const Instruction &I) {
  const Pointer Base = T.pointerOf(I[0]);
  Scalar Address = Base.Address;
  uint64_t Offset = 0;
  const auto StepOver = [&](const Type &Element, Id Count) {
    if (const std::optional<uint64_t> Known = T.Source.literal(Count)) {
      Offset += signExtend(*Known, T.Source.typeOf(Count).Bits) * Element.Size;
      return;
    }
    Address = T.compute(
        64, [](Unsigned At, Signed N, Unsigned Size) { return At + N * Size; },
        Address, T.scalarOf(Count), T.constant(Element.Size));
  };

  const Type *Inside = Base.Pointee;
  size_t Next = 1;
  if (I.Opcode == OpPtrAccessChain || I.Opcode == OpInBoundsPtrAccessChain)
    StepOver(*Inside, I[Next++]);
  for (const Id Index : I.Operands.subspan(Next))
    if (Inside->Kind == OpTypeArray || Inside->Kind == OpTypeVector) {
      Inside = Inside->Element;
      StepOver(*Inside, Index);
    } else {
      const Type::Part Member = Inside->part(T.Source.requiredLiteral(Index));
      Offset += Member.Offset;
      Inside = Member.Of;
    }
  T.define(I.Result,
           Offset == 0 ? Address
                       : T.compute(64, ops::Add, Address, T.constant(Offset)));
}

void castToGeneric(Translator &T, const Instruction &I) {
  const Pointer From = T.pointerOf(I[0]);
  if (From.Where == Space::Global)
    return T.define(I.Result, From.Address);
  T.define(I.Result,
           T.compute(
               64, [](Unsigned At, Unsigned Tag) { return At ? At + Tag : 0; },
               From.Address, T.constant(tagOf(From.Where))));
}

void castFromGeneric(Translator &T, const Instruction &I) {
  constexpr auto Cast = [](Unsigned At, Unsigned Tag, Unsigned Otherwise) {
    if (At == 0)
      return At;
    return tagOf(spaceOfGeneric(At)) == Tag ? At - Tag : Otherwise;
  };
  const bool IsChecked = I.Opcode == OpGenericCastToPtrExplicit;
  T.define(I.Result,
           T.compute(64, Cast, T.scalarOf(I[0]),
                     T.constant(tagOf(spaceOf(T.resultType(I).Class))),
                     T.constant(IsChecked ? 0 : Miscast)));
}

void subtractPointers(Translator &T, const Instruction &I) {
  constexpr auto Count = [](Unsigned A, Unsigned B, Signed Size) {
    const auto Bytes = Signed(A - B);
    return Size != 0 && Bytes % Size == 0 ? Unsigned(Bytes / Size) : Junk;
  };
  T.define(I.Result,
           T.compute(T.resultBits(I), Count, T.scalarOf(I[0]), T.scalarOf(I[1]),
                     T.constant(T.pointerOf(I[0]).Pointee->Size)));
}

void measurePointee(Translator &T, const Instruction &I) {
  T.define(I.Result,
           T.constant(T.pointerOf(I[0]).Pointee->Size, T.resultBits(I)));
}

constexpr auto SemanticsOfGeneric = [](Unsigned At) {
  constexpr Unsigned BySpace[] = {MemorySemanticsCrossWorkgroupMemoryMask, 0,
                                  MemorySemanticsWorkgroupMemoryMask};
  return BySpace[size_t(spaceOfGeneric(At))];
};

constexpr Rule PointerRules[] = {
    {OpAccessChain, translateChain},
    {OpInBoundsAccessChain, translateChain},
    {OpPtrAccessChain, translateChain},
    {OpInBoundsPtrAccessChain, translateChain},
    {OpPtrCastToGeneric, castToGeneric},
    {OpGenericCastToPtr, castFromGeneric},
    {OpGenericCastToPtrExplicit, castFromGeneric},
    {OpGenericPtrMemSemantics, lanewise(SemanticsOfGeneric)},
    {OpPtrEqual, lanewise(ops::Equal)},
    {OpPtrNotEqual, lanewise([](Unsigned A, Unsigned B) { return A != B; })},
    {OpPtrDiff, subtractPointers},
    {OpSizeOf, measurePointee},
};

} // namespace

std::span<const Rule> pointerRules() { return PointerRules; }

} // namespace fakeze::spirv
