// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Operations in terms of others, for the targets that have no better way.

#include <gpuintrin.h>

uint32_t __offload_derived_shuffle_or_zero(uint64_t Mask, uint32_t Value,
                                           uint32_t Lane) {
  const uint64_t Present = __offload_ballot(Mask, true);
  const uint32_t Found = __offload_shuffle(Mask, Value, Lane);
  if (__gpu_num_lanes() == 32)
    return (uint32_t)Present >> Lane & 1 ? Found : 0;
  return Present >> Lane & 1 ? Found : 0;
}

uint64_t __offload_derived_match(uint64_t Mask, uint64_t Value) {
  uint64_t Own = 0;
  for (uint64_t Left = __offload_ballot(Mask, true); Left != 0;) {
    const bool IsAlike =
        Value == __offload_take_u64(Mask, Value, __builtin_ctzll(Left));
    const uint64_t Alike = __offload_ballot(Mask, IsAlike);
    Own = IsAlike ? Alike : Own;
    Left &= ~Alike;
  }
  return Own;
}

uint32_t __offload_derived_barrier_sum(uint32_t Value) {
  [[clang::loader_uninitialized]] static __gpu_local uint32_t Sum;
  // Any work-item may have ended, so all clear it.
  __offload_barrier();
  __scoped_atomic_store_n(&Sum, 0, __ATOMIC_RELAXED, __MEMORY_SCOPE_WRKGRP);
  __offload_barrier();
  __scoped_atomic_fetch_add(&Sum, Value, __ATOMIC_RELAXED,
                            __MEMORY_SCOPE_WRKGRP);
  __offload_barrier();
  return Sum;
}
