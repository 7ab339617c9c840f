// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Floating-point arithmetic and conversions. Approximations are as good as the
// C library's.

#include "isa/Floats.h"

#include <numbers>

namespace fake_kfd {
namespace {

template <typename T> T fused(T A, T B, T C) {
  using W = typename Format<T>::Wide;
  return T(std::fma(W(A), W(B), W(C)));
}
template <typename T> T unfused(T A, T B, T C) { return flushed(T(A * B)) + C; }
F32 legacyProduct(F32 A, F32 B) { return A == 0 || B == 0 ? 0 : A * B; }

F32 dotProductOfHalves(F16x2 A, F16x2 B, F32 C) {
  return F64(A.Low) * F64(B.Low) + F64(A.High) * F64(B.High) + C;
}

template <typename T> T normalised(F64 Value) {
  return saturated<T>(
      ::roundeven(std::max(Value, -1.0) * std::numeric_limits<T>::max()));
}

template <typename T> int binaryExponent(T Value) {
  return Value != 0 && std::isfinite(F64(Value)) ? std::ilogb(F64(Value)) + 1
                                                 : 0;
}

// clang-format off
template <typename T> void addFloat(OperationTable &Table, const char *Name) {
  using W = typename Format<T>::Wide;
  using Count = std::conditional_t<sizeof(T) == 2, I16, I32>;
  constexpr unsigned FlushesIfSingle = sizeof(T) == 4 ? Operation::Flushes : Operation::Plain;
  Table.Suffix = Name;
  addComparisons<T>(Table);
  Table.add("v_cmp_lg_*", [](T A, T B) { return A < B || A > B; });
  Table.add("v_cmp_nlg_*", [](T A, T B) { return !(A < B || A > B); });
  Table.add("v_cmp_nlt_*", [](T A, T B) { return !(A < B); });
  Table.add("v_cmp_nle_*", [](T A, T B) { return !(A <= B); });
  Table.add("v_cmp_ngt_*", [](T A, T B) { return !(A > B); });
  Table.add("v_cmp_nge_*", [](T A, T B) { return !(A >= B); });
  Table.add("v_cmp_o_*", [](T A, T B) { return !std::isunordered(W(A), W(B)); });
  Table.add("v_cmp_u_*", [](T A, T B) { return std::isunordered(W(A), W(B)); });
  Table.add("v_cmp_class_*", [](T A, U32 Mask) { return (classOf(A) & Mask) != 0; }, Operation::NeverFlushes);
  Table.add("v_add_*", [](T A, T B) -> T { return A + B; });
  Table.add("v_sub_*", [](T A, T B) -> T { return A - B; });
  Table.add("v_subrev_*", [](T A, T B) -> T { return B - A; });
  Table.add("v_mul_*", [](T A, T B) -> T { return A * B; });
  Table.add("v_fma_*", [](T A, T B, T C) { return fused(A, B, C); }, Operation::KeepsHigh);
  Table.add("v_fmac_*", [](T A, T B, T D) { return fused(A, B, D); }, Operation::Accumulates);
  Table.add("v_min_*", [](T A, T B) { return least(A, B); });
  Table.add("v_max_*", [](T A, T B) { return greatest(A, B); });
  Table.add("v_trunc_*", [](T A) { return T(std::trunc(W(A))); });
  Table.add("v_floor_*", [](T A) { return T(std::floor(W(A))); });
  Table.add("v_ceil_*", [](T A) { return T(std::ceil(W(A))); });
  Table.add("v_rndne_*", [](T A) { return T(::roundeven(F64(A))); });
  Table.add("v_fract_*", [](T A) { return fraction(A); });
  Table.add("v_rcp_* v_rcp_iflag_*", [](T A) -> T { return 1 / A; }, FlushesIfSingle);
  Table.add("v_sqrt_*", [](T A) { return T(std::sqrt(W(A))); }, FlushesIfSingle);
  Table.add("v_rsq_*", [](T A) { return T(1 / std::sqrt(F64(A))); }, FlushesIfSingle);
  Table.add("v_ldexp_*", [](T A, Count B) { return T(std::ldexp(W(A), B)); });
  Table.add("v_frexp_mant_*", [](T A) { return T(std::ldexp(W(A), -binaryExponent(A))); });
  Table.add("v_frexp_exp_i32_* v_frexp_exp_i16_*", [](T A) { return Count(binaryExponent(A)); });
  Table.add("v_div_fixup_*", [](T A, T B, T C) { return fixUpQuotient(A, B, C); }, Operation::KeepsHigh);
  if constexpr (sizeof(T) > 2) {
    Table.add("v_div_scale_*", [](T A, T B, T C) { return scaleForDivision(A, B, C); });
    Table.add("v_div_fmas_*", [](T A, T B, T C, bool S) { return finishDivision(A, B, C, S); }, Operation::NeverFlushes);
  }
  if constexpr (sizeof(T) < 8) {
    Table.add("v_mad_* v_madak_* v_madmk_*", [](T A, T B, T C) { return unfused(A, B, C); }, Operation::Flushes | Operation::KeepsHigh);
    Table.add("v_mac_*", [](T A, T B, T D) { return unfused(A, B, D); }, Operation::Flushes | Operation::Accumulates);
    Table.add("v_min3_*", [](T A, T B, T C) { return least(least(A, B), C); }, Operation::KeepsHigh);
    Table.add("v_max3_*", [](T A, T B, T C) { return greatest(greatest(A, B), C); }, Operation::KeepsHigh);
    Table.add("v_med3_*", [](T A, T B, T C) { return middle(A, B, C); }, Operation::KeepsHigh);
    Table.add("v_exp_* v_exp_legacy_*", [](T A) { return T(std::exp2(F64(A))); }, FlushesIfSingle);
    Table.add("v_log_* v_log_legacy_*", [](T A) { return T(std::log2(F64(A))); }, FlushesIfSingle);
    Table.add("v_sin_*", [](T A) { return T(std::sin(2 * std::numbers::pi * std::fmod(F64(A), 1))); });
    Table.add("v_cos_*", [](T A) { return T(std::cos(2 * std::numbers::pi * std::fmod(F64(A), 1))); });
    Table.add("v_cvt_pknorm_i16_*", [](T A, T B) { return packHalves(normalised<I16>(A), normalised<I16>(B)); });
    Table.add("v_cvt_pknorm_u16_*", [](T A, T B) { return packHalves(normalised<U16>(A), normalised<U16>(B)); });
  }
}

void addOfOneFormat(OperationTable &Table) {
  Table.add("v_fma_legacy_f16", [](F16 A, F16 B, F16 C) { return fused(A, B, C); });
  Table.add("v_mad_legacy_f16", [](F16 A, F16 B, F16 C) { return unfused(A, B, C); }, Operation::Flushes);
  Table.add("v_div_fixup_legacy_f16", [](F16 A, F16 B, F16 C) { return fixUpQuotient(A, B, C); });
  Table.add("v_mul_legacy_f32", [](F32 A, F32 B) { return legacyProduct(A, B); });
  Table.add("v_mad_legacy_f32", [](F32 A, F32 B, F32 C) { return flushed(legacyProduct(A, B)) + C; }, Operation::Flushes);
  Table.add("v_fma_mix_f32", [](F32 A, F32 B, F32 C) { return fused(A, B, C); });
  Table.add("v_fma_mixlo_f16 v_fma_mixhi_f16", [](F32 A, F32 B, F32 C) { return F16(fused(A, B, C)); });
  Table.add("v_dot2_f32_f16", [](F16x2 A, F16x2 B, F32 C) { return dotProductOfHalves(A, B, C); }, Operation::Flushes);
  Table.add("v_dot2c_f32_f16", [](F16x2 A, F16x2 B, F32 D) { return dotProductOfHalves(A, B, D); }, Operation::Flushes | Operation::Accumulates);
  Table.add("v_pack_b32_f16", [](F16 A, F16 B) { return packHalves(toBits(A), toBits(B)); });
  Table.add("v_trig_preop_f64", [](F64 A, U32 B) { return segmentOfTwoOverPi(A, B); });
}

void addConversions(OperationTable &Table) {
  Table.add("v_cvt_f32_u32", [](U32 A) { return F32(A); });
  Table.add("v_cvt_f32_i32", [](I32 A) { return F32(A); });
  Table.add("v_cvt_f64_u32", [](U32 A) { return F64(A); });
  Table.add("v_cvt_f64_i32", [](I32 A) { return F64(A); });
  Table.add("v_cvt_f16_u16", [](U16 A) { return F16(A); });
  Table.add("v_cvt_f16_i16", [](I16 A) { return F16(A); });
  Table.add("v_cvt_u32_f32", [](F32 A) { return saturated<U32>(A); });
  Table.add("v_cvt_i32_f32", [](F32 A) { return saturated<I32>(A); });
  Table.add("v_cvt_u32_f64", [](F64 A) { return saturated<U32>(A); });
  Table.add("v_cvt_i32_f64", [](F64 A) { return saturated<I32>(A); });
  Table.add("v_cvt_u16_f16", [](F16 A) { return saturated<U16>(A); });
  Table.add("v_cvt_i16_f16", [](F16 A) { return saturated<I16>(A); });
  Table.add("v_cvt_flr_i32_f32", [](F32 A) { return saturated<I32>(std::floor(A)); });
  Table.add("v_cvt_rpi_i32_f32", [](F32 A) { return saturated<I32>(std::floor(A + 0.5)); });
  Table.add("v_cvt_norm_i16_f16", [](F16 A) { return normalised<I16>(A); });
  Table.add("v_cvt_norm_u16_f16", [](F16 A) { return normalised<U16>(A); });
  Table.add("v_cvt_pkrtz_f16_f32", [](F32 A, F32 B) { return packHalves(halfTowardZero(A), halfTowardZero(B)); });
  Table.add("v_cvt_off_f32_i4", [](U32 A) { return F32(I32(A << 28) >> 28) / 16; });
  Table.add("v_cvt_f32_f64", [](F64 A) { return F32(A); });
  Table.add("v_cvt_f64_f32", [](F32 A) { return F64(A); });
  Table.add("v_cvt_f16_f32", [](F32 A) { return F16(A); });
  Table.add("v_cvt_f32_f16", [](F16 A) { return F32(A); });
  Table.add("v_cvt_f32_ubyte0", [](U32 A) { return F32(A & 0xFF); });
  Table.add("v_cvt_f32_ubyte1", [](U32 A) { return F32(A >> 8 & 0xFF); });
  Table.add("v_cvt_f32_ubyte2", [](U32 A) { return F32(A >> 16 & 0xFF); });
  Table.add("v_cvt_f32_ubyte3", [](U32 A) { return F32(A >> 24); });
}
// clang-format on

} // namespace

void addFloatOperations(OperationTable &Table) {
  addFloat<F16>(Table, "f16");
  addFloat<F32>(Table, "f32");
  addFloat<F64>(Table, "f64");
  addOfOneFormat(Table);
  addConversions(Table);
}

} // namespace fake_kfd
