// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Arithmetic on integers and bits, in the scalar and the vector unit.

#include "isa/OperationTable.h"

namespace fake_kfd {
namespace {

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

/// A bit for each four that are not all zero.
U64 quadsOf(U64 Bits) {
  U64 Quads = 0;
  for (unsigned Quad = 0; Quad < 16; ++Quad)
    Quads |= U64{(Bits >> Quad * 4 & 15) != 0} << Quad;
  return Quads;
}

/// Repeats each bit.
U64 spread(U64 Bits, unsigned Times) {
  U64 Result = 0;
  for (unsigned Bit = 0; Bit < 64; ++Bit)
    Result |= (Bits >> Bit / Times & 1) << Bit;
  return Result;
}

template <unsigned Bits, typename T> I64 dotProduct(T A, T B) {
  I64 Sum = 0;
  for (unsigned Shift = 0; Shift < 32; Shift += Bits)
    Sum += I64{extract(A, Shift, Bits)} * extract(B, Shift, Bits);
  return Sum;
}

U32 sumOfDistances(U32 A, U32 Reference, unsigned Bits, bool SkipsZeros) {
  U32 Sum = 0;
  for (unsigned Shift = 0; Shift < 32; Shift += Bits)
    if (const I64 Part = extract(Reference, Shift, Bits); Part || !SkipsZeros)
      Sum += std::abs(extract(A, Shift, Bits) - Part);
  return Sum;
}

// clang-format off
template <typename T> void addScalarBits(OperationTable &Table, const char *Name) {
  constexpr U32 Last = sizeof(T) * 8 - 1;
  Table.Suffix = Name;
  Table.add("s_mov_b* v_mov_b* v_accvgpr_mov_b* v_accvgpr_read_b* v_accvgpr_write_b*", [](T A) { return A; });
  Table.add("s_cmov_b*", [](T A, bool S, T D) { return S ? A : D; }, Operation::Accumulates);
  Table.add("s_cselect_b*", [](T A, T B, bool S) { return S ? A : B; });
  Table.add("s_not_b*", [](T A) { return nonZero<T>(~A); });
  Table.add("s_and_b*", [](T A, T B) { return nonZero<T>(A & B); });
  Table.add("s_or_b*", [](T A, T B) { return nonZero<T>(A | B); });
  Table.add("s_xor_b*", [](T A, T B) { return nonZero<T>(A ^ B); });
  Table.add("s_andn2_b*", [](T A, T B) { return nonZero<T>(A & ~B); });
  Table.add("s_orn2_b*", [](T A, T B) { return nonZero<T>(A | ~B); });
  Table.add("s_andn1_b*", [](T A, T B) { return nonZero<T>(~A & B); });
  Table.add("s_orn1_b*", [](T A, T B) { return nonZero<T>(~A | B); });
  Table.add("s_nand_b*", [](T A, T B) { return nonZero<T>(~(A & B)); });
  Table.add("s_nor_b*", [](T A, T B) { return nonZero<T>(~(A | B)); });
  Table.add("s_xnor_b*", [](T A, T B) { return nonZero<T>(~(A ^ B)); });
  Table.add("s_lshl_b*", [](T A, U32 B) { return nonZero<T>(A << (B & Last)); });
  Table.add("s_lshr_b*", [](T A, U32 B) { return nonZero<T>(A >> (B & Last)); });
  Table.add("s_ashr_i*", [](std::make_signed_t<T> A, U32 B) { return nonZero<T>(A >> (B & Last)); });
  Table.add("s_bfe_u*", [](T A, U32 B) { return nonZero(extract(A, B, B >> 16 & 127)); });
  Table.add("s_bfe_i*", [](std::make_signed_t<T> A, U32 B) { return nonZero(extract(A, B, B >> 16 & 127)); });
  Table.add("s_bfm_b* v_bfm_b*", [](U32 A, U32 B) { return ((T{1} << (A & Last)) - 1) << (B & Last); });
  Table.add("s_brev_b* v_bfrev_b*", [](T A) { return reversed(A); });
  Table.add("s_bcnt1_i32_b*", [](T A) { return nonZero(std::popcount(A)); });
  Table.add("s_bcnt0_i32_b*", [](T A) { return nonZero(std::popcount<T>(~A)); });
  Table.add("s_ff1_i32_b* v_ffbl_b*", [](T A) { return lowestSet(A); });
  Table.add("s_ff0_i32_b*", [](T A) { return lowestSet<T>(~A); });
  Table.add("s_wqm_b*", [](T A) { return nonZero<T>(spread(quadsOf(A), 4)); });
  Table.add("s_quadmask_b*", [](T A) { return nonZero<T>(quadsOf(A)); });
  Table.add("s_flbit_i32_b* v_ffbh_u*", [](T A) { return highestSet(A); });
  Table.add("s_bitset0_b*", [](U32 A, T D) { return D & ~(T{1} << (A & Last)); }, Operation::Accumulates);
  Table.add("s_bitset1_b*", [](U32 A, T D) { return D | T{1} << (A & Last); }, Operation::Accumulates);
  Table.add("s_bitcmp0_b*", [](T A, U32 B) { return (A >> (B & Last) & 1) == 0; });
  Table.add("s_bitcmp1_b*", [](T A, U32 B) { return (A >> (B & Last) & 1) != 0; });
  Table.add("v_lshlrev_b*", [](U32 B, T A) { return A << (B & Last); });
  Table.add("v_lshrrev_b*", [](U32 B, T A) { return A >> (B & Last); });
  Table.add("v_ashrrev_i*", [](U32 B, std::make_signed_t<T> A) { return A >> (B & Last); });
}

template <typename T> void addOrdered(OperationTable &Table, const char *Name) {
  Table.Suffix = Name;
  addComparisons<T>(Table);
  if constexpr (sizeof(T) < 8) {
    Table.add("v_min_*", [](T A, T B) { return std::min(A, B); });
    Table.add("v_max_*", [](T A, T B) { return std::max(A, B); });
    Table.add("v_min3_*", [](T A, T B, T C) { return std::min(std::min(A, B), C); }, Operation::KeepsHigh);
    Table.add("v_max3_*", [](T A, T B, T C) { return std::max(std::max(A, B), C); }, Operation::KeepsHigh);
    Table.add("v_med3_*", [](T A, T B, T C) { return median(A, B, C); }, Operation::KeepsHigh);
    Table.add("s_min_*", [](T A, T B) { return Flagged<T>{std::min(A, B), A < B}; });
    Table.add("s_max_*", [](T A, T B) { return Flagged<T>{std::max(A, B), A > B}; });
  }
}

void addScalar(OperationTable &Table) {
  Table.add("s_movk_i32", [](I16 A) { return I32{A}; });
  Table.add("s_cmovk_i32", [](I16 A, bool S, I32 D) { return S ? I32{A} : D; }, Operation::Accumulates);
  Table.add("s_bitreplicate_b64_b32", [](U32 A) { return spread(A, 2); });
  Table.add("s_sext_i32_i16", [](U32 A) { return I32{I16(A)}; });
  Table.add("s_sext_i32_i8", [](U32 A) { return I32(A << 24) >> 24; });
  Table.add("s_add_u32", [](U32 A, U32 B) { return carried(U64{A} + B); });
  Table.add("s_sub_u32", [](U32 A, U32 B) { return carried(U64{A} - B); });
  Table.add("s_add_i32", [](I32 A, I32 B) { return overflowed(I64{A} + B); });
  Table.add("s_sub_i32", [](I32 A, I32 B) { return overflowed(I64{A} - B); });
  Table.add("s_addk_i32", [](I16 A, I32 D) { return overflowed(I64{D} + A); }, Operation::Accumulates);
  Table.add("s_mulk_i32", [](I16 A, U32 D) { return D * A; }, Operation::Accumulates);
  Table.add("s_abs_i32", [](I32 A) { return nonZero<U32>(std::abs(I64{A})); });
  Table.add("s_absdiff_i32", [](U32 A, U32 B) { return nonZero<U32>(std::abs(I64{I32(A - B)})); });
  Table.add("s_lshl1_add_u32", [](U32 A, U32 B) { return carried(U64{A} * 2 + B); });
  Table.add("s_lshl2_add_u32", [](U32 A, U32 B) { return carried(U64{A} * 4 + B); });
  Table.add("s_lshl3_add_u32", [](U32 A, U32 B) { return carried(U64{A} * 8 + B); });
  Table.add("s_lshl4_add_u32", [](U32 A, U32 B) { return carried(U64{A} * 16 + B); });
  Table.add("s_pack_ll_b32_b16", [](U32 A, U32 B) { return (A & 0xFFFF) | B << 16; });
  Table.add("s_pack_lh_b32_b16", [](U32 A, U32 B) { return (A & 0xFFFF) | (B & 0xFFFF0000); });
  Table.add("s_pack_hh_b32_b16", [](U32 A, U32 B) { return A >> 16 | (B & 0xFFFF0000); });
  Table.add("s_flbit_i32 v_ffbh_i32", [](I32 A) { return highestSet<U32>(A < 0 ? ~A : A); });
  Table.add("s_flbit_i32_i64", [](I64 A) { return highestSet<U64>(A < 0 ? ~A : A); });
}

void addInteger(OperationTable &Table) {
  Table.add("v_cndmask_b32", [](U32 A, U32 B, bool S) { return S ? B : A; });
  Table.add("v_add_u32 v_add_i32", [](U32 A, U32 B) { return A + B; });
  Table.add("v_sub_u32 v_sub_i32", [](U32 A, U32 B) { return A - B; });
  Table.add("v_subrev_u32", [](U32 A, U32 B) { return B - A; });
  Table.add("v_add_u32_clamp", [](U32 A, U32 B) { return saturated<U32>(F64(A) + B); });
  Table.add("v_sub_u32_clamp", [](U32 A, U32 B) { return saturated<U32>(F64(A) - B); });
  Table.add("v_subrev_u32_clamp", [](U32 A, U32 B) { return saturated<U32>(F64(B) - A); });
  Table.add("v_add_co_u32_clamp", [](U32 A, U32 B) { return Flagged<U32>{saturated<U32>(F64(A) + B), A + B < A}; });
  Table.add("v_sub_co_u32_clamp", [](U32 A, U32 B) { return Flagged<U32>{saturated<U32>(F64(A) - B), A < B}; });
  Table.add("v_subrev_co_u32_clamp", [](U32 A, U32 B) { return Flagged<U32>{saturated<U32>(F64(B) - A), B < A}; });
  Table.add("v_add_i32_clamp", [](I32 A, I32 B) { return saturated<I32>(F64(A) + B); });
  Table.add("v_sub_i32_clamp", [](I32 A, I32 B) { return saturated<I32>(F64(A) - B); });
  Table.add("v_add_co_u32", [](U32 A, U32 B) { return carried(U64{A} + B); });
  Table.add("v_sub_co_u32", [](U32 A, U32 B) { return carried(U64{A} - B); });
  Table.add("v_subrev_co_u32", [](U32 A, U32 B) { return carried(U64{B} - A); });
  Table.add("v_addc_co_u32 s_addc_u32", [](U32 A, U32 B, bool C) { return carried(U64{A} + B + C); });
  Table.add("v_subb_co_u32 s_subb_u32", [](U32 A, U32 B, bool C) { return carried(U64{A} - B - C); });
  Table.add("v_subbrev_co_u32", [](U32 A, U32 B, bool C) { return carried(U64{B} - A - C); });
  Table.add("v_add3_u32", [](U32 A, U32 B, U32 C) { return A + B + C; });
  Table.add("v_mul_lo_u32 s_mul_i32", [](U32 A, U32 B) { return A * B; });
  Table.add("v_mul_hi_u32 s_mul_hi_u32", [](U32 A, U32 B) { return U32(U64{A} * B >> 32); });
  Table.add("v_mul_hi_i32 s_mul_hi_i32", [](I32 A, I32 B) { return I32(I64{A} * B >> 32); });
  Table.add("v_mul_u32_u24", [](U32 A, U32 B) { return low24(A) * low24(B); });
  Table.add("v_mul_i32_i24", [](U32 A, U32 B) { return U32(signed24(A) * signed24(B)); });
  Table.add("v_mul_hi_u32_u24", [](U32 A, U32 B) { return U32(U64{low24(A)} * low24(B) >> 32); });
  Table.add("v_mul_hi_i32_i24", [](U32 A, U32 B) { return U32(signed24(A) * signed24(B) >> 32); });
  Table.add("v_mad_u32_u24", [](U32 A, U32 B, U32 C) { return low24(A) * low24(B) + C; });
  Table.add("v_mad_i32_i24", [](U32 A, U32 B, U32 C) { return U32(signed24(A) * signed24(B) + C); });
  Table.add("v_mul_u32_u24_clamp", [](U32 A, U32 B) { return saturated<U32>(F64(low24(A)) * low24(B)); });
  Table.add("v_mul_i32_i24_clamp", [](U32 A, U32 B) { return saturated<I32>(signed24(A) * signed24(B)); });
  Table.add("v_mad_u32_u24_clamp", [](U32 A, U32 B, U32 C) { return saturated<U32>(F64(low24(A)) * low24(B) + C); });
  Table.add("v_mad_i32_i24_clamp", [](U32 A, U32 B, I32 C) { return saturated<I32>(signed24(A) * signed24(B) + C); });
  Table.add("v_mad_u64_u32", [](U32 A, U32 B, U64 C) { return Flagged<U64>{U64{A} * B + C, U64{A} * B + C < C}; });
  Table.add("v_mad_i64_i32", [](I32 A, I32 B, I64 C) {
    const __int128 Sum = __int128{A} * B + C;
    return Flagged<U64>{U64(Sum), Sum < 0};
  });
  Table.add("v_sad_u32", [](U32 A, U32 B, U32 C) { return std::max(A, B) - std::min(A, B) + C; });
  Table.add("v_not_b32", [](U32 A) { return ~A; });
  Table.add("v_and_b32", [](U32 A, U32 B) { return A & B; });
  Table.add("v_or_b32", [](U32 A, U32 B) { return A | B; });
  Table.add("v_xor_b32", [](U32 A, U32 B) { return A ^ B; });
  Table.add("v_xnor_b32", [](U32 A, U32 B) { return ~(A ^ B); });
  Table.add("v_or3_b32", [](U32 A, U32 B, U32 C) { return A | B | C; });
  Table.add("v_and_or_b32", [](U32 A, U32 B, U32 C) { return (A & B) | C; });
  Table.add("v_xad_u32", [](U32 A, U32 B, U32 C) { return (A ^ B) + C; });
  Table.add("v_lshl_or_b32", [](U32 A, U32 B, U32 C) { return A << B % 32 | C; });
  Table.add("v_lshl_add_u64", [](U64 A, U32 B, U64 C) { return (A << B % 8) + C; });
  Table.add("v_lshl_add_u32", [](U32 A, U32 B, U32 C) { return (A << B % 32) + C; });
  Table.add("v_add_lshl_u32", [](U32 A, U32 B, U32 C) { return (A + B) << C % 32; });
  Table.add("v_bfe_u32", [](U32 A, U32 B, U32 C) { return extract(A, B, C % 32); });
  Table.add("v_bfe_i32", [](I32 A, U32 B, U32 C) { return extract(A, B, C % 32); });
  Table.add("v_bfi_b32", [](U32 A, U32 B, U32 C) { return (A & B) | (~A & C); });
  Table.add("v_alignbit_b32", [](U32 A, U32 B, U32 C) { return U32((U64{A} << 32 | B) >> C % 32); });
  Table.add("v_alignbyte_b32", [](U32 A, U32 B, U32 C) { return U32((U64{A} << 32 | B) >> C % 4 * 8); });
  Table.add("v_perm_b32", [](U32 A, U32 B, U32 C) { return permuteBytes(A, B, C); });
  Table.add("v_bcnt_u32_b32", [](U32 A, U32 B) { return std::popcount(A) + B; });
}

void addShort(OperationTable &Table) {
  Table.add("v_add_u16", [](U16 A, U16 B) { return U16(A + B); });
  Table.add("v_sub_u16", [](U16 A, U16 B) { return U16(A - B); });
  Table.add("v_add_i16", [](U16 A, U16 B) { return U16(A + B); }, Operation::KeepsHigh);
  Table.add("v_sub_i16", [](U16 A, U16 B) { return U16(A - B); }, Operation::KeepsHigh);
  Table.add("v_subrev_u16", [](U16 A, U16 B) { return U16(B - A); });
  Table.add("v_add_u16_clamp", [](U16 A, U16 B) { return saturated<U16>(A + B); });
  Table.add("v_sub_u16_clamp", [](U16 A, U16 B) { return saturated<U16>(A - B); });
  Table.add("v_subrev_u16_clamp", [](U16 A, U16 B) { return saturated<U16>(B - A); });
  Table.add("v_add_i16_clamp", [](I16 A, I16 B) { return saturated<I16>(A + B); }, Operation::KeepsHigh);
  Table.add("v_sub_i16_clamp", [](I16 A, I16 B) { return saturated<I16>(A - B); }, Operation::KeepsHigh);
  Table.add("v_mul_lo_u16", [](U16 A, U16 B) { return U16(U32{A} * B); });
  Table.add("v_mad_legacy_u16 v_mad_legacy_i16", [](U16 A, U16 B, U16 C) { return U16(U32{A} * B + C); });
  Table.add("v_mad_u16 v_mad_i16", [](U16 A, U16 B, U16 C) { return U16(U32{A} * B + C); }, Operation::KeepsHigh);
  Table.add("v_mad_u16_clamp", [](U16 A, U16 B, U16 C) { return saturated<U16>(F64(A) * B + C); }, Operation::KeepsHigh);
  Table.add("v_mad_i16_clamp", [](I16 A, I16 B, I16 C) { return saturated<I16>(F64(A) * B + C); }, Operation::KeepsHigh);
  Table.add("v_mad_u32_u16", [](U16 A, U16 B, U32 C) { return U32{A} * B + C; });
  Table.add("v_mad_i32_i16", [](I16 A, I16 B, U32 C) { return U32(A * B) + C; });
  Table.add("v_lshlrev_b16", [](U16 B, U16 A) { return U16(A << B % 16); });
  Table.add("v_lshrrev_b16", [](U16 B, U16 A) { return U16(A >> B % 16); });
  Table.add("v_ashrrev_i16", [](U16 B, I16 A) { return I16(A >> B % 16); });
  Table.add("v_cvt_pk_u16_u32", [](U32 A, U32 B) { return packHalves(saturated<U16>(A), saturated<U16>(B)); });
  Table.add("v_cvt_pk_i16_i32", [](I32 A, I32 B) { return packHalves(saturated<I16>(A), saturated<I16>(B)); });
  Table.add("v_sat_pk_u8_i16", [](U32 A) { return U16(saturated<uint8_t>(I16(A)) | saturated<uint8_t>(I16(A >> 16)) << 8); });
}

template <unsigned Bits, typename T> void addDotProduct(OperationTable &Table, const char *Name) {
  Table.Suffix = Name;
  Table.add("v_dot*", [](T A, T B, T C) { return T(dotProduct<Bits>(A, B) + C); });
  Table.add("v_dot*_clamp", [](T A, T B, T C) { return saturated<T>(dotProduct<Bits>(A, B) + C); });
}

void addSums(OperationTable &Table) {
  addDotProduct<16, I32>(Table, "2_i32_i16");
  addDotProduct<16, U32>(Table, "2_u32_u16");
  addDotProduct<8, I32>(Table, "4_i32_i8");
  addDotProduct<8, U32>(Table, "4_u32_u8");
  addDotProduct<4, I32>(Table, "8_i32_i4");
  addDotProduct<4, U32>(Table, "8_u32_u4");
  Table.add("v_dot2c_i32_i16", [](I32 A, I32 B, I32 D) { return U32(dotProduct<16>(A, B) + D); }, Operation::Accumulates);
  Table.add("v_dot4c_i32_i8", [](I32 A, I32 B, I32 D) { return U32(dotProduct<8>(A, B) + D); }, Operation::Accumulates);
  Table.add("v_dot8c_i32_i4", [](I32 A, I32 B, I32 D) { return U32(dotProduct<4>(A, B) + D); }, Operation::Accumulates);
  Table.add("v_sad_u8", [](U32 A, U32 B, U32 C) { return sumOfDistances(A, B, 8, false) + C; });
  Table.add("v_sad_hi_u8", [](U32 A, U32 B, U32 C) { return (sumOfDistances(A, B, 8, false) << 16) + C; });
  Table.add("v_sad_u16", [](U32 A, U32 B, U32 C) { return sumOfDistances(A, B, 16, false) + C; });
  Table.add("v_msad_u8", [](U32 A, U32 B, U32 C) { return sumOfDistances(A, B, 8, true) + C; });
  Table.add("v_lerp_u8", [](U32 A, U32 B, U32 C) { return (A & B) + ((A ^ B) >> 1 & 0x7F7F7F7F) + ((A ^ B) & C & 0x01010101); });
}
// clang-format on

} // namespace

void addIntegerOperations(OperationTable &Table) {
  addScalarBits<U32>(Table, "32");
  addScalarBits<U64>(Table, "64");
  addOrdered<U16>(Table, "u16");
  addOrdered<I16>(Table, "i16");
  addOrdered<U32>(Table, "u32");
  addOrdered<I32>(Table, "i32");
  addOrdered<U64>(Table, "u64");
  addOrdered<I64>(Table, "i64");
  addScalar(Table);
  addInteger(Table);
  addShort(Table);
  addSums(Table);
}

} // namespace fake_kfd
