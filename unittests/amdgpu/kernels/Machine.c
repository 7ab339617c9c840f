// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Instructions against values worked out from the CDNA2 manual, and kernels
// that show how the machine runs its waves.

#include <gpuintrin.h>

#define GROUP_LOCAL [[clang::loader_uninitialized]] static __gpu_local

typedef struct {
  uint32_t Checks, WrongLine, WrongValue;
} Report;

#define LANE __gpu_thread_id_x()
/// What the result holds before a check.
#define OLD 0x11112222U

/// The code has the result in %0, the inputs in %1 to %3, and may use v20 to
/// v23, s20 to s23 and a0.
#define CHECK(Code, A, B, C, Wanted)                                           \
  do {                                                                         \
    uint32_t Got = OLD;                                                        \
    __asm__ volatile(Code                                                      \
                     : "+&v"(Got)                                              \
                     : "v"((uint32_t)(A)), "v"((uint32_t)(B)),                 \
                       "v"((uint32_t)(C))                                      \
                     : "v20", "v21", "v22", "v23", "s20", "s21", "s22", "s23", \
                       "a0", "vcc", "scc", "memory");                          \
    ++Out[LANE].Checks;                                                        \
    if (Got != (uint32_t)(Wanted)) {                                           \
      Out[LANE].WrongLine = __LINE__;                                          \
      Out[LANE].WrongValue = Got;                                              \
    }                                                                          \
  } while (0)

// clang-format off
__gpu_kernel void checkIntegers(Report *Out) {
  CHECK("v_add_u16_sdwa %0, sext(%1), %2 dst_sel:WORD_1 dst_unused:UNUSED_PRESERVE src0_sel:BYTE_1 src1_sel:WORD_0", 0xFF00, 3, 0, 0x00022222);
  CHECK("v_mov_b32_sdwa %0, %1 dst_sel:BYTE_1 dst_unused:UNUSED_SEXT src0_sel:DWORD", 0x80, 0, 0, 0xFFFF8000);
  CHECK("v_add_i16 %0, %1, %2 op_sel:[1,0,1]", 0x50000, 2, 0, 0x00072222);
  CHECK("v_sub_i16 %0, %1, %2", 5, 2, 0, 0x11110003);
  CHECK("v_pk_sub_i16 %0, %1, %2 op_sel:[1,0] op_sel_hi:[0,1] clamp", 0x80000005, 0x00020001, 0, 0x00038000);
  CHECK("v_pk_mad_u16 %0, %1, %2, %3 clamp", 0x01000002, 0x01000003, 1, 0xFFFF0007);
  CHECK("v_add_co_u32 %0, vcc, %1, %2 clamp", -2, 5, 0, -1);
  CHECK("v_mad_i32_i24 %0, %1, %2, %3 clamp", 0x800000, 0x7FFFFF, 0, 0x80000000);
  CHECK("v_dot4_i32_i8 %0, %1, %2, %3", 0x01FF0203, 0x04050607, 1000, 1032);
  CHECK("v_dot4_u32_u8 %0, %1, %2, %3 clamp", 2, 2, -2, -1);
  CHECK("v_dot8c_i32_i4 %0, %1, %2", 0xF2, 0x33, 0, OLD + 3);
  CHECK("v_dot2_i32_i16 %0, %1, %2, %3", 0xFFFF0002, 0x00040003, 10, 12);
  CHECK("v_msad_u8 %0, %1, %2, %3", 0x0A0A0A, 0x0D0001, 100, 112);
  CHECK("v_lerp_u8 %0, %1, %2, %3", 0xFF0101, 0xFF0202, 0x000100, 0xFF0201);
  CHECK("v_cvt_pk_i16_i32 %0, %1, %2", 70000, -3, 0, 0xFFFD7FFF);
  CHECK("v_sat_pk_u8_i16 %0, %1", 0xFFFF0123, 0, 0, 0x00FF);
  CHECK("s_mov_b32 s20, 0x204\n s_wqm_b32 s20, s20\n v_mov_b32 %0, s20", 0, 0, 0, 0xF0F);
  CHECK("s_bitreplicate_b64_b32 s[20:21], 5\n v_mov_b32 %0, s20", 0, 0, 0, 0x33);
  CHECK("s_ff0_i32_b32 s20, 7\n s_cmp_eq_u32 0, 1\n s_cmovk_i32 s20, 9\n v_add_u32 %0, s20, %1", 10, 0, 0, 13);
}

