// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What the floating-point instructions do that C has no function for.

#ifndef OFFLOAD_UNITTESTS_SIMULATORS_AMDGPU_ISA_FLOATS_H
#define OFFLOAD_UNITTESTS_SIMULATORS_AMDGPU_ISA_FLOATS_H

#include "isa/OperationTable.h"

namespace fake_kfd {

template <typename T> struct Format {
  static constexpr int Bits = sizeof(T) * 8;
  /// Those of the fraction.
  static constexpr int Digits = Bits == 16 ? 10 : Bits == 32 ? 23 : 52;
  static constexpr int MaxExponent = (1 << (Bits - 1 - Digits)) - 1;
  static constexpr U64 Quiet = U64{1} << (Digits - 1);
  /// The type that the C library has functions for.
  using Wide = std::conditional_t<Bits == 32, F32, F64>;
};

/// With its bias.
template <typename T> int exponentOf(T Value) {
  return toBits(Value) >> Format<T>::Digits & Format<T>::MaxExponent;
}
template <typename T> bool isNegative(T Value) {
  return toBits(Value) >> (Format<T>::Bits - 1);
}
template <typename T> bool isNaN(T Value) { return std::isnan(F64(Value)); }
template <typename T> bool isSignalling(T Value) {
  return isNaN(Value) && (toBits(Value) & Format<T>::Quiet) == 0;
}
template <typename T> T quieted(T NaN) {
  return fromBits<T>(toBits(NaN) | Format<T>::Quiet);
}
template <typename T> T flushed(T Value) {
  return exponentOf(Value) == 0 ? T(isNegative(Value) ? -0.0 : 0.0) : Value;
}

/// The bit of v_cmp_class's mask.
template <typename T> U32 classOf(T Value) {
  if (isNaN(Value))
    return isSignalling(Value) ? 1 : 2;
  const int Exponent = exponentOf(Value);
  const unsigned Rank =
      (Value != 0) + (Exponent != 0) + (Exponent == Format<T>::MaxExponent);
  return isNegative(Value) ? 32 >> Rank : 64 << Rank;
}

/// As in IEEE mode, which all kernels use.
template <typename T> T extreme(T A, T B, bool IsLeast) {
  if (isSignalling(A) || isSignalling(B))
    return quieted(isSignalling(A) ? A : B);
  if (isNaN(A) || isNaN(B))
    return isNaN(A) ? B : A;
  return (A == B ? isNegative(A) : A < B) == IsLeast ? A : B;
}
template <typename T> T least(T A, T B) { return extreme(A, B, true); }
template <typename T> T greatest(T A, T B) { return extreme(A, B, false); }
template <typename T> T middle(T A, T B, T C) {
  if (isNaN(A) || isNaN(B) || isNaN(C))
    return least(least(A, B), C);
  return greatest(least(A, B), least(greatest(A, B), C));
}

template <typename T> T fraction(T Value) {
  const T Rest = Value - T(std::floor(F64(Value)));
  return Rest == 1 ? fromBits<T>(toBits(Rest) - 1) : Rest;
}

inline U16 halfTowardZero(F32 Value) {
  const auto Nearest = F16(Value);
  return toBits(Nearest) - (std::fabs(F32(Nearest)) > std::fabs(Value));
}

/// The steps of a division. The first scales its operands so that no step meets
/// a subnormal, and sets the flag if that scales the quotient too.
template <typename T>
Flagged<T> scaleForDivision(T Value, T Divisor, T Dividend);
template <typename T> T finishDivision(T A, T B, T Quotient, bool IsScaled);
template <typename T> T fixUpQuotient(T Quotient, T Divisor, T Dividend);

/// The 53 bits of 2/pi that reducing \p Angle needs in step \p Segment.
F64 segmentOfTwoOverPi(F64 Angle, U32 Segment);

} // namespace fake_kfd

#endif // OFFLOAD_UNITTESTS_SIMULATORS_AMDGPU_ISA_FLOATS_H
