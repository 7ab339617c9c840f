// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "ptx/Floats.h"

#include <algorithm>

namespace fakecuda::ptx {
namespace {

double powerOfTwo(int Exponent) {
  return std::bit_cast<double>(static_cast<uint64_t>(Exponent + 1023) << 52);
}

} // namespace

double valueOfHalf(uint16_t Bits) {
  const int Exponent = Bits >> 10 & 31, Fraction = Bits & 1023;
  double Magnitude = Fraction * 0x1p-24;
  if (Exponent == 31)
    Magnitude = Fraction ? NAN : INFINITY;
  else if (Exponent != 0)
    Magnitude = (Fraction + 1024) * powerOfTwo(Exponent - 25);
  return Bits >> 15 ? -Magnitude : Magnitude;
}

uint16_t roundToShort(ScalarType Type, double Value, int Rounding) {
  const bool IsHalf = Type.Kind == ScalarType::Float;
  const int Digits = IsHalf ? 10 : 7, Bias = IsHalf ? 15 : 127;
  const bool IsNegative = std::signbit(Value);
  const int Unbiased = (std::bit_cast<uint64_t>(Value) >> 52 & 2047) - 1023;
  const int Exponent = std::max(Unbiased, 1 - Bias);
  uint64_t Magnitude = exponentMask(Type);
  if (Exponent <= Bias) {
    // The leading digit, and a carry out of it, add to the exponent.
    const double Units = std::nearbyint(Value * powerOfTwo(Digits - Exponent));
    Magnitude = ((Exponent + Bias - 1) << Digits) +
                static_cast<uint64_t>(std::fabs(Units));
  } else if (!std::isinf(Value) &&
             (Rounding == FE_TOWARDZERO ||
              Rounding == (IsNegative ? FE_UPWARD : FE_DOWNWARD))) {
    --Magnitude;
  }
  return IsNegative << 15 | Magnitude;
}

double roundToOdd(double Rounded, double Error) {
  if (Error == 0 || !std::isfinite(Rounded) ||
      std::bit_cast<uint64_t>(Rounded) % 2 == 1)
    return Rounded;
  return std::nextafter(Rounded, Error > 0 ? INFINITY : -INFINITY);
}

} // namespace fakecuda::ptx
