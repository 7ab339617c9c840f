// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Arithmetic, logic and comparisons.

#include "Translator.h"

namespace fakeze::spirv {
namespace {

using namespace spv;

bool canDivide(Signed A, Signed B, unsigned Bits) {
  return B != 0 && (B != -1 || A != signExtend(signBit(Bits), Bits));
}

/// The remainder with the sign of the divisor.
constexpr auto SignedModulo = [](Signed A, Signed B, Width W) -> Unsigned {
  if (!canDivide(A, B, W))
    return Junk;
  const Signed Rest = A % B;
  return Rest != 0 && (Rest < 0) != (B < 0) ? Rest + B : Rest;
};

constexpr auto RealModulo = [](Real A, Real B) {
  if (B == 0)
    return JunkReal;
  const Real Rest = std::fmod(A, B);
  return Rest != 0 && (Rest < 0) != (B < 0) ? Rest + B : Rest;
};

bool isField(Unsigned Offset, Unsigned Count, unsigned Bits) {
  return Offset <= Bits && Count <= Bits - Offset;
}

constexpr auto InsertField = [](Unsigned A, Unsigned New, Unsigned Offset,
                                Unsigned Count, Width W) {
  if (!isField(Offset, Count, W))
    return Junk;
  return Count == 0 ? A : A ^ ((A >> Offset ^ New) & lowBits(Count)) << Offset;
};

template <bool IsSigned>
constexpr auto ExtractField =
    [](Unsigned A, Unsigned Offset, Unsigned Count, Width W) -> Unsigned {
  if (!isField(Offset, Count, W))
    return Junk;
  if (Count == 0)
    return 0;
  const Unsigned Field = A >> Offset & lowBits(Count);
  return IsSigned ? signExtend(Field, Count) : Field;
};

constexpr auto ReverseBits = [](Unsigned A, Width W) {
  Unsigned Reversed = 0;
  for (unsigned Bit = 0; Bit < W; ++Bit)
    Reversed = Reversed << 1 | (A >> Bit & 1);
  return Reversed;
};

constexpr auto IsNormal = [](Unsigned A, Width W) {
  return (A & infinityOf(W)) != 0 && (A & infinityOf(W)) != infinityOf(W);
};

/// For a result that is a struct of two.
template <typename LowFn, typename HighFn>
constexpr Rule::Action twoParts(LowFn, HighFn) {
  return [](Translator &T, const Instruction &I) {
    const Value &First = T.valueOf(I[0]);
    Value Both;
    for (const Handler Run : {Lanewise<LowFn>::run, Lanewise<HighFn>::run})
      for (const Scalar Each :
           T.mapComponents(I, First.size(), First.at(0).Bits, {.Run = Run}))
        Both.push_back(Each);
    T.define(I.Result, Both);
  };
}

Scalar foldComponents(Translator &T, const Value &Vector, Handler Run) {
  Scalar Sum = Vector.at(0);
  for (const Scalar Each : std::span(Vector).subspan(1))
    Sum = T.emit(Sum.Bits, {.Run = Run, .In = {Sum, Each}});
  return Sum;
}

template <typename Fn> constexpr Rule::Action acrossVector(Fn) {
  return [](Translator &T, const Instruction &I) {
    T.define(I.Result, foldComponents(T, T.valueOf(I[0]), Lanewise<Fn>::run));
  };
}

void dotProduct(Translator &T, const Instruction &I) {
  const Value Products =
      T.mapComponents(I, T.valueOf(I[0]).size(), T.resultBits(I),
                      {.Run = handlerOf(ops::FMultiply)});
  T.define(I.Result, foldComponents(T, Products, handlerOf(ops::FAdd)));
}

// clang-format off
constexpr Rule ArithmeticRules[] = {
    {OpIAdd, lanewise(ops::Add)},
    {OpISub, lanewise(ops::Subtract)},
    {OpIMul, lanewise(ops::Multiply)},
    {OpSNegate, lanewise([](Unsigned A) { return -A; })},
    {OpUDiv, lanewise([](Unsigned A, Unsigned B) { return B != 0 ? A / B : Junk; })},
    {OpUMod, lanewise([](Unsigned A, Unsigned B) { return B != 0 ? A % B : Junk; })},
    {OpSDiv, lanewise([](Signed A, Signed B, Width W) { return canDivide(A, B, W) ? A / B : Junk; })},
    {OpSRem, lanewise([](Signed A, Signed B, Width W) { return canDivide(A, B, W) ? A % B : Junk; })},
    {OpSMod, lanewise(SignedModulo)},
    {OpIAddCarry, twoParts(ops::Add, [](Unsigned A, Unsigned B, Width W) { return B > lowBits(W) - A; })},
    {OpISubBorrow, twoParts(ops::Subtract, [](Unsigned A, Unsigned B) { return A < B; })},
    {OpUMulExtended, twoParts(ops::Multiply, ops::UMultiplyHigh)},
    {OpSMulExtended, twoParts(ops::Multiply, ops::SMultiplyHigh)},

    {OpShiftLeftLogical, lanewise([](Unsigned A, Unsigned B, Width W) { return B < W ? A << B : Junk; })},
    {OpShiftRightLogical, lanewise([](Unsigned A, Unsigned B, Width W) { return B < W ? A >> B : Junk; })},
    {OpShiftRightArithmetic, lanewise([](Signed A, Unsigned B, Width W) { return B < W ? A >> B : Junk; })},
    {OpBitwiseAnd, lanewise(ops::And)},
    {OpBitwiseOr, lanewise(ops::Or)},
    {OpBitwiseXor, lanewise(ops::Xor)},
    {OpNot, lanewise([](Unsigned A) { return ~A; })},
    {OpBitCount, lanewise(ops::CountBits)},
    {OpBitReverse, lanewise(ReverseBits)},
    {OpBitFieldInsert, lanewise(InsertField)},
    {OpBitFieldSExtract, lanewise(ExtractField<true>)},
    {OpBitFieldUExtract, lanewise(ExtractField<false>)},

    {OpLogicalAnd, lanewise(ops::And)},
    {OpLogicalOr, lanewise(ops::Or)},
    {OpLogicalEqual, lanewise(ops::Equal)},
    {OpLogicalNotEqual, lanewise(ops::Xor)},
    {OpLogicalNot, lanewise([](Unsigned A) { return A ^ 1; })},
    {OpAny, acrossVector(ops::Or)},
    {OpAll, acrossVector(ops::And)},

    {OpIEqual, lanewise(ops::Equal)},
    {OpINotEqual, lanewise([](Unsigned A, Unsigned B) { return A != B; })},
    {OpULessThan, lanewise([](Unsigned A, Unsigned B) { return A < B; })},
    {OpULessThanEqual, lanewise([](Unsigned A, Unsigned B) { return A <= B; })},
    {OpUGreaterThan, lanewise([](Unsigned A, Unsigned B) { return A > B; })},
    {OpUGreaterThanEqual, lanewise([](Unsigned A, Unsigned B) { return A >= B; })},
    {OpSLessThan, lanewise([](Signed A, Signed B) { return A < B; })},
    {OpSLessThanEqual, lanewise([](Signed A, Signed B) { return A <= B; })},
    {OpSGreaterThan, lanewise([](Signed A, Signed B) { return A > B; })},
    {OpSGreaterThanEqual, lanewise([](Signed A, Signed B) { return A >= B; })},

    {OpFAdd, lanewise(ops::FAdd)},
    {OpFSub, lanewise(ops::FSubtract)},
    {OpFMul, lanewise(ops::FMultiply)},
    {OpFDiv, lanewise([](Real A, Real B, Width W) { return asDivided(A / B, W); })},
    {OpFRem, lanewise([](Real A, Real B) { return B != 0 ? std::fmod(A, B) : JunkReal; })},
    {OpFMod, lanewise(RealModulo)},
    {OpFNegate, lanewise([](Unsigned A, Width W) { return A ^ signBit(W); })},
    {OpVectorTimesScalar, lanewise(ops::FMultiply)},
    {OpDot, dotProduct},

    {OpIsNan, lanewise([](Real A) { return std::isnan(A); })},
    {OpIsInf, lanewise([](Real A) { return std::isinf(A); })},
    {OpIsFinite, lanewise([](Real A) { return std::isfinite(A); })},
    {OpIsNormal, lanewise(IsNormal)},
    {OpSignBitSet, lanewise([](Signed A) { return A < 0; })},
    {OpOrdered, lanewise([](Real A, Real B) { return !std::isunordered(A, B); })},
    {OpUnordered, lanewise([](Real A, Real B) { return std::isunordered(A, B); })},
    {OpLessOrGreater, lanewise([](Real A, Real B) { return std::islessgreater(A, B); })},
    {OpFOrdEqual, lanewise(ops::FEqual)},
    {OpFOrdNotEqual, lanewise([](Real A, Real B) { return std::islessgreater(A, B); })},
    {OpFOrdLessThan, lanewise([](Real A, Real B) { return A < B; })},
    {OpFOrdLessThanEqual, lanewise([](Real A, Real B) { return A <= B; })},
    {OpFOrdGreaterThan, lanewise([](Real A, Real B) { return A > B; })},
    {OpFOrdGreaterThanEqual, lanewise([](Real A, Real B) { return A >= B; })},
    {OpFUnordEqual, lanewise([](Real A, Real B) { return !std::islessgreater(A, B); })},
    {OpFUnordNotEqual, lanewise([](Real A, Real B) { return A != B; })},
    {OpFUnordLessThan, lanewise([](Real A, Real B) { return !(A >= B); })},
    {OpFUnordLessThanEqual, lanewise([](Real A, Real B) { return !(A > B); })},
    {OpFUnordGreaterThan, lanewise([](Real A, Real B) { return !(A <= B); })},
    {OpFUnordGreaterThanEqual, lanewise([](Real A, Real B) { return !(A < B); })},
};
// clang-format on

} // namespace

std::span<const Rule> arithmeticRules() { return ArithmeticRules; }

} // namespace fakeze::spirv
