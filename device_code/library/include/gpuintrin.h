// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The functions of clang's <gpuintrin.h>, with one meaning on every device.
// offload-compile finds this header first. docs/kernels.md describes it.

#ifndef __GPUINTRIN_H
#define __GPUINTRIN_H

#include "offload_operations.h"

#define __gpu_generic __attribute__((address_space(0)))
#define __gpu_global __attribute__((address_space(1)))
#define __gpu_local __attribute__((address_space(3)))
#define __gpu_constant __attribute__((address_space(4)))
#define __gpu_private __attribute__((address_space(5)))

#define __gpu_kernel __attribute__((device_kernel, visibility("protected")))

#define __GPU_X_DIM 0
#define __GPU_Y_DIM 1
#define __GPU_Z_DIM 2

// Without debug information of their own, errors name the caller's line.
#define __GPU_FUNCTION static __inline__ __attribute__((always_inline, nodebug))

#define __GPU_COORDINATE(__name, __operation, __beyond)                        \
  __GPU_FUNCTION uint32_t __name##_x(void) { return __operation##_x(); }       \
  __GPU_FUNCTION uint32_t __name##_y(void) { return __operation##_y(); }       \
  __GPU_FUNCTION uint32_t __name##_z(void) { return __operation##_z(); }       \
  __GPU_FUNCTION uint32_t __name(int __axis) {                                 \
    return __axis == 0   ? __operation##_x()                                   \
           : __axis == 1 ? __operation##_y()                                   \
           : __axis == 2 ? __operation##_z()                                   \
                         : (__beyond);                                         \
  }
__GPU_COORDINATE(__gpu_thread_id, __offload_item_id, 0)
__GPU_COORDINATE(__gpu_num_threads, __offload_group_size, 1)
__GPU_COORDINATE(__gpu_block_id, __offload_group_id, 0)
__GPU_COORDINATE(__gpu_num_blocks, __offload_group_count, 1)
#undef __GPU_COORDINATE

__GPU_FUNCTION void __gpu_sync_threads(void) { __offload_barrier(); }
__GPU_FUNCTION void __gpu_thread_suspend(void) { __offload_yield(); }
__attribute__((noreturn)) __GPU_FUNCTION void __gpu_exit(void) {
  __offload_exit();
}

__GPU_FUNCTION bool __gpu_is_ptr_local(void *__address) {
  return __offload_is_local(__address);
}
__GPU_FUNCTION bool __gpu_is_ptr_private(void *__address) {
  return __offload_is_private(__address);
}

__GPU_FUNCTION uint32_t __gpu_num_lanes(void) { return __offload_lane_count(); }
__GPU_FUNCTION uint32_t __gpu_lane_id(void) { return __offload_lane_id(); }
__GPU_FUNCTION uint64_t __gpu_lane_mask(void) {
  return __offload_active_lanes();
}
__GPU_FUNCTION void __gpu_sync_lane(uint64_t __mask) {
  __offload_sync_lanes(__mask);
}
__GPU_FUNCTION uint64_t __gpu_ballot(uint64_t __mask, bool __vote) {
  return __offload_ballot(__mask, __vote);
}
__GPU_FUNCTION uint64_t __gpu_first_lane_id(uint64_t __mask) {
  return (uint64_t)(__builtin_ffsll((long long)__mask) - 1);
}
__GPU_FUNCTION bool __gpu_is_first_in_lane(uint64_t __mask) {
  return __gpu_lane_id() == __gpu_first_lane_id(__mask);
}

