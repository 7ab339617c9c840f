// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "kernels/generated/reference/Numbers.h"

#include "kernels/generated/reference/Floats.h"

#include <bit>
#include <cmath>

namespace offload::test::generated {
namespace {

/// An integer that no type limits.
struct Exact {
  bool IsNegative;
  Bits Magnitude;
  /// The magnitude has only the low bits.
  bool IsHuge = false;

  Wrapped in(const TypeInfo &Ty) const {
    Bits Limit = lowBits(Ty.Width - Ty.IsSigned);
    if (IsNegative)
      Limit = Ty.IsSigned ? Limit + 1 : 0;
    return {(IsNegative ? -Magnitude : Magnitude) & lowBits(Ty.Width),
            IsHuge || Magnitude > Limit};
  }
};

Exact exactly(Scalar Integer) {
  const bool IsNegative = Integer.Ty->IsSigned && Integer.extended() < 0;
  return {IsNegative, IsNegative ? -Bits(Integer.extended()) : Integer.Value};
}

Exact exactly(Op Kind, Scalar Left, Scalar Right) {
  auto [LeftSign, A, Unused] = exactly(Left);
  const Exact Other = exactly(Right);
  const Bits B = Other.Magnitude;
  const bool RightSign = Other.IsNegative != (Kind == Op::Subtract);
  switch (Kind) {
  case Op::Multiply:
    return {LeftSign != RightSign, A * B,
            (A | B) >> 64 != 0 && A != 0 && A * B / A != B};
  case Op::Divide:
    return {LeftSign != RightSign, A / B};
  case Op::Remainder:
    return {LeftSign, A % B};
  default:
    if (LeftSign == RightSign)
      return {LeftSign, A + B, A + B < A};
    return A >= B ? Exact{LeftSign, A - B} : Exact{RightSign, B - A};
  }
}

Bits arithmetic(Op Kind, Scalar Left, Scalar Right) {
  if (Kind == Op::Divide || Kind == Op::Remainder)
    require(Right.Value != 0, "division by zero");
  // The remainder is undefined where the quotient is.
  if (Kind == Op::Remainder && Left.Ty->IsSigned)
    arithmetic(Op::Divide, Left, Right);
  const Wrapped Result = computeWrapping(Kind, *Left.Ty, Left, Right);
  require(!Left.Ty->IsSigned || !Result.HasOverflowed, "signed overflow");
  return Result.Value;
}

Bits saturating(Op Kind, Scalar Left, Scalar Right) {
  const TypeInfo &Ty = *Left.Ty;
  const Exact Result = exactly(Kind, Left, Right);
  if (const Wrapped Fitted = Result.in(Ty); !Fitted.HasOverflowed)
    return Fitted.Value;
  const Bits Largest = lowBits(Ty.Width - Ty.IsSigned);
  return Result.IsNegative ? ~Largest : Largest;
}

bool isBelow(Scalar Left, Scalar Right) {
  return Left.Ty->IsSigned ? Left.extended() < Right.extended()
                           : Left.Value < Right.Value;
}

/// Puts the pieces of \p Size bits in the opposite order.
Bits reversed(Scalar Integer, unsigned Size) {
  Bits Result = 0;
  for (unsigned At = 0; At < Integer.Ty->Width; At += Size)
    Result = Result << Size | (Integer.Value >> At & lowBits(Size));
  return Result;
}

unsigned trailingZeros(Bits Value, unsigned Width) {
  unsigned Count = 0;
  while (Count < Width && (Value >> Count & 1) == 0)
    ++Count;
  return Count;
}

Bits rotatedLeft(Scalar Integer, unsigned Count) {
  const unsigned Width = Integer.Ty->Width;
  return Integer.Value << Count % Width |
         Integer.Value >> (Width - Count % Width);
}

Bits computeInteger(Op Kind, Scalar Left, Scalar Right) {
  const Bits A = Left.Value, B = Right.Value;
  const unsigned Width = Left.Ty->Width;
  const Scalar Zero = {Left.Ty, 0};
  switch (Kind) {
  case Op::Add:
  case Op::Subtract:
  case Op::Multiply:
  case Op::Divide:
  case Op::Remainder:
    return arithmetic(Kind, Left, Right);
  case Op::Negate:
    return arithmetic(Op::Subtract, Zero, Left);
  case Op::Absolute:
    return isBelow(Left, Zero) ? arithmetic(Op::Subtract, Zero, Left) : A;
  case Op::AddSaturating:
    return saturating(Op::Add, Left, Right);
  case Op::SubtractSaturating:
    return saturating(Op::Subtract, Left, Right);
  case Op::Minimum:
    return isBelow(Left, Right) ? A : B;
  case Op::Maximum:
    return isBelow(Left, Right) ? B : A;
  case Op::Equal:
    return A == B;
  case Op::Unequal:
    return A != B;
  case Op::Less:
    return isBelow(Left, Right);
  case Op::LessOrEqual:
    return !isBelow(Right, Left);
  case Op::And:
    return A & B;
  case Op::Or:
    return A | B;
  case Op::Xor:
    return A ^ B;
  case Op::Complement:
    return ~A;
  case Op::ShiftLeft:
    require(B < Width && !Left.Ty->IsSigned, "a shift is out of range");
    return A << B;
  case Op::ShiftRight:
    require(B < Width, "a shift is out of range");
    return Left.Ty->IsSigned ? Bits(Left.extended() >> B) : A >> B;
  case Op::RotateLeft:
    return rotatedLeft(Left, B % Width);
  case Op::RotateRight:
    return rotatedLeft(Left, Width - B % Width);
  case Op::CountOnes:
    return std::popcount(uint64_t(A)) + std::popcount(uint64_t(A >> 64));
  case Op::CountLeadingZeros:
    return trailingZeros(reversed(Left, 1), Width);
  case Op::CountTrailingZeros:
    return trailingZeros(A, Width);
  case Op::SwapBytes:
    return reversed(Left, 8);
  case Op::ReverseBits:
    return reversed(Left, 1);
  case Op::Reinterpret:
    return A;
  case Op::Mix: {
    uint32_t Hash = A;
    for (unsigned Shift = 0; Shift < Right.Ty->Width; Shift += 32)
      Hash = std::rotl(Hash, 5) * 9 + uint32_t(B >> Shift);
    return Hash;
  }
  default:
    throw std::logic_error("not an operation on integers");
  }
}

} // namespace

Bits compute(Op Kind, const TypeInfo &Result,
             std::span<const Scalar> Operands) {
  if (Operands[0].Ty->Kind == TypeInfo::Float)
    return computeFloat(Kind, Operands);
  return computeInteger(Kind, Operands.front(), Operands.back()) &
         lowBits(Result.Width);
}

Bits converted(const TypeInfo &To, Scalar From, int Exponent) {
  if (From.Ty->Kind != TypeInfo::Float) {
    if (To.Kind != TypeInfo::Float)
      return From.extended() & lowBits(To.Width);
    const Exact Integer = exactly(From);
    return encodeFloat(To, Integer.IsNegative, Integer.Magnitude, Exponent);
  }
  const double Value = decodeFloat(From);
  if (To.Kind == TypeInfo::Float)
    return encodeFloat(To, Value);
  require(std::fabs(Value) < 0x1p128, "a conversion is out of range");
  const Wrapped Whole = Exact{Value < 0, Bits(std::fabs(Value))}.in(To);
  require(!Whole.HasOverflowed, "a conversion is out of range");
  return Whole.Value;
}

Wrapped computeWrapping(Op Kind, const TypeInfo &Result, Scalar Left,
                        Scalar Right) {
  return exactly(Kind, Left, Right).in(Result);
}

Bits combined(Op Kind, const TypeInfo &Ty, Bits Old, Bits Operand) {
  const Scalar Both[] = {{&Ty, Old}, {&Ty, Operand}};
  if (Kind == Op::Replace)
    return Operand;
  if (Kind == Op::Nand)
    return ~(Old & Operand) & lowBits(Ty.Width);
  if (Kind == Op::IncrementUpTo)
    return Old >= Operand ? 0 : Old + 1;
  if (Kind == Op::DecrementFrom)
    return Old == 0 || Old > Operand ? Operand : Old - 1;
  if (Ty.Kind == TypeInfo::Integer && (Kind == Op::Add || Kind == Op::Subtract))
    return computeWrapping(Kind, Ty, Both[0], Both[1]).Value;
  return compute(Kind, Ty, Both);
}

} // namespace offload::test::generated
