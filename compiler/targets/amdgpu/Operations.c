// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The neutral operations on an AMD GPU. The lanes of a wave run in step, so
// those that take part in an operation are the active ones of its mask.

#include <offload_operations.h>

#define COORDINATES(Axis)                                                      \
  uint32_t __offload_item_id_##Axis(void) {                                    \
    return __builtin_amdgcn_workitem_id_##Axis();                              \
  }                                                                            \
  uint32_t __offload_group_size_##Axis(void) {                                 \
    return hidden()->GroupSize.Axis;                                           \
  }                                                                            \
  uint32_t __offload_group_id_##Axis(void) {                                   \
    return __builtin_amdgcn_workgroup_id_##Axis();                             \
  }                                                                            \
  uint32_t __offload_group_count_##Axis(void) {                                \
    return hidden()->GroupCount.Axis;                                          \
  }

/// How the hidden arguments start, from version 5 of code objects.
typedef struct {
  struct {
    uint32_t x, y, z;
  } GroupCount;
  struct {
    uint16_t x, y, z;
  } GroupSize;
} HiddenArguments;

static const HiddenArguments [[clang::address_space(4)]] * hidden(void) {
  return __builtin_amdgcn_implicitarg_ptr();
}

COORDINATES(x)
COORDINATES(y)
COORDINATES(z)

uint32_t __offload_lane_id(void) {
  return __builtin_amdgcn_mbcnt_hi(~0U, __builtin_amdgcn_mbcnt_lo(~0U, 0));
}

uint64_t __offload_active_lanes(void) {
  // The compiler counts on this call to make lanes meet, also if it is unused.
  __builtin_amdgcn_wave_barrier();
  return __builtin_amdgcn_ballot_w64(true);
}

uint64_t __offload_ballot(uint64_t Mask, bool Vote) {
  return Mask & __builtin_amdgcn_ballot_w64(Vote);
}

uint32_t __offload_shuffle(uint64_t, uint32_t Value, uint32_t Lane) {
  return __builtin_amdgcn_ds_bpermute(Lane * 4, Value);
}

void __offload_sync_lanes(uint64_t) {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

void __offload_barrier(void) {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

typedef const void [[clang::address_space(0)]] * Flat;

bool __offload_is_local(const void *Address) {
  return __builtin_amdgcn_is_shared((Flat)Address);
}

bool __offload_is_private(const void *Address) {
  return __builtin_amdgcn_is_private((Flat)Address);
}

void __offload_yield(void) { __builtin_amdgcn_s_sleep(2); }

uint64_t __offload_clock(void) { return __builtin_readcyclecounter(); }
