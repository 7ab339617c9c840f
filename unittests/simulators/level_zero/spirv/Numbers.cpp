// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Rounding in software, since the host may have no halves.

#include "Numbers.h"

#include <algorithm>

namespace fakeze::spirv {
namespace {

/// The exponent of the least subnormal number.
constexpr int leastExponent(unsigned Bits) {
  const unsigned ExponentBits = Bits - 1 - fractionBits(Bits);
  return 2 - int(signBit(ExponentBits)) - int(fractionBits(Bits));
}

} // namespace

Unsigned roundExact(bool IsNegative, Unsigned Magnitude, int Exponent,
                    unsigned Bits, spv::FPRoundingMode Mode) {
  const Unsigned Sign = IsNegative ? signBit(Bits) : 0;
  if (Magnitude == 0)
    return Sign;
  const bool IsNearest = Mode == spv::FPRoundingModeRTE;
  const bool IsOutward =
      Mode == (IsNegative ? spv::FPRoundingModeRTN : spv::FPRoundingModeRTP);

  // The exponent of the last bit that is kept.
  const int Last =
      std::max(leastExponent(Bits), Exponent + int(std::bit_width(Magnitude)) -
                                        1 - int(fractionBits(Bits)));
  // It has 64 bits after the point, or as many as show that it is below a half.
  const int Shift = 64 + Exponent - Last;
  const UnsignedWide Scaled = Shift < 0 ? 1 : UnsignedWide(Magnitude) << Shift;
  const auto Kept = Unsigned(Scaled >> 64), Lost = Unsigned(Scaled);
  const bool Grows =
      IsNearest ? Lost > signBit(64) || (Lost == signBit(64) && Kept % 2 != 0)
                : IsOutward && Lost != 0;

  // The leading bit, and a carry out of the fraction, add to the exponent.
  const Unsigned Rounded =
      (Unsigned(Last - leastExponent(Bits)) << fractionBits(Bits)) + Kept +
      Grows;
  return Sign | std::min(Rounded, infinityOf(Bits) - !(IsNearest || IsOutward));
}

Unsigned roundReal(Real Exact, unsigned Bits, spv::FPRoundingMode Mode) {
  const auto Raw = std::bit_cast<Unsigned>(Exact);
  const Unsigned Sign = std::signbit(Exact) ? signBit(Bits) : 0;
  const Unsigned Fraction = Raw & lowBits(fractionBits(64));
  if (std::isnan(Exact))
    return Sign | quietNanOf(Bits) |
           Fraction >> (fractionBits(64) - fractionBits(Bits));
  if (std::isinf(Exact))
    return Sign | infinityOf(Bits);
  const int Biased = int((Raw & infinityOf(64)) >> fractionBits(64));
  return roundExact(Sign != 0,
                    Fraction | Unsigned(Biased != 0) << fractionBits(64),
                    leastExponent(64) + std::max(Biased - 1, 0), Bits, Mode);
}

Real fromHalf(Unsigned Raw) {
  const Unsigned Fraction = Raw & lowBits(fractionBits(16));
  const int Biased = int((Raw & infinityOf(16)) >> fractionBits(16));
  const Real Magnitude =
      (Raw & infinityOf(16)) == infinityOf(16)
          ? std::bit_cast<Real>(infinityOf(64) | Fraction << (fractionBits(64) -
                                                              fractionBits(16)))
          : std::ldexp(
                Real(Fraction | Unsigned(Biased != 0) << fractionBits(16)),
                leastExponent(16) + std::max(Biased - 1, 0));
  return (Raw & signBit(16)) != 0 ? -Magnitude : Magnitude;
}

} // namespace fakeze::spirv
