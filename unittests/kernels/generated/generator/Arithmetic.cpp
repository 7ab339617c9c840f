// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Operations on scalars and vectors, with operands for which they are defined.

#include "kernels/generated/generator/Generator.h"

#include <algorithm>

namespace offload::test::generated {

Expr Generator::integerOperation(const Type &Ty, Sameness Same, int Depth) {
  const Type Scalar = scalarOf(Ty);
  const unsigned Width = Scalar->Width;
  const auto Any = [&] { return value(Ty, Same, Depth); };
  const auto Fitting = [&](unsigned Room) {
    return Scalar->IsSigned ? narrowValue(Ty, Room, Same, Depth) : Any();
  };
  if (Dice.oneIn(5) && uses(Feature::IntegerBuiltins))
    return bitOperation(Ty, Same, Depth);
  if (Dice.oneIn(6) && uses(Feature::Division)) {
    const Op Kind = Dice.pick({Op::Divide, Op::Remainder});
    if (Dice.oneIn(3))
      return apply(Kind, {Fitting(Width - 1), literal(Ty) | 1});
    const unsigned Shift = Dice.below(Width);
    return apply(Kind, {Fitting(Width - 1), (Any() >> Shift) | 1});
  }
  const Op Kind = Dice.pick({Op::Add, Op::Add, Op::Subtract, Op::Multiply,
                             Op::Xor, Op::Xor, Op::And, Op::Or, Op::ShiftLeft,
                             Op::ShiftRight, Op::Negate, Op::Less});
  switch (Kind) {
  case Op::Add:
  case Op::Subtract:
    return apply(Kind, {Fitting(Width - 1), Fitting(Width - 1)});
  case Op::Multiply:
    return apply(Kind, {Fitting(Width / 2), Fitting(Width / 2)});
  case Op::Negate:
    return Dice.oneIn(2) ? apply(Kind, {Fitting(Width - 1)})
                         : apply(Op::Complement, {Any()});
  case Op::ShiftLeft:
    return convert(Ty, apply(Kind, {convert(unsignedOf(Ty), Any()),
                                    shiftCount(unsignedOf(Ty), Same, Depth)}));
  case Op::ShiftRight:
    return apply(Kind, {Any(), shiftCount(Ty, Same, Depth)});
  case Op::Less:
    return apply(Op::Xor, {Any(), convert(Ty, Ty->Kind == TypeInfo::Vector
                                                  ? apply(Kind, {Any(), Any()})
                                                  : condition(Same, Depth))});
  default:
    return apply(Kind, {Any(), Any()});
  }
}

Expr Generator::bitOperation(const Type &Ty, Sameness Same, int Depth) {
  const Type Unsigned = unsignedOf(Ty);
  const auto Any = [&](const Type &Of) { return value(Of, Same, Depth); };
  std::vector<Op> Kinds = {Op::Minimum,       Op::Maximum,
                           Op::AddSaturating, Op::SubtractSaturating,
                           Op::CountOnes,     Op::ReverseBits};
  if (scalarOf(Ty)->IsSigned)
    Kinds.push_back(Op::Absolute);
  if (Ty->Kind == TypeInfo::Integer)
    Kinds.insert(Kinds.end(), {Op::CountLeadingZeros, Op::CountTrailingZeros});
  if (Ty->isPlainInteger())
    Kinds.insert(Kinds.end(), {Op::RotateLeft, Op::RotateRight});
  if (Ty->isPlainInteger() && Ty->Width > 8)
    Kinds.push_back(Op::SwapBytes);
  switch (const Op Kind = Dice.pick(Kinds)) {
  case Op::Minimum:
  case Op::Maximum:
  case Op::AddSaturating:
  case Op::SubtractSaturating:
    return apply(Kind, {Any(Ty), Any(Ty)});
  case Op::Absolute:
    return apply(Kind, {narrowValue(Ty, scalarOf(Ty)->Width - 1, Same, Depth)});
  case Op::RotateLeft:
  case Op::RotateRight:
    return convert(Ty, apply(Kind, {Any(Unsigned), Any(Unsigned)}));
  default:
    return convert(Ty, apply(Kind, {Any(Unsigned)}));
  }
}

Expr Generator::floatOperation(const Type &Ty, Sameness Same, int Depth) {
  const auto Any = [&] { return value(Ty, Same, Depth); };
  const Op Kind =
      Dice.pick({Op::Add, Op::Add, Op::Subtract, Op::Multiply, Op::Multiply,
                 Op::Divide, Op::MultiplyAdd, Op::SquareRoot, Op::Minimum,
                 Op::Maximum, Op::CopySign, Op::Negate, Op::Floor});
  switch (Kind) {
  case Op::MultiplyAdd:
    return apply(Kind, {Any(), Any(), Any()});
  case Op::SquareRoot:
    return apply(Kind, {Dice.oneIn(8) ? Any() : apply(Op::Absolute, {Any()})});
  case Op::Minimum:
  case Op::Maximum:
    // Either zero may be the lesser, and adding one takes the sign away.
    return apply(Kind, {Any(), Any()}) + floatConstant(Ty, 0);
  case Op::CopySign:
    return apply(Kind,
                 {Any(), convert(Ty, value(shapedLike(Ty, I8), Same, Depth))});
  case Op::Negate:
    return apply(Kind, {Any()});
  case Op::Floor: {
    const Op Rounding = Dice.pick(
        {Op::Floor, Op::Ceiling, Op::Truncate, Op::RoundToEven, Op::RoundAway});
    return apply(Rounding, {Any()});
  }
  default:
    return apply(Kind, {Any(), Any()});
  }
}

Expr Generator::narrowValue(const Type &Ty, unsigned Width, Sameness Same,
                            int Depth) {
  if (Width >= 16 && !Dice.oneIn(3)) {
    const Type Narrow = shapedLike(Ty, Width >= 32 ? I32 : I16);
    return convert(Ty, value(Narrow, Same, Depth));
  }
  return value(Ty, Same, Depth) >> (scalarOf(Ty)->Width - Width);
}

Expr Generator::shiftCount(const Type &Ty, Sameness Same, int Depth) {
  const unsigned Width = scalarOf(Ty)->Width;
  if (Dice.oneIn(2))
    return constant(Ty, Dice.below(Width));
  if (Ty->Kind == TypeInfo::Vector)
    return value(Ty, Same, Depth) & (Width - 1);
  return below(Width, Same, Depth);
}

Expr Generator::summable(const Type &Ty) {
  return Ty->Kind == TypeInfo::Float
             ? convert(Ty, narrowValue(I32, 6, Varying, 1))
             : value(Ty);
}

Expr Generator::castSafely(const Type &To, const Expr &Value) {
  const Type From = scalarOf(Value->Ty), Integer = scalarOf(To);
  if (From->Kind != TypeInfo::Float || Integer->Kind != TypeInfo::Integer)
    return convert(To, Value);
  // The largest float that fits. Clamping also replaces a NaN.
  const unsigned Magnitude = std::min(Integer->Width - Integer->IsSigned,
                                      isSame(From, F16) ? 15U : 127U);
  const unsigned Ones = std::min(Magnitude, From->Precision);
  const auto Limit = [&](int Sign) {
    return floatConstant(Value->Ty, Sign * int64_t(lowBits(Ones)),
                         Sign == 0 ? 0 : Magnitude - Ones);
  };
  const Expr Raised =
      apply(Op::Maximum, {Value, Limit(Integer->IsSigned ? -1 : 0)});
  return convert(To, apply(Op::Minimum, {Raised, Limit(1)}));
}

} // namespace offload::test::generated
