// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The arithmetic of gfx90a, after AMD's "CDNA2 Instruction Set Architecture".
// The types of a line's function say how it takes its operands.

#ifndef OFFLOAD_UNITTESTS_SIMULATORS_AMDGPU_ISA_OPERATIONTABLE_H
#define OFFLOAD_UNITTESTS_SIMULATORS_AMDGPU_ISA_OPERATIONTABLE_H

#include "isa/Instruction.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <string>
#include <unordered_map>
#include <utility>

namespace fake_kfd {

using U16 = uint16_t;
using I16 = int16_t;
using U32 = uint32_t;
using I32 = int32_t;
using U64 = uint64_t;
using I64 = int64_t;
using F16 = _Float16;
using F32 = float;
using F64 = double;

struct F16x2 {
  F16 Low, High;
};

template <typename T> struct Flagged {
  T Value;
  bool Flag;
};

template <typename T> constexpr Type typeOf() {
  constexpr bool IsInteger = std::is_integral_v<T>;
  if (std::is_same_v<T, bool>)
    return Type::Flag;
  if (std::is_same_v<T, F16x2>)
    return Type::F16x2;
  if (sizeof(T) == 2)
    return IsInteger ? Type::B16 : Type::F16;
  if (sizeof(T) == 4)
    return IsInteger ? Type::B32 : Type::F32;
  return IsInteger ? Type::B64 : Type::F64;
}

template <typename T> struct Outcome {
  static constexpr Type Kind = typeOf<T>();
  static constexpr bool HasFlag = false;
  static void put(Lanes &To, unsigned Lane, T Value) {
    To.Out[Lane] = toBits(Value);
  }
};
template <> struct Outcome<bool> {
  static constexpr Type Kind = Type::None;
  static constexpr bool HasFlag = true;
  static void put(Lanes &To, unsigned Lane, bool Flag) {
    To.Flags |= U64{Flag} << Lane;
  }
};
template <typename T> struct Outcome<Flagged<T>> {
  static constexpr Type Kind = typeOf<T>();
  static constexpr bool HasFlag = true;
  static void put(Lanes &To, unsigned Lane, Flagged<T> Both) {
    Outcome<T>::put(To, Lane, Both.Value);
    Outcome<bool>::put(To, Lane, Both.Flag);
  }
};

template <typename Fn, typename R, typename... Ts, size_t... Is>
Operation describe(R (Fn::*)(Ts...) const, std::index_sequence<Is...>) {
  const auto Apply = [](Lanes &Values, unsigned Count) {
    for (unsigned Lane = 0; Lane < Count; ++Lane)
      Outcome<R>::put(Values, Lane, Fn()(fromBits<Ts>(Values.In[Is][Lane])...));
  };
  return {Apply, Outcome<R>::Kind, Outcome<R>::HasFlag, {typeOf<Ts>()...}};
}
template <typename Fn, typename R, typename... Ts>
Operation describe(R (Fn::*Call)(Ts...) const) {
  return describe(Call, std::index_sequence_for<Ts...>());
}

class OperationTable {
public:
  template <typename Fn>
  void add(std::string_view Names, Fn, unsigned Traits = Operation::Plain) {
    insert(Names, describe(&Fn::operator()), Traits);
  }

  /// What a * in a name stands for.
  const char *Suffix = "";
  std::unordered_map<std::string, Operation> Operations;

private:
  /// \p Names are separated by spaces.
  void insert(std::string_view Names, Operation Added, unsigned Traits);
};

void addIntegerOperations(OperationTable &Table);
void addFloatOperations(OperationTable &Table);

template <typename T> T saturated(F64 Value) {
  return std::isnan(Value)
             ? 0
             : T(std::clamp<F64>(Value, std::numeric_limits<T>::min(),
                                 std::numeric_limits<T>::max()));
}

inline U32 packHalves(U16 Low, U16 High) { return Low | U32{High} << 16; }

// clang-format off
template <typename T> void addComparisons(OperationTable &Table) {
  Table.add("v_cmp_f_*", [](T, T) { return false; });
  Table.add("v_cmp_t_* v_cmp_tru_*", [](T, T) { return true; });
  Table.add("v_cmp_eq_* s_cmp_eq_* s_cmpk_eq_*", [](T A, T B) { return A == B; });
  Table.add("v_cmp_ne_* v_cmp_neq_* s_cmp_lg_* s_cmpk_lg_*", [](T A, T B) { return A != B; });
  Table.add("v_cmp_lt_* s_cmp_lt_* s_cmpk_lt_*", [](T A, T B) { return A < B; });
  Table.add("v_cmp_le_* s_cmp_le_* s_cmpk_le_*", [](T A, T B) { return A <= B; });
  Table.add("v_cmp_gt_* s_cmp_gt_* s_cmpk_gt_*", [](T A, T B) { return A > B; });
  Table.add("v_cmp_ge_* s_cmp_ge_* s_cmpk_ge_*", [](T A, T B) { return A >= B; });
}
// clang-format on

} // namespace fake_kfd

#endif // OFFLOAD_UNITTESTS_SIMULATORS_AMDGPU_ISA_OPERATIONTABLE_H
