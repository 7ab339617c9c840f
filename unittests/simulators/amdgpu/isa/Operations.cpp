// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The arithmetic of gfx90a, after AMD's "CDNA2 Instruction Set Architecture".
// The types of a line's function say how it takes its operands.

#include "isa/Instruction.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <map>
#include <numbers>
#include <string>
#include <utility>

namespace fake_kfd {
namespace {

using U16 = uint16_t;
using I16 = int16_t;
using U32 = uint32_t;
using I32 = int32_t;
using U64 = uint64_t;
using I64 = int64_t;
using F16 = _Float16;
using F32 = float;
using F64 = double;

template <typename T> struct Flagged {
  T Value;
  bool Flag;
};

template <typename T> constexpr Type typeOf() {
  constexpr bool IsInteger = std::is_integral_v<T>;
  if (std::is_same_v<T, bool>)
    return Type::Flag;
  if (sizeof(T) == 2)
    return IsInteger ? Type::B16 : Type::F16;
  if (sizeof(T) == 4)
    return IsInteger ? Type::B32 : Type::F32;
  return IsInteger ? Type::B64 : Type::F64;
}

template <typename T> T fromBits(U64 Bits) {
  T Value;
  std::memcpy(&Value, &Bits, sizeof(T));
  return Value;
}

template <typename T> struct Outcome {
  static constexpr Type Kind = typeOf<T>();
  static constexpr bool HasFlag = false;
  static void put(Lanes &To, unsigned Lane, T Value) {
    U64 Bits = 0;
    std::memcpy(&Bits, &Value, sizeof(T));
    To.Out[Lane] = Bits;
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

class Table {
public:
  Table();

  std::map<std::string, Operation, std::less<>> Operations;

private:
  template <typename Fn>
  void add(std::string_view Name, Fn, Operation::Trait Quirk = {}) {
    insert(Name, describe(&Fn::operator()), Quirk);
  }
  /// \p Names are separated by spaces, and a * in them stands for Suffix.
  [[gnu::noinline]] void insert(std::string_view Names, Operation Added,
                                Operation::Trait Quirk) {
    Added.Quirk = Quirk;
    for (size_t Start = 0; Start < Names.size();) {
      const size_t End = std::min(Names.find(' ', Start), Names.size());
      std::string Name(Names.substr(Start, End - Start));
      if (const size_t Star = Name.find('*'); Star != std::string::npos)
        Name.replace(Star, 1, Suffix);
      Operations[Name] = Added;
      Start = End + 1;
    }
  }

  template <typename T> void addScalarBits(const char *Name);
  template <typename T> void addOrdered(const char *Name);
  template <typename T> void addFloat(const char *Name);
  void addScalar();
  void addInteger();
  void addShort();
  void addConversions();

  const char *Suffix = "";
};

template <typename T> Flagged<T> nonZero(T Value) {
  return {Value, Value != 0};
}
Flagged<U32> carried(U64 Wide) { return {U32(Wide), Wide >> 32 != 0}; }
Flagged<I32> overflowed(I64 Wide) { return {I32(Wide), Wide != I32(Wide)}; }
U32 low24(U32 Value) { return Value & 0xFFFFFF; }
I64 signed24(U32 Value) { return I32(Value << 8) >> 8; }

template <typename T> T extract(T Value, U32 Offset, U32 Width) {
  constexpr U32 Bits = sizeof(T) * 8;
  Value >>= Offset % Bits;
  if (Width == 0 || Width >= Bits)
    return Width == 0 ? 0 : Value;
  return T(std::make_unsigned_t<T>(Value) << (Bits - Width)) >> (Bits - Width);
}
template <typename T> T reversed(T Value) {
  T Result = 0;
  for (unsigned Bit = 0; Bit < sizeof(T) * 8; ++Bit, Value >>= 1)
    Result = Result << 1 | (Value & 1);
  return Result;
}
template <typename T> I32 lowestSet(T A) {
  return A ? std::countr_zero(A) : -1;
}
template <typename T> I32 highestSet(T A) {
  return A ? std::countl_zero(A) : -1;
}
template <typename T> T median(T A, T B, T C) {
  return std::max(std::min(A, B), std::min(std::max(A, B), C));
}
template <typename T> T saturated(F64 Value) {
  return std::isnan(Value)
             ? 0
             : T(std::clamp<F64>(Value, std::numeric_limits<T>::min(),
                                 std::numeric_limits<T>::max()));
}

U32 permuteBytes(U32 High, U32 Low, U32 Selectors) {
  const U64 Bytes = U64{High} << 32 | Low;
  U32 Result = 0;
  for (unsigned Shift = 0; Shift < 32; Shift += 8) {
    const unsigned Choice = Selectors >> Shift & 0xFF;
    U32 Byte = Choice == 12 ? 0 : 0xFF;
    if (Choice < 8)
      Byte = Bytes >> Choice * 8 & 0xFF;
    else if (Choice < 12)
      Byte *= Bytes >> ((Choice - 8) * 16 + 15) & 1;
    Result |= Byte << Shift;
  }
  return Result;
}

/// The bit of v_cmp_class's mask. Signalling NaNs count as quiet ones.
U32 classOf(F64 Value, F64 SmallestNormal) {
  if (std::isnan(Value))
    return 2;
  const unsigned Rank =
      (Value != 0) + (std::fabs(Value) >= SmallestNormal) + std::isinf(Value);
  return std::signbit(Value) ? 32 >> Rank : 64 << Rank;
}

// clang-format off
template <typename T> void Table::addScalarBits(const char *Name) {
  constexpr U32 Last = sizeof(T) * 8 - 1;
  Suffix = Name;
  add("s_mov_b* v_mov_b* v_accvgpr_mov_b* v_accvgpr_read_b* v_accvgpr_write_b*", [](T A) { return A; });
  add("s_cmov_b*", [](T A, bool S, T D) { return S ? A : D; }, Operation::Accumulates);
  add("s_cselect_b*", [](T A, T B, bool S) { return S ? A : B; });
  add("s_not_b*", [](T A) { return nonZero<T>(~A); });
  add("s_and_b*", [](T A, T B) { return nonZero<T>(A & B); });
  add("s_or_b*", [](T A, T B) { return nonZero<T>(A | B); });
  add("s_xor_b*", [](T A, T B) { return nonZero<T>(A ^ B); });
  add("s_andn2_b*", [](T A, T B) { return nonZero<T>(A & ~B); });
  add("s_orn2_b*", [](T A, T B) { return nonZero<T>(A | ~B); });
  add("s_nand_b*", [](T A, T B) { return nonZero<T>(~(A & B)); });
  add("s_nor_b*", [](T A, T B) { return nonZero<T>(~(A | B)); });
  add("s_xnor_b*", [](T A, T B) { return nonZero<T>(~(A ^ B)); });
  add("s_lshl_b*", [](T A, U32 B) { return nonZero<T>(A << (B & Last)); });
  add("s_lshr_b*", [](T A, U32 B) { return nonZero<T>(A >> (B & Last)); });
  add("s_ashr_i*", [](std::make_signed_t<T> A, U32 B) { return nonZero<T>(A >> (B & Last)); });
  add("s_bfe_u*", [](T A, U32 B) { return nonZero(extract(A, B, B >> 16 & 127)); });
  add("s_bfe_i*", [](std::make_signed_t<T> A, U32 B) { return nonZero(extract(A, B, B >> 16 & 127)); });
  add("s_bfm_b* v_bfm_b*", [](U32 A, U32 B) { return ((T{1} << (A & Last)) - 1) << (B & Last); });
  add("s_brev_b* v_bfrev_b*", [](T A) { return reversed(A); });
  add("s_bcnt1_i32_b*", [](T A) { return nonZero(std::popcount(A)); });
  add("s_bcnt0_i32_b*", [](T A) { return nonZero(std::popcount<T>(~A)); });
  add("s_ff1_i32_b* v_ffbl_b*", [](T A) { return lowestSet(A); });
  add("s_flbit_i32_b* v_ffbh_u*", [](T A) { return highestSet(A); });
  add("s_bitset0_b*", [](U32 A, T D) { return D & ~(T{1} << (A & Last)); }, Operation::Accumulates);
  add("s_bitset1_b*", [](U32 A, T D) { return D | T{1} << (A & Last); }, Operation::Accumulates);
  add("s_bitcmp0_b*", [](T A, U32 B) { return (A >> (B & Last) & 1) == 0; });
  add("s_bitcmp1_b*", [](T A, U32 B) { return (A >> (B & Last) & 1) != 0; });
  add("v_lshlrev_b*", [](U32 B, T A) { return A << (B & Last); });
  add("v_lshrrev_b*", [](U32 B, T A) { return A >> (B & Last); });
  add("v_ashrrev_i*", [](U32 B, std::make_signed_t<T> A) { return A >> (B & Last); });
}

template <typename T> void Table::addOrdered(const char *Name) {
  Suffix = Name;
  add("v_cmp_eq_* s_cmp_eq_* s_cmpk_eq_*", [](T A, T B) { return A == B; });
  add("v_cmp_ne_* v_cmp_neq_* s_cmp_lg_* s_cmpk_lg_*", [](T A, T B) { return A != B; });
  add("v_cmp_lt_* s_cmp_lt_* s_cmpk_lt_*", [](T A, T B) { return A < B; });
  add("v_cmp_le_* s_cmp_le_* s_cmpk_le_*", [](T A, T B) { return A <= B; });
  add("v_cmp_gt_* s_cmp_gt_* s_cmpk_gt_*", [](T A, T B) { return A > B; });
  add("v_cmp_ge_* s_cmp_ge_* s_cmpk_ge_*", [](T A, T B) { return A >= B; });
  if constexpr (std::is_integral_v<T> && sizeof(T) < 8) {
    add("v_min_*", [](T A, T B) { return std::min(A, B); });
    add("v_max_*", [](T A, T B) { return std::max(A, B); });
    add("v_min3_*", [](T A, T B, T C) { return std::min(std::min(A, B), C); }, Operation::KeepsHigh);
    add("v_max3_*", [](T A, T B, T C) { return std::max(std::max(A, B), C); }, Operation::KeepsHigh);
    add("v_med3_*", [](T A, T B, T C) { return median(A, B, C); }, Operation::KeepsHigh);
    add("s_min_*", [](T A, T B) { return Flagged<T>{std::min(A, B), A < B}; });
    add("s_max_*", [](T A, T B) { return Flagged<T>{std::max(A, B), A > B}; });
  }
}

template <typename T> void Table::addFloat(const char *Name) {
  // The type that the C library has functions for.
  using W = std::conditional_t<sizeof(T) == 4, F32, F64>;
  static constexpr F64 Smallest = sizeof(T) == 2 ? 0x1p-14 : std::numeric_limits<W>::min();
  addOrdered<T>(Name);
  add("v_cmp_lg_*", [](T A, T B) { return A < B || A > B; });
  add("v_cmp_nlg_*", [](T A, T B) { return !(A < B || A > B); });
  add("v_cmp_nlt_*", [](T A, T B) { return !(A < B); });
  add("v_cmp_nle_*", [](T A, T B) { return !(A <= B); });
  add("v_cmp_ngt_*", [](T A, T B) { return !(A > B); });
  add("v_cmp_nge_*", [](T A, T B) { return !(A >= B); });
  add("v_cmp_o_*", [](T A, T B) { return !std::isunordered(W(A), W(B)); });
  add("v_cmp_u_*", [](T A, T B) { return std::isunordered(W(A), W(B)); });
  add("v_cmp_class_*", [](T A, U32 Mask) { return (classOf(A, Smallest) & Mask) != 0; });
  add("v_add_*", [](T A, T B) -> T { return A + B; });
  add("v_sub_*", [](T A, T B) -> T { return A - B; });
  add("v_subrev_*", [](T A, T B) -> T { return B - A; });
  add("v_mul_*", [](T A, T B) -> T { return A * B; });
  add("v_fma_*", [](T A, T B, T C) { return T(std::fma(W(A), W(B), W(C))); }, Operation::KeepsHigh);
  add("v_fmac_*", [](T A, T B, T D) { return T(std::fma(W(A), W(B), W(D))); }, Operation::Accumulates);
  add("v_mad_* v_madak_* v_madmk_*", [](T A, T B, T C) -> T { return T(A * B) + C; });
  add("v_mac_*", [](T A, T B, T D) -> T { return T(A * B) + D; }, Operation::Accumulates);
  add("v_min_*", [](T A, T B) { return T(std::fmin(W(A), W(B))); });
  add("v_max_*", [](T A, T B) { return T(std::fmax(W(A), W(B))); });
  add("v_min3_*", [](T A, T B, T C) { return T(std::fmin(std::fmin(W(A), W(B)), W(C))); }, Operation::KeepsHigh);
  add("v_max3_*", [](T A, T B, T C) { return T(std::fmax(std::fmax(W(A), W(B)), W(C))); }, Operation::KeepsHigh);
  add("v_med3_*", [](T A, T B, T C) { return median(A, B, C); }, Operation::KeepsHigh);
  add("v_trunc_*", [](T A) { return T(std::trunc(W(A))); });
  add("v_floor_*", [](T A) { return T(std::floor(W(A))); });
  add("v_ceil_*", [](T A) { return T(std::ceil(W(A))); });
  add("v_rndne_*", [](T A) { return T(std::nearbyint(W(A))); });
  add("v_fract_*", [](T A) { return T(std::min(W(A) - std::floor(W(A)), std::nextafter(W(1), W(0)))); });
  add("v_rcp_* v_rcp_iflag_*", [](T A) -> T { return 1 / A; });
  add("v_sqrt_*", [](T A) { return T(std::sqrt(W(A))); });
  add("v_rsq_*", [](T A) { return T(1 / std::sqrt(F64(A))); });
  add("v_exp_*", [](T A) { return T(std::exp2(F64(A))); });
  add("v_log_*", [](T A) { return T(std::log2(F64(A))); });
  add("v_sin_*", [](T A) { return T(std::sin(2 * std::numbers::pi * A)); });
  add("v_cos_*", [](T A) { return T(std::cos(2 * std::numbers::pi * A)); });
  add("v_ldexp_*", [](T A, std::conditional_t<sizeof(T) == 2, I16, I32> B) { return T(std::ldexp(W(A), B)); });
  add("v_frexp_mant_*", [](T A) { int E = 0; return T(std::frexp(W(A), &E)); });
  add("v_frexp_exp_i32_*", [](T A) { int E = 0; std::frexp(W(A), &E); return std::isfinite(W(A)) ? E : 0; });
  // These three only occur together, and the last has both of the operands.
  add("v_div_scale_*", [](T A, T, T) { return Flagged<T>{A, false}; });
  add("v_div_fmas_*", [](T A, T B, T C) { return T(std::fma(W(A), W(B), W(C))); });
  add("v_div_fixup_*", [](T, T Divisor, T Dividend) -> T { return Dividend / Divisor; }, Operation::KeepsHigh);
}

void Table::addScalar() {
  add("s_movk_i32", [](I16 A) { return I32{A}; });
  add("s_sext_i32_i16", [](U32 A) { return I32{I16(A)}; });
  add("s_sext_i32_i8", [](U32 A) { return I32(A << 24) >> 24; });
  add("s_add_u32", [](U32 A, U32 B) { return carried(U64{A} + B); });
  add("s_sub_u32", [](U32 A, U32 B) { return carried(U64{A} - B); });
  add("s_add_i32", [](I32 A, I32 B) { return overflowed(I64{A} + B); });
  add("s_sub_i32", [](I32 A, I32 B) { return overflowed(I64{A} - B); });
  add("s_addk_i32", [](I16 A, I32 D) { return overflowed(I64{D} + A); }, Operation::Accumulates);
  add("s_mulk_i32", [](I16 A, U32 D) { return D * A; }, Operation::Accumulates);
  add("s_abs_i32", [](I32 A) { return nonZero<U32>(std::abs(I64{A})); });
  add("s_absdiff_i32", [](U32 A, U32 B) { return nonZero<U32>(std::abs(I64{I32(A - B)})); });
  add("s_lshl1_add_u32", [](U32 A, U32 B) { return carried(U64{A} * 2 + B); });
  add("s_lshl2_add_u32", [](U32 A, U32 B) { return carried(U64{A} * 4 + B); });
  add("s_lshl3_add_u32", [](U32 A, U32 B) { return carried(U64{A} * 8 + B); });
  add("s_lshl4_add_u32", [](U32 A, U32 B) { return carried(U64{A} * 16 + B); });
  add("s_pack_ll_b32_b16", [](U32 A, U32 B) { return (A & 0xFFFF) | B << 16; });
  add("s_pack_lh_b32_b16", [](U32 A, U32 B) { return (A & 0xFFFF) | (B & 0xFFFF0000); });
  add("s_pack_hh_b32_b16", [](U32 A, U32 B) { return A >> 16 | (B & 0xFFFF0000); });
  add("s_flbit_i32 v_ffbh_i32", [](I32 A) { return highestSet<U32>(A < 0 ? ~A : A); });
  add("s_flbit_i32_i64", [](I64 A) { return highestSet<U64>(A < 0 ? ~A : A); });
}

void Table::addInteger() {
  add("v_cndmask_b32", [](U32 A, U32 B, bool S) { return S ? B : A; });
  add("v_add_u32 v_add_i32", [](U32 A, U32 B) { return A + B; });
  add("v_sub_u32 v_sub_i32", [](U32 A, U32 B) { return A - B; });
  add("v_subrev_u32", [](U32 A, U32 B) { return B - A; });
  add("v_add_u32_clamp", [](U32 A, U32 B) { return saturated<U32>(F64(A) + B); });
  add("v_sub_u32_clamp", [](U32 A, U32 B) { return saturated<U32>(F64(A) - B); });
  add("v_add_i32_clamp", [](I32 A, I32 B) { return saturated<I32>(F64(A) + B); });
  add("v_sub_i32_clamp", [](I32 A, I32 B) { return saturated<I32>(F64(A) - B); });
  add("v_add_co_u32", [](U32 A, U32 B) { return carried(U64{A} + B); });
  add("v_sub_co_u32", [](U32 A, U32 B) { return carried(U64{A} - B); });
  add("v_subrev_co_u32", [](U32 A, U32 B) { return carried(U64{B} - A); });
  add("v_addc_co_u32 s_addc_u32", [](U32 A, U32 B, bool C) { return carried(U64{A} + B + C); });
  add("v_subb_co_u32 s_subb_u32", [](U32 A, U32 B, bool C) { return carried(U64{A} - B - C); });
  add("v_subbrev_co_u32", [](U32 A, U32 B, bool C) { return carried(U64{B} - A - C); });
  add("v_add3_u32", [](U32 A, U32 B, U32 C) { return A + B + C; });
  add("v_mul_lo_u32 s_mul_i32", [](U32 A, U32 B) { return A * B; });
  add("v_mul_hi_u32 s_mul_hi_u32", [](U32 A, U32 B) { return U32(U64{A} * B >> 32); });
  add("v_mul_hi_i32 s_mul_hi_i32", [](I32 A, I32 B) { return I32(I64{A} * B >> 32); });
  add("v_mul_u32_u24", [](U32 A, U32 B) { return low24(A) * low24(B); });
  add("v_mul_i32_i24", [](U32 A, U32 B) { return U32(signed24(A) * signed24(B)); });
  add("v_mul_hi_u32_u24", [](U32 A, U32 B) { return U32(U64{low24(A)} * low24(B) >> 32); });
  add("v_mul_hi_i32_i24", [](U32 A, U32 B) { return U32(signed24(A) * signed24(B) >> 32); });
  add("v_mad_u32_u24", [](U32 A, U32 B, U32 C) { return low24(A) * low24(B) + C; });
  add("v_mad_i32_i24", [](U32 A, U32 B, U32 C) { return U32(signed24(A) * signed24(B) + C); });
  add("v_mad_u64_u32", [](U32 A, U32 B, U64 C) { return Flagged<U64>{U64{A} * B + C, U64{A} * B + C < C}; });
  add("v_mad_i64_i32", [](I32 A, I32 B, I64 C) {
    const __int128 Sum = __int128{A} * B + C;
    return Flagged<U64>{U64(Sum), Sum < 0};
  });
  add("v_sad_u32", [](U32 A, U32 B, U32 C) { return std::max(A, B) - std::min(A, B) + C; });
  add("v_not_b32", [](U32 A) { return ~A; });
  add("v_and_b32", [](U32 A, U32 B) { return A & B; });
  add("v_or_b32", [](U32 A, U32 B) { return A | B; });
  add("v_xor_b32", [](U32 A, U32 B) { return A ^ B; });
  add("v_xnor_b32", [](U32 A, U32 B) { return ~(A ^ B); });
  add("v_or3_b32", [](U32 A, U32 B, U32 C) { return A | B | C; });
  add("v_and_or_b32", [](U32 A, U32 B, U32 C) { return (A & B) | C; });
  add("v_xad_u32", [](U32 A, U32 B, U32 C) { return (A ^ B) + C; });
  add("v_lshl_or_b32", [](U32 A, U32 B, U32 C) { return A << B % 32 | C; });
  add("v_lshl_add_u32", [](U32 A, U32 B, U32 C) { return (A << B % 32) + C; });
  add("v_add_lshl_u32", [](U32 A, U32 B, U32 C) { return (A + B) << C % 32; });
  add("v_bfe_u32", [](U32 A, U32 B, U32 C) { return extract(A, B, C % 32); });
  add("v_bfe_i32", [](I32 A, U32 B, U32 C) { return extract(A, B, C % 32); });
  add("v_bfi_b32", [](U32 A, U32 B, U32 C) { return (A & B) | (~A & C); });
  add("v_alignbit_b32", [](U32 A, U32 B, U32 C) { return U32((U64{A} << 32 | B) >> C % 32); });
  add("v_alignbyte_b32", [](U32 A, U32 B, U32 C) { return U32((U64{A} << 32 | B) >> C % 4 * 8); });
  add("v_perm_b32", [](U32 A, U32 B, U32 C) { return permuteBytes(A, B, C); });
  add("v_bcnt_u32_b32", [](U32 A, U32 B) { return std::popcount(A) + B; });
}

void Table::addShort() {
  add("v_add_u16 v_add_i16", [](U16 A, U16 B) { return U16(A + B); });
  add("v_sub_u16 v_sub_i16", [](U16 A, U16 B) { return U16(A - B); });
  add("v_subrev_u16", [](U16 A, U16 B) { return U16(B - A); });
  add("v_add_u16_clamp", [](U16 A, U16 B) { return saturated<U16>(A + B); });
  add("v_sub_u16_clamp", [](U16 A, U16 B) { return saturated<U16>(A - B); });
  add("v_add_i16_clamp", [](I16 A, I16 B) { return saturated<I16>(A + B); }, Operation::KeepsHigh);
  add("v_sub_i16_clamp", [](I16 A, I16 B) { return saturated<I16>(A - B); }, Operation::KeepsHigh);
  add("v_mul_lo_u16", [](U16 A, U16 B) { return U16(U32{A} * B); });
  add("v_mad_legacy_u16 v_mad_legacy_i16", [](U16 A, U16 B, U16 C) { return U16(U32{A} * B + C); });
  add("v_mad_u16 v_mad_i16", [](U16 A, U16 B, U16 C) { return U16(U32{A} * B + C); }, Operation::KeepsHigh);
  add("v_mad_u32_u16", [](U16 A, U16 B, U32 C) { return U32{A} * B + C; });
  add("v_mad_i32_i16", [](I16 A, I16 B, U32 C) { return U32(A * B) + C; });
  add("v_lshlrev_b16", [](U16 B, U16 A) { return U16(A << B % 16); });
  add("v_lshrrev_b16", [](U16 B, U16 A) { return U16(A >> B % 16); });
  add("v_ashrrev_i16", [](U16 B, I16 A) { return I16(A >> B % 16); });
  add("v_pack_b32_f16", [](F16 A, F16 B) { return std::bit_cast<U16>(A) | U32{std::bit_cast<U16>(B)} << 16; });
}

void Table::addConversions() {
  add("v_cvt_f32_u32", [](U32 A) { return F32(A); });
  add("v_cvt_f32_i32", [](I32 A) { return F32(A); });
  add("v_cvt_f64_u32", [](U32 A) { return F64(A); });
  add("v_cvt_f64_i32", [](I32 A) { return F64(A); });
  add("v_cvt_f16_u16", [](U16 A) { return F16(A); });
  add("v_cvt_f16_i16", [](I16 A) { return F16(A); });
  add("v_cvt_u32_f32", [](F32 A) { return saturated<U32>(A); });
  add("v_cvt_i32_f32", [](F32 A) { return saturated<I32>(A); });
  add("v_cvt_u32_f64", [](F64 A) { return saturated<U32>(A); });
  add("v_cvt_i32_f64", [](F64 A) { return saturated<I32>(A); });
  add("v_cvt_u16_f16", [](F16 A) { return saturated<U16>(A); });
  add("v_cvt_i16_f16", [](F16 A) { return saturated<I16>(A); });
  add("v_cvt_flr_i32_f32", [](F32 A) { return saturated<I32>(std::floor(A)); });
  add("v_cvt_f32_f64", [](F64 A) { return F32(A); });
  add("v_cvt_f64_f32", [](F32 A) { return F64(A); });
  add("v_cvt_f16_f32", [](F32 A) { return F16(A); });
  add("v_cvt_f32_f16", [](F16 A) { return F32(A); });
  add("v_cvt_f32_ubyte0", [](U32 A) { return F32(A & 0xFF); });
  add("v_cvt_f32_ubyte1", [](U32 A) { return F32(A >> 8 & 0xFF); });
  add("v_cvt_f32_ubyte2", [](U32 A) { return F32(A >> 16 & 0xFF); });
  add("v_cvt_f32_ubyte3", [](U32 A) { return F32(A >> 24); });
}
// clang-format on

Table::Table() {
  addScalarBits<U32>("32");
  addScalarBits<U64>("64");
  addOrdered<U16>("u16");
  addOrdered<I16>("i16");
  addOrdered<U32>("u32");
  addOrdered<I32>("i32");
  addOrdered<U64>("u64");
  addOrdered<I64>("i64");
  addFloat<F16>("f16");
  addFloat<F32>("f32");
  addFloat<F64>("f64");
  addScalar();
  addInteger();
  addShort();
  addConversions();
}

} // namespace

const Operation *findOperation(std::string_view Name) {
  // Queues may still run while the process exits.
  static const auto &All = (new Table)->Operations;
  const auto Found = All.find(Name);
  return Found == All.end() ? nullptr : &Found->second;
}

} // namespace fake_kfd
