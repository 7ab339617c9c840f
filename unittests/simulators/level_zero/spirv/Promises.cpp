// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Decorations by which a module promises something of an operation. Where the
// promise is broken, the result is junk.

#include "Translator.h"

namespace fakeze::spirv {
namespace {

using namespace spv;

/// Each handler takes the result and then the operands.
struct WrapCheck {
  Op Opcode;
  Handler AsSigned;
  Handler AsUnsigned;
};

// clang-format off
constexpr WrapCheck WrapChecks[] = {
    {OpIAdd,
     handlerOf([](Signed R, Signed A, Signed B) { return R == Wide(A) + B ? R : Junk; }),
     handlerOf([](Unsigned R, Unsigned A, Unsigned B) { return R == Wide(A) + B ? R : Junk; })},
    {OpISub,
     handlerOf([](Signed R, Signed A, Signed B) { return R == Wide(A) - B ? R : Junk; }),
     handlerOf([](Unsigned R, Unsigned A, Unsigned B) { return A >= B ? R : Junk; })},
    {OpIMul,
     handlerOf([](Signed R, Signed A, Signed B) { return R == Wide(A) * B ? R : Junk; }),
     handlerOf([](Unsigned R, Unsigned A, Unsigned B) { return R == UnsignedWide(A) * B ? R : Junk; })},
    {OpShiftLeftLogical,
     handlerOf([](Signed R, Signed A, Unsigned B) { return B < 64 && R >> B == A ? R : Junk; }),
     handlerOf([](Unsigned R, Unsigned A, Unsigned B) { return B < 64 && R >> B == A ? R : Junk; })},
    {OpSNegate,
     handlerOf([](Signed R, Signed A) { return R == -Wide(A) ? R : Junk; }),
     handlerOf([](Unsigned R, Unsigned A) { return A == 0 ? R : Junk; })},
};
// clang-format on

Scalar checkWrapping(Translator &T, const Instruction &I, size_t Index,
                     Scalar Result) {
  const Decorations &Own = T.Source.decorations(I.Result);
  for (const WrapCheck &Each : WrapChecks) {
    if (Each.Opcode != I.Opcode)
      continue;
    const Scalar A = T.componentOf(I[0], Index);
    const Scalar B = T.componentOf(I.Operands.back(), Index);
    if (Own.NoSignedWrap)
      Result = T.emit(A.Bits, {.Run = Each.AsSigned, .In = {Result, A, B}});
    if (Own.NoUnsignedWrap)
      Result = T.emit(A.Bits, {.Run = Each.AsUnsigned, .In = {Result, A, B}});
  }
  return Result;
}

Scalar checkFiniteness(Translator &T, const Instruction &I, size_t Index,
                       Scalar Result) {
  constexpr auto Check = [](Unsigned R, Real X, const Step &S) {
    const bool IsRuledOut =
        (std::isnan(X) && (S.Variant & FPFastMathModeNotNaNMask) != 0) ||
        (std::isinf(X) && (S.Variant & FPFastMathModeNotInfMask) != 0);
    return IsRuledOut ? Junk : R;
  };
  uint32_t Mode = T.Source.decorations(I.Result).FastMath;
  if ((Mode & FPFastMathModeFastMask) != 0)
    Mode = FPFastMathModeNotNaNMask | FPFastMathModeNotInfMask;
  if (Mode == 0)
    return Result;
  const auto CheckIfReal = [&](Id Of, Scalar X) {
    if (T.Source.typeOf(Of).component().Kind == OpTypeFloat)
      Result =
          T.emit(Result.Bits,
                 {.Run = handlerOf(Check), .In = {Result, X}, .Variant = Mode});
  };
  CheckIfReal(I.Result, Result);
  for (const Id Operand : I.Operands)
    CheckIfReal(Operand, T.componentOf(Operand, Index));
  return Result;
}

} // namespace

void translateLanewise(Translator &T, const Instruction &I, Handler Run) {
  const Decorations &Own = T.Source.decorations(I.Result);
  if (Own.Rounding.value_or(FPRoundingModeRTE) != FPRoundingModeRTE)
    lack("rounding modes on other than conversions");
  Value Made = T.mapComponents(I, T.resultType(I).NumScalars, T.resultBits(I),
                               {.Run = Run});
  for (size_t Index = 0; Index < Made.size(); ++Index)
    Made[Index] =
        checkFiniteness(T, I, Index, checkWrapping(T, I, Index, Made[Index]));
  T.define(I.Result, Made);
}

} // namespace fakeze::spirv
