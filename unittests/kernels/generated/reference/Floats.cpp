// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "kernels/generated/reference/Floats.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace offload::test::generated {
namespace {

int fractionBits(const TypeInfo &Ty) { return int(Ty.Precision) - 1; }

Bits infinity(const TypeInfo &Ty) {
  return lowBits(Ty.Width - Ty.Precision) << fractionBits(Ty);
}

/// That of the smallest subnormal number.
int leastExponent(const TypeInfo &Ty) {
  return 2 - (1 << (Ty.Width - Ty.Precision - 1)) - fractionBits(Ty);
}

int widthOf(Bits Value) {
  return Value >> 64 != 0 ? 64 + std::bit_width(uint64_t(Value >> 64))
                          : std::bit_width(uint64_t(Value));
}

/// If the sum is inexact this gives its odd neighbour, which then rounds to a
/// narrower format as the exact sum would.
double addRoundingToOdd(double Left, double Right) {
  const double Sum = Left + Right, RightPart = Sum - Left;
  const double Error = (Left - (Sum - RightPart)) + (Right - RightPart);
  if (!std::isfinite(Sum) || Error == 0 || std::bit_cast<uint64_t>(Sum) % 2)
    return Sum;
  return std::nextafter(Sum, std::copysign(HUGE_VAL, Error));
}

double computeDouble(Op Kind, bool IsNarrower, double A, double B, double C) {
  switch (Kind) {
  case Op::Add:
    return A + B;
  case Op::Subtract:
    return A - B;
  case Op::Multiply:
    return A * B;
  case Op::Divide:
    return A / B;
  case Op::Negate:
    return -A;
  case Op::Absolute:
    return std::fabs(A);
  case Op::Minimum:
    return std::fmin(A, B);
  case Op::Maximum:
    return std::fmax(A, B);
  case Op::SquareRoot:
    return std::sqrt(A);
  case Op::MultiplyAdd:
    return IsNarrower ? addRoundingToOdd(A * B, C) : std::fma(A, B, C);
  case Op::Floor:
    return std::floor(A);
  case Op::Ceiling:
    return std::ceil(A);
  case Op::Truncate:
    return std::trunc(A);
  case Op::RoundToEven:
    return std::rint(A);
  case Op::RoundAway:
    return std::round(A);
  case Op::CopySign:
    require(!std::isnan(B), "the sign of a NaN is used");
    return std::copysign(A, B);
  default:
    throw std::logic_error("not an operation on floats");
  }
}

} // namespace

double decodeFloat(Scalar Float) {
  const TypeInfo &Ty = *Float.Ty;
  const Bits Unsigned = Float.Value & lowBits(Ty.Width - 1);
  const int Field = int(Unsigned >> fractionBits(Ty));
  const uint64_t Significand = (Unsigned & lowBits(fractionBits(Ty))) |
                               Bits(Field != 0) << fractionBits(Ty);
  double Magnitude = Unsigned == infinity(Ty) ? HUGE_VAL : NAN;
  if (Unsigned < infinity(Ty))
    Magnitude = std::ldexp(double(Significand),
                           leastExponent(Ty) + std::max(Field - 1, 0));
  return Unsigned == Float.Value ? Magnitude : -Magnitude;
}

Bits encodeFloat(const TypeInfo &Ty, bool IsNegative, Bits Magnitude,
                 int Exponent) {
  const Bits Sign = Bits(IsNegative) << (Ty.Width - 1);
  const int LastPlace = std::max(
      leastExponent(Ty), Exponent + widthOf(Magnitude) - int(Ty.Precision));
  const int Dropped = LastPlace - Exponent;
  if (Magnitude == 0 || Dropped > 127)
    return Sign;
  Bits Kept = Dropped > 0 ? Magnitude >> Dropped : Magnitude << -Dropped;
  if (Dropped > 0) {
    const Bits Rest = Magnitude & lowBits(Dropped);
    const Bits Half = Bits(1) << (Dropped - 1);
    Kept += Rest > Half || (Rest == Half && Kept % 2 != 0);
  }
  // The hidden bit, and any carry out of it, add to the exponent.
  const Bits Field = LastPlace - leastExponent(Ty);
  return Sign | std::min((Field << fractionBits(Ty)) + Kept, infinity(Ty));
}

Bits encodeFloat(const TypeInfo &Ty, double Value) {
  if (std::isnan(Value))
    return lowBits(Ty.Width - 1);
  if (std::isinf(Value))
    return Bits(Value < 0) << (Ty.Width - 1) | infinity(Ty);
  int Exponent = 0;
  const double Fraction = std::frexp(std::fabs(Value), &Exponent);
  return encodeFloat(Ty, std::signbit(Value), uint64_t(Fraction * 0x1p53),
                     Exponent - 53);
}

Bits computeFloat(Op Kind, std::span<const Scalar> Operands) {
  double Values[3] = {};
  std::ranges::transform(Operands, Values, decodeFloat);
  const auto [A, B, C] = Values;
  const TypeInfo &Ty = *Operands[0].Ty;
  switch (Kind) {
  case Op::Equal:
    return A == B;
  case Op::Unequal:
    return A != B;
  case Op::Less:
    return A < B;
  case Op::LessOrEqual:
    return A <= B;
  case Op::Reinterpret:
    require(!std::isnan(A), "the bits of a NaN are used");
    return Operands[0].Value;
  default:
    // A double has over twice the precision, so rounding twice does no harm.
    return encodeFloat(Ty, computeDouble(Kind, Ty.Width < 64, A, B, C));
  }
}

} // namespace offload::test::generated
