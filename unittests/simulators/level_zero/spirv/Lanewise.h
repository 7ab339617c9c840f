// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Makes a step of a lambda on scalars. The types of the lambda's parameters say
// how it reads its operands, and its result is cut or rounded to the step's.

#ifndef OFFLOAD_UNITTESTS_SIMULATORS_LEVEL_ZERO_SPIRV_LANEWISE_H
#define OFFLOAD_UNITTESTS_SIMULATORS_LEVEL_ZERO_SPIRV_LANEWISE_H

#include "Subgroup.h"

#include <functional>
#include <type_traits>
#include <utility>

namespace fakeze::spirv {

/// As a last parameter, the bits of the first operand. The step itself may be
/// asked for there too.
using Width = unsigned;

template <typename Fn, typename Call = decltype(&Fn::operator())>
struct Lanewise;

template <typename Fn, typename R, typename... Ts>
struct Lanewise<Fn, R (Fn::*)(Ts...) const> {
  static void run(const Step &S, Subgroup &Lanes) {
    runOnRows(S, Lanes, Lanes.row(S.Out), std::index_sequence_for<Ts...>());
  }

  static uint64_t combine(unsigned Bits, uint64_t A, uint64_t B, uint64_t C) {
    const Scalar Each = {0, Bits};
    const Step S = {.Out = Each, .In = {Each, Each, Each}};
    const uint64_t Raw[] = {A, B, C};
    return [&]<size_t... Is>(std::index_sequence<Is...>) {
      return encode(Fn()(decode<Ts, Is>(S, Raw[Is])...), Bits);
    }(std::index_sequence_for<Ts...>());
  }

private:
  template <size_t... Is>
  static void runOnRows(const Step &S, const Subgroup &Lanes,
                        uint64_t *__restrict Out, std::index_sequence<Is...>) {
    const auto Compute = [&](unsigned Lane) {
      Out[Lane] =
          encode(Fn()(decode<Ts, Is>(S, input<Ts, Is>(S, Lanes, Lane))...),
                 S.Out.Bits);
    };
    // The compiler can vectorise this loop.
    if constexpr (!(std::is_same_v<Ts, Real> || ...))
      if (Lanes.Active == LaneMask(lowBits(MaxLanes))) {
        for (unsigned Lane = 0; Lane < MaxLanes; ++Lane)
          Compute(Lane);
        return;
      }
    Lanes.forLanes(Compute);
  }

  template <typename T, size_t Index>
  static uint64_t input(const Step &S, const Subgroup &Lanes, unsigned Lane) {
    if constexpr (std::is_same_v<T, Width> || std::is_same_v<T, const Step &>)
      return 0;
    else
      return Lanes.row(std::get<Index>(S.In))[Lane];
  }

  template <typename T, size_t Index>
  static T decode(const Step &S, uint64_t Raw) {
    if constexpr (std::is_same_v<T, const Step &>)
      return std::cref(S);
    else if constexpr (std::is_same_v<T, Width>)
      return S.In[0].Bits;
    else if constexpr (std::is_same_v<T, Real>)
      return decodeReal(Raw, S.In[Index].Bits);
    else if constexpr (std::is_same_v<T, Signed>)
      return signExtend(Raw, S.In[Index].Bits);
    else
      return Raw;
  }

  static uint64_t encode(R Result, unsigned Bits) {
    if constexpr (std::is_floating_point_v<R>)
      return encodeReal(Result, Bits);
    else if constexpr (std::is_same_v<R, bool>)
      return Result;
    else
      return uint64_t(Result) & lowBits(Bits);
  }
};

template <typename Fn> constexpr Handler handlerOf(Fn) {
  return Lanewise<Fn>::run;
}

template <typename Fn> constexpr Combiner combinerOf(Fn) {
  return Lanewise<Fn>::combine;
}

/// Dispatch::DividesRoughly, of the kernel that this thread runs.
inline thread_local bool DividesRoughly = false;

inline Real asDivided(Real Exact, unsigned Bits) {
  return DividesRoughly && Bits == 32 ? Exact * (1 + 0x1p-23) : Exact;
}

// What several kinds of instruction do.
namespace ops {
constexpr auto Same = [](Unsigned A) { return A; };
constexpr auto Add = [](Unsigned A, Unsigned B) { return A + B; };
constexpr auto Subtract = [](Unsigned A, Unsigned B) { return A - B; };
constexpr auto Multiply = [](Unsigned A, Unsigned B) { return A * B; };
constexpr auto And = [](Unsigned A, Unsigned B) { return A & B; };
constexpr auto Or = [](Unsigned A, Unsigned B) { return A | B; };
constexpr auto Xor = [](Unsigned A, Unsigned B) { return A ^ B; };
constexpr auto Equal = [](Unsigned A, Unsigned B) { return A == B; };
constexpr auto UMin = [](Unsigned A, Unsigned B) { return B < A ? B : A; };
constexpr auto UMax = [](Unsigned A, Unsigned B) { return A < B ? B : A; };
constexpr auto SMin = [](Signed A, Signed B) { return B < A ? B : A; };
constexpr auto SMax = [](Signed A, Signed B) { return A < B ? B : A; };
constexpr auto FAdd = [](Real A, Real B) { return A + B; };
constexpr auto FSubtract = [](Real A, Real B) { return A - B; };
constexpr auto FMultiply = [](Real A, Real B) { return A * B; };
constexpr auto FEqual = [](Real A, Real B) { return A == B; };
constexpr auto FMin = [](Real A, Real B) { return lesser(A, B); };
constexpr auto FMax = [](Real A, Real B) { return greater(A, B); };
constexpr auto CountBits = [](Unsigned A) { return std::popcount(A); };
constexpr auto Select = [](Unsigned If, Unsigned A, Unsigned B) {
  return If != 0 ? A : B;
};
constexpr auto UMultiplyHigh = [](Unsigned A, Unsigned B, Width W) {
  return highUnsigned(A, B, W);
};
constexpr auto SMultiplyHigh = [](Signed A, Signed B, Width W) {
  return highSigned(A, B, W);
};
} // namespace ops

} // namespace fakeze::spirv

#endif // OFFLOAD_UNITTESTS_SIMULATORS_LEVEL_ZERO_SPIRV_LANEWISE_H