__gpu_kernel void checkFloats(Report *Out) {
  CHECK("v_fma_mix_f32 %0, -%1, %2, 1.0 op_sel:[1,0,0] op_sel_hi:[1,0,0]", 0x40000000, 0x40400000, 0, 0xC0A00000);
  CHECK("v_fma_mixlo_f16 %0, %1, |%2|, 1.0 op_sel_hi:[1,1,1]", 0x4000, 0xC200, 0, 0x11114700);
  CHECK("v_fma_mixhi_f16 %0, %1, %2, %3 clamp", 0x40000000, 0x40000000, 0, 0x3C002222);
  CHECK("v_pk_fma_f16 %0, %1, %2, 1.0 op_sel_hi:[1,1,0] neg_hi:[1,0,0]", 0x40004000, 0x42004200, 0, 0xC5004700);
  CHECK("v_dot2_f32_f16 %0, %1, %2, %3 neg_lo:[1,0,0]", 0x40003C00, 0x42004200, 0x3F800000, 0x40800000);
  CHECK("v_fma_legacy_f16 %0, %1, %2, %3", 0x4000, 0x4000, 0x3C00, 0x4500);
  CHECK("v_mad_f32 %0, %1, %2, %3", 0x00400000, 0x40800000, 0, 0);
  CHECK("v_sqrt_f32 %0, %1", 0x80000001, 0, 0, 0x80000000);
  CHECK("v_mul_legacy_f32 %0, %1, %2", 0, 0x7F800000, 0, 0);
  CHECK("v_min_f32 %0, %1, %2", 0, 0x80000000, 0, 0x80000000);
  CHECK("v_max_f32 %0, %1, %2", 0x7F800001, 0x3F800000, 0, 0x7FC00001);
  CHECK("v_med3_f32 %0, %1, %2, %3", 0x7FC00000, 0x40000000, 0x3F800000, 0x3F800000);
  CHECK("v_fract_f16 %0, %1", 0x8001, 0, 0, 0x3BFF);
  CHECK("v_frexp_exp_i16_f16 %0, %1", 0x0001, 0, 0, 0xFFE9);
  CHECK("v_cvt_pkrtz_f16_f32 %0, %1, %2", 0x3F803FFF, 0xC9742400, 0, 0xFBFF3C01);
  CHECK("v_cvt_rpi_i32_f32 %0, %1", 0xC0200000, 0, 0, -2);
  CHECK("v_cmp_class_f32 vcc, %1, 1\n v_cndmask_b32 %0, 0, 1, vcc", 0x7F800001, 0, 0, 1);
  // 2/pi, and its next 53 bits.
  CHECK("v_trig_preop_f64 v[20:21], 1.0, 0\n v_mov_b32 %0, v20", 0, 0, 0, 0x6DC9C882);
  CHECK("v_trig_preop_f64 v[20:21], 1.0, 1\n v_mov_b32 %0, v21", 0, 0, 0, 0x3C94A7F0);
}

#define ALL " row_mask:0xf bank_mask:0xf"

