// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "isa/Floats.h"

namespace fake_kfd {
namespace {

template <typename T> constexpr int DivisionScale = sizeof(T) * 16;

/// The 1,201 bits after the point.
constexpr U64 TwoOverPi[] = {
    0xA2F9836E4E441529, 0xFC2757D1F534DDC0, 0xDB6295993C439041,
    0xFE5163ABDEBBC561, 0xB7246E3A424DD2E0, 0x06492EEA09D1921C,
    0xFE1DEB1CB129A73E, 0xE88235F52EBB4484, 0xE99C7026B45F7E41,
    0x3991D639835339F4, 0x9C845F8BBDF9283B, 0x1FF897FFDE05980F,
    0xEF2F118B5A0A6D1F, 0x6D367ECF27CB09B7, 0x4F463F669E5FEA2D,
    0x7527BAC7EBE5F17B, 0x3D0739F78A5292EA, 0x6BFB5FB11F8D5D08,
    0x56033046FC7B0000};

} // namespace

template <typename T>
Flagged<T> scaleForDivision(T Value, T Divisor, T Dividend) {
  constexpr int Scale = DivisionScale<T>;
  constexpr long double Smallest = std::numeric_limits<T>::min();
  if (Divisor == 0 || Dividend == 0)
    return {T(NAN), false};
  const auto ScaleOnly = [&](T Chosen, int By) -> Flagged<T> {
    return {Value == Chosen ? std::ldexp(Value, By) : Value, true};
  };
  const int Gap = exponentOf(Dividend) - exponentOf(Divisor);
  if (Gap >= (sizeof(T) == 4 ? 96 : 768))
    return ScaleOnly(Divisor, Scale);
  if (exponentOf(Divisor) == 0)
    return {std::ldexp(Value, Scale), false};
  const long double Threshold = std::fabs(Divisor) * Smallest;
  const bool IsQuotientTiny = std::fabs(Dividend) < Threshold;
  if (Threshold > 1)
    return IsQuotientTiny ? ScaleOnly(Divisor, -Scale)
                          : Flagged<T>{std::ldexp(Value, -Scale), false};
  if (IsQuotientTiny)
    return ScaleOnly(Dividend, Scale);
  const bool IsDividendTiny = exponentOf(Dividend) <= Format<T>::Digits + 1;
  return {IsDividendTiny ? std::ldexp(Value, Scale) : Value, false};
}

template <typename T> T finishDivision(T A, T B, T Quotient, bool IsScaled) {
  const T Rounded = std::fma(A, B, Quotient);
  if (!IsScaled)
    return Rounded;
  if (std::fabs(Quotient) >= 1)
    return std::ldexp(Rounded, DivisionScale<T>);
  // A subnormal result is rounded once, so keep the side that the error is on.
  const long double Error =
      static_cast<long double>(A) * B + (Quotient - Rounded);
  long double Sticky = Rounded;
  if (Error != 0)
    Sticky = std::nextafter(Sticky, Error > 0 ? HUGE_VALL : -HUGE_VALL);
  return std::ldexp(Sticky, -DivisionScale<T>);
}

template <typename T> T fixUpQuotient(T Quotient, T Divisor, T Dividend) {
  constexpr int Special = Format<T>::MaxExponent;
  if (Divisor == 0 || Dividend == 0 || exponentOf(Divisor) == Special ||
      exponentOf(Dividend) == Special)
    return Dividend / Divisor;
  F64 Magnitude = std::fabs(F64(Quotient));
  if (exponentOf(Dividend) - exponentOf(Divisor) <
      -Special / 2 - Format<T>::Digits)
    Magnitude = 0;
  else if (exponentOf(Quotient) == Special)
    Magnitude = INFINITY;
  return T(isNegative(Divisor) == isNegative(Dividend) ? Magnitude
                                                       : -Magnitude);
}

template Flagged<F32> scaleForDivision(F32, F32, F32);
template Flagged<F64> scaleForDivision(F64, F64, F64);
template F32 finishDivision(F32, F32, F32, bool);
template F64 finishDivision(F64, F64, F64, bool);
template F16 fixUpQuotient(F16, F16, F16);
template F32 fixUpQuotient(F32, F32, F32);
template F64 fixUpQuotient(F64, F64, F64);

F64 segmentOfTwoOverPi(F64 Angle, U32 Segment) {
  const int Exponent = exponentOf(Angle);
  const int First = Segment % 32 * 53 + std::max(Exponent - 1077, 0);
  U64 Bits = 0;
  for (int Bit = First; Bit < First + 53; ++Bit) {
    const size_t Word = Bit / 64;
    Bits = Bits << 1 | (Word < std::size(TwoOverPi) &&
                        (TwoOverPi[Word] >> (63 - Bit % 64) & 1) != 0);
  }
  return std::ldexp(F64(Bits), -53 - First + (Exponent >= 1968 ? 128 : 0));
}

} // namespace fake_kfd