// Defines __offload_NAME_{u32,u64,f32,f64} on an operation that moves 32 bits.
#define __GPU_MOVE(__name, __operation)                                        \
  __GPU_FUNCTION uint32_t __offload_##__name##_u32(                            \
      uint64_t __mask, uint32_t __x, uint32_t __lane) {                        \
    return __operation(__mask, __x, __lane);                                   \
  }                                                                            \
  __GPU_FUNCTION uint64_t __offload_##__name##_u64(                            \
      uint64_t __mask, uint64_t __x, uint32_t __lane) {                        \
    const uint64_t __high =                                                    \
        __operation(__mask, (uint32_t)(__x >> 32), __lane);                    \
    return __high << 32 | __operation(__mask, (uint32_t)__x, __lane);          \
  }                                                                            \
  __GPU_FUNCTION float __offload_##__name##_f32(uint64_t __mask, float __x,    \
                                                uint32_t __lane) {             \
    const uint32_t __bits = __builtin_bit_cast(uint32_t, __x);                 \
    return __builtin_bit_cast(                                                 \
        float, __offload_##__name##_u32(__mask, __bits, __lane));              \
  }                                                                            \
  __GPU_FUNCTION double __offload_##__name##_f64(uint64_t __mask, double __x,  \
                                                 uint32_t __lane) {            \
    const uint64_t __bits = __builtin_bit_cast(uint64_t, __x);                 \
    return __builtin_bit_cast(                                                 \
        double, __offload_##__name##_u64(__mask, __bits, __lane));             \
  }
__GPU_MOVE(take, __offload_shuffle)
__GPU_MOVE(take_or_zero, __offload_shuffle_or_zero)
#undef __GPU_MOVE

// Sums go up a binary tree over the lanes. Each lane adds the total of the
// neighbouring subtree, which any lane of it holds, so all round alike.
#define __GPU_LANE_FUNCTIONS(__type, __suffix)                                 \
  __GPU_FUNCTION __type __gpu_read_first_lane_##__suffix(uint64_t __mask,      \
                                                         __type __x) {         \
    const uint64_t __present = __offload_ballot(__mask, true);                 \
    return __offload_take_##__suffix(__mask, __x,                              \
                                     (uint32_t)__builtin_ctzll(__present));    \
  }                                                                            \
  __GPU_FUNCTION __type __gpu_shuffle_idx_##__suffix(                          \
      uint64_t __mask, uint32_t __index, __type __x, uint32_t __width) {       \
    const uint32_t __within = (__width - 1) & (__gpu_num_lanes() - 1);         \
    return __offload_take_or_zero_##__suffix(                                  \
        __mask, __x, (__gpu_lane_id() & ~__within) | (__index & __within));    \
  }                                                                            \
  __GPU_FUNCTION __type __offload_add_up_##__suffix(                           \
      uint64_t __mask, __type __x, bool __scans) {                             \
    const uint32_t __lane = __gpu_lane_id();                                   \
    const uint64_t __present = __offload_ballot(__mask, true);                 \
    __type __total = __x;                                                      \
    if (__present == ~(uint64_t)0 >> (64 - __gpu_num_lanes())) {               \
      for (uint32_t __size = 1; __size < __gpu_num_lanes(); __size *= 2) {     \
        const __type __other =                                                 \
            __offload_take_##__suffix(__present, __total, __lane ^ __size);    \
        __total += __other;                                                    \
        __x = (__lane & __size) != 0 ? __other + __x : __x;                    \
      }                                                                        \
    } else {                                                                   \
      _Pragma("nounroll") for (uint32_t __size = 1;                            \
                               __size < __gpu_num_lanes(); __size *= 2) {      \
        const uint32_t __first = (__lane ^ __size) & ~(__size - 1);            \
        const uint32_t __those =                                               \
            (uint32_t)(__present >> __first) & (~0U >> (32 - __size));         \
        const __type __other = __offload_take_##__suffix(                      \
            __present, __total,                                                \
            __those != 0 ? __first + (uint32_t)__builtin_ctz(__those)          \
                         : __lane);                                            \
        __total = __those != 0 ? __total + __other : __total;                  \
        __x = __those != 0 && __first < __lane ? __other + __x : __x;          \
      }                                                                        \
    }                                                                          \
    return __scans ? __x : __total;                                            \
  }                                                                            \
  __GPU_FUNCTION __type __gpu_lane_sum_##__suffix(uint64_t __mask,             \
                                                  __type __x) {                \
    return __offload_add_up_##__suffix(__mask, __x, false);                    \
  }                                                                            \
  __GPU_FUNCTION __type __gpu_lane_scan_##__suffix(uint64_t __mask,            \
                                                   __type __x) {               \
    return __offload_add_up_##__suffix(__mask, __x, true);                     \
  }
__GPU_LANE_FUNCTIONS(uint32_t, u32)
__GPU_LANE_FUNCTIONS(uint64_t, u64)
__GPU_LANE_FUNCTIONS(float, f32)
__GPU_LANE_FUNCTIONS(double, f64)
#undef __GPU_LANE_FUNCTIONS

#define __GPU_MATCHES(__type, __suffix)                                        \
  __GPU_FUNCTION uint64_t __gpu_match_any_##__suffix(uint64_t __mask,          \
                                                     __type __x) {             \
    return __offload_match(__mask, __x);                                       \
  }                                                                            \
  __GPU_FUNCTION uint64_t __gpu_match_all_##__suffix(uint64_t __mask,          \
                                                     __type __x) {             \
    const uint64_t __present = __offload_ballot(__mask, true);                 \
    const __type __first = __offload_take_##__suffix(                          \
        __mask, __x, (uint32_t)__builtin_ctzll(__present));                    \
    return __offload_ballot(__mask, __x != __first) == 0 ? __present : 0;      \
  }