__gpu_kernel void checkLanes(Report *Out) {
  CHECK("v_mov_b32_dpp %0, %1 quad_perm:[1,1,3,0]" ALL, LANE, 0, 0, LANE / 4 * 4 + (0x0311 >> LANE % 4 * 4 & 3));
  CHECK("v_mov_b32_dpp %0, %1 row_shr:2" ALL, LANE, 0, 0, LANE % 16 < 2 ? OLD : LANE - 2);
  CHECK("v_add_u32_dpp %0, %1, %2 row_shl:1" ALL " bound_ctrl:1", LANE, 100, 0, LANE % 16 == 15 ? 100 : LANE + 101);
  CHECK("v_mov_b32_dpp %0, %1 row_ror:1 row_mask:0xf bank_mask:0x1", LANE, 0, 0, LANE % 16 > 3 ? OLD : LANE % 16 ? LANE - 1 : LANE + 15);
  CHECK("v_mov_b32_dpp %0, %1 row_bcast:15 row_mask:0xa bank_mask:0xf", LANE, 0, 0, LANE & 16 ? LANE / 16 * 16 - 1 : OLD);
  CHECK("v_mov_b32_dpp %0, %1 row_bcast:31 row_mask:0xc bank_mask:0xf", LANE, 0, 0, LANE < 32 ? OLD : 31);
  CHECK("v_mov_b32_dpp %0, %1 wave_shr:1" ALL, LANE, 0, 0, LANE ? LANE - 1 : OLD);
  CHECK("v_mov_b32_dpp %0, %1 row_half_mirror" ALL, LANE, 0, 0, LANE / 8 * 8 + 7 - LANE % 8);
  CHECK("s_mov_b64 exec, -2\n v_mov_b32_dpp %0, %1 wave_shr:1" ALL "\n s_mov_b64 exec, -1", LANE, 0, 0, LANE < 2 ? OLD : LANE - 1);
  CHECK("ds_swizzle_b32 %0, %1 offset:swizzle(SWAP,4)", LANE, 0, 0, LANE ^ 4);
  CHECK("ds_swizzle_b32 %0, %1 offset:swizzle(QUAD_PERM,2,2,2,2)", LANE, 0, 0, LANE / 4 * 4 + 2);
  CHECK("v_cmpx_gt_u32 vcc, 5, %1\n v_mov_b32 %0, 1\n s_mov_b64 exec, -1", LANE, 0, 0, LANE < 5 ? 1 : OLD);
  CHECK("s_andn1_saveexec_b64 s[20:21], 3\n v_mov_b32 %0, 1\n s_mov_b64 exec, s[20:21]", 0, 0, 0, LANE < 2 ? OLD : 1);
}

#define IN_MODE(Field, Value, Code)                                                                          \
  "s_getreg_b32 s20, hwreg(HW_REG_MODE)\n s_setreg_imm32_b32 hwreg(HW_REG_MODE, " Field "), " Value "\n" Code \
  "\n s_setreg_b32 hwreg(HW_REG_MODE), s20"

__gpu_kernel void checkState(Report *Out) {
  CHECK("s_getreg_b32 s20, hwreg(HW_REG_MODE, 4, 6)\n v_mov_b32 %0, s20", 0, 0, 0, 0x3F);
  CHECK(IN_MODE("0, 2", "1", "v_add_f32 %0, %1, %2"), 0x3F800000, 1, 0, 0x3F800001);
  CHECK(IN_MODE("4, 2", "0", "v_add_f32 %0, %1, %2"), 1, 1, 0, 0);
  CHECK(IN_MODE("4, 2", "0", "v_add_f16 %0, %1, %2"), 1, 1, 0, 2);
  CHECK("v_mov_b32 v20, %1\n v_swap_b32 %0, v20\n v_add_u32 %0, %0, v20", 5, 0, 0, OLD + 5);
  CHECK("v_accvgpr_write_b32 a0, %1\n v_accvgpr_read_b32 %0, a0", LANE, 0, 0, LANE);
  CHECK("v_mov_b32 v22, %1\n s_set_gpr_idx_on 2, gpr_idx(SRC1,DST)\n v_add_u32 v21, 1, v20\n s_set_gpr_idx_off\n v_mov_b32 %0, v23", 6, 0, 0, 7);
  CHECK("s_mov_b32 m0, 2\n s_movreld_b32 s21, 9\n s_mov_b32 m0, 3\n s_movrels_b32 s20, s20\n v_mov_b32 %0, s20", 0, 0, 0, 9);
}

/// Runs between a store of %2 to the lane's words at %1, and a load of the first.
#define ON_CELL(Code) "ds_write2_b32 %1, %2, %2 offset1:1\n" Code "\n ds_read_b32 %0, %1"

