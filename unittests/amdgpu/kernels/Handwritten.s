// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A kernel as no compiler lays it out: a few hidden arguments in an odd order, with gaps, in a block that must be
// aligned to 1 KiB. It stores the block's address, and then its words from the third on.

.text
.globl echoArguments
.p2align 8
.type echoArguments, @function
echoArguments:
  s_load_dwordx16 s[4:19], s[0:1], 0
  s_waitcnt lgkmcnt(0)
  v_mov_b32 v0, 0
  v_mov_b32 v1, s0
  global_store_dword v0, v1, s[4:5]
  .irp word, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19
    v_mov_b32 v1, s\word
    global_store_dword v0, v1, s[4:5] offset:4 * (\word - 4)
  .endr
  s_endpgm

.rodata
.p2align 6
.amdhsa_kernel echoArguments
  .amdhsa_user_sgpr_kernarg_segment_ptr 1
  .amdhsa_kernarg_size 64
  .amdhsa_next_free_vgpr 2
  .amdhsa_next_free_sgpr 20
  .amdhsa_accum_offset 4
.end_amdhsa_kernel

.amdgpu_metadata
---
amdhsa.version: [1, 2]
amdhsa.kernels:
  - .name: echoArguments
    .symbol: echoArguments.kd
    .kernarg_segment_size: 64
    .kernarg_segment_align: 1024
    .group_segment_fixed_size: 0
    .private_segment_fixed_size: 0
    .wavefront_size: 64
    .sgpr_count: 20
    .vgpr_count: 2
    .max_flat_workgroup_size: 64
    .args:
      - {.offset: 0, .size: 8, .value_kind: global_buffer, .address_space: global}
      - {.offset: 8, .size: 4, .value_kind: by_value}
      - {.offset: 12, .size: 4, .value_kind: hidden_dynamic_lds_size}
      - {.offset: 16, .size: 8, .value_kind: hidden_global_offset_x}
      - {.offset: 26, .size: 2, .value_kind: hidden_grid_dims}
      - {.offset: 28, .size: 4, .value_kind: hidden_block_count_y}
...
.end_amdgpu_metadata