__GPU_MATCHES(uint32_t, u32)
__GPU_MATCHES(uint64_t, u64)
#undef __GPU_MATCHES
#undef __GPU_FUNCTION

// The scope is the last argument of each.
#define __scoped_atomic_load(...)                                              \
  __scoped_atomic_load(__VA_ARGS__ + __offload_keep_scope())
#define __scoped_atomic_load_n(...)                                            \
  __scoped_atomic_load_n(__VA_ARGS__ + __offload_keep_scope())
#define __scoped_atomic_store(...)                                             \
  __scoped_atomic_store(__VA_ARGS__ + __offload_keep_scope())
#define __scoped_atomic_store_n(...)                                           \
  __scoped_atomic_store_n(__VA_ARGS__ + __offload_keep_scope())
#define __scoped_atomic_exchange(...)                                          \
  __scoped_atomic_exchange(__VA_ARGS__ + __offload_keep_scope())
#define __scoped_atomic_exchange_n(...)                                        \
  __scoped_atomic_exchange_n(__VA_ARGS__ + __offload_keep_scope())
#define __scoped_atomic_compare_exchange(...)                                  \
  __scoped_atomic_compare_exchange(__VA_ARGS__ + __offload_keep_scope())
#define __scoped_atomic_compare_exchange_n(...)                                \
  __scoped_atomic_compare_exchange_n(__VA_ARGS__ + __offload_keep_scope())
#define __scoped_atomic_thread_fence(...)                                      \
  __scoped_atomic_thread_fence(__VA_ARGS__ + __offload_keep_scope())
#define __scoped_atomic_fetch_add(...)                                         \
  __scoped_atomic_fetch_add(__VA_ARGS__ + __offload_keep_scope())
#define __scoped_atomic_add_fetch(...)                                         \
  __scoped_atomic_add_fetch(__VA_ARGS__ + __offload_keep_scope())
#define __scoped_atomic_fetch_sub(...)                                         \
  __scoped_atomic_fetch_sub(__VA_ARGS__ + __offload_keep_scope())
#define __scoped_atomic_sub_fetch(...)                                         \
  __scoped_atomic_sub_fetch(__VA_ARGS__ + __offload_keep_scope())
#define __scoped_atomic_fetch_and(...)                                         \
  __scoped_atomic_fetch_and(__VA_ARGS__ + __offload_keep_scope())
#define __scoped_atomic_and_fetch(...)                                         \
  __scoped_atomic_and_fetch(__VA_ARGS__ + __offload_keep_scope())
#define __scoped_atomic_fetch_or(...)                                          \
  __scoped_atomic_fetch_or(__VA_ARGS__ + __offload_keep_scope())
#define __scoped_atomic_or_fetch(...)                                          \
  __scoped_atomic_or_fetch(__VA_ARGS__ + __offload_keep_scope())
#define __scoped_atomic_fetch_xor(...)                                         \
  __scoped_atomic_fetch_xor(__VA_ARGS__ + __offload_keep_scope())
#define __scoped_atomic_xor_fetch(...)                                         \
  __scoped_atomic_xor_fetch(__VA_ARGS__ + __offload_keep_scope())
#define __scoped_atomic_fetch_nand(...)                                        \
  __scoped_atomic_fetch_nand(__VA_ARGS__ + __offload_keep_scope())
#define __scoped_atomic_nand_fetch(...)                                        \
  __scoped_atomic_nand_fetch(__VA_ARGS__ + __offload_keep_scope())
#define __scoped_atomic_fetch_min(...)                                         \
  __scoped_atomic_fetch_min(__VA_ARGS__ + __offload_keep_scope())
#define __scoped_atomic_min_fetch(...)                                         \
  __scoped_atomic_min_fetch(__VA_ARGS__ + __offload_keep_scope())
#define __scoped_atomic_fetch_max(...)                                         \
  __scoped_atomic_fetch_max(__VA_ARGS__ + __offload_keep_scope())
#define __scoped_atomic_max_fetch(...)                                         \
  __scoped_atomic_max_fetch(__VA_ARGS__ + __offload_keep_scope())
#define __scoped_atomic_fetch_uinc(...)                                        \
  __scoped_atomic_fetch_uinc(__VA_ARGS__ + __offload_keep_scope())
#define __scoped_atomic_fetch_udec(...)                                        \
  __scoped_atomic_fetch_udec(__VA_ARGS__ + __offload_keep_scope())

#endif // __GPUINTRIN_H