__gpu_kernel void checkMemory(Report *Out) {
  GROUP_LOCAL uint64_t Cells[64];
  const uint32_t Cell = (uintptr_t)&Cells[LANE];
  CHECK(ON_CELL("ds_rsub_u32 %1, %3"), Cell, 3, 10, 7);
  CHECK(ON_CELL("v_mov_b32 v20, 1\n ds_mskor_b32 %1, %3, v20"), Cell, 0xFF, 0x0F, 0xF1);
  CHECK(ON_CELL("v_mov_b32 v20, 5\n ds_cmpst_f32 %1, %3, v20"), Cell, 0, 0x80000000, 5);
  CHECK(ON_CELL("v_mov_b32 v20, 5\n ds_cmpst_b32 %1, %3, v20"), Cell, 0, 0x80000000, 0);
  CHECK(ON_CELL("v_mov_b32 v20, 5\n ds_wrap_rtn_b32 v21, %1, %3, v20"), Cell, 3, 4, 8);
  CHECK(ON_CELL("ds_max_f32 %1, %3"), Cell, 0x7FC00000, 0x3F800000, 0x3F800000);
  CHECK(ON_CELL("ds_wrxchg2_rtn_b32 v[20:21], %1, %2, %3 offset0:1") "\n v_add_u32 %0, %0, v21", Cell, 3, 10, 13);
  CHECK("ds_write_b32 %1, %2\n ds_read_i8_d16_hi %0, %1", Cell, 0x80, 0, 0xFF802222);

  uint32_t *Word = &Out[LANE].WrongValue;
#define ON_WORD(Code)                                                                        \
  "v_mov_b32 v20, %1\n v_mov_b32 v21, %2\n global_load_dword v22, v[20:21], off\n"           \
  "global_store_dword v[20:21], %3, off\n" Code "\n global_atomic_swap %0, v[20:21], v22, off glc"
  CHECK(ON_WORD("global_atomic_pk_add_f16 v[20:21], %3, off"), (uintptr_t)Word, (uintptr_t)Word >> 32, 0x40003C00, 0x44004000);
  CHECK(ON_WORD("global_atomic_add_f32 v[20:21], %3, off"), (uintptr_t)Word, (uintptr_t)Word >> 32, 1, 0);

  uint32_t Own = 0;
  const uint32_t Private = (uintptr_t)(__gpu_private uint32_t *)&Own;
  CHECK("scratch_store_dword %1, %2, off\n buffer_load_short_d16 %0, %1, s[0:3], 0 offen offset:2", Private, LANE << 16, 0, 0x11110000 | LANE);
}
// clang-format on

/// Reads four places, and leaves zeros there for the next group.
__gpu_kernel void readFresh(uint32_t *Out) {
  GROUP_LOCAL volatile uint32_t Shared;
  volatile uint32_t Own[2];
  uint32_t Scalar, Vector;
  __asm__ volatile("v_mov_b32 %0, s40\n v_mov_b32 %1, v40\n"
                   "s_mov_b32 s40, 0\n v_mov_b32 v40, 0"
                   : "=&v"(Scalar), "=&v"(Vector)
                   :
                   : "s40", "v40");
  Out += 4 * __gpu_block_id_x();
  Out[0] = Scalar;
  Out[1] = Vector;
  Out[2] = Shared;
  Out[3] = Own[LANE];
  Shared = Own[LANE] = 0;
}

/// The waves of the grid count in turn, from the last to the first.
__gpu_kernel void takeTurns(uint32_t *Turn, uint32_t Rounds) {
  const uint32_t WavesPerGroup = __gpu_num_threads_x() / 64;
  const uint32_t Waves = __gpu_num_blocks_x() * WavesPerGroup;
  uint32_t Mine = Waves - 1 - (__gpu_block_id_x() * WavesPerGroup + LANE / 64);
  for (; Mine < Rounds * Waves; Mine += Waves) {
    while (__atomic_load_n(Turn, __ATOMIC_ACQUIRE) != Mine) {
    }
    __atomic_store_n(Turn, Mine + 1, __ATOMIC_RELEASE);
  }
}

__gpu_kernel void countSurvivors(uint32_t *Out) {
  GROUP_LOCAL uint32_t Count;
  Count = 0;
  __gpu_sync_threads();
  if (LANE >= 100)
    return;
  __atomic_fetch_add(&Count, 1, __ATOMIC_RELAXED);
  __gpu_sync_threads();
  if (LANE == 0)
    *Out = Count;
}
