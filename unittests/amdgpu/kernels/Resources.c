// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Kernels with known needs.

#include <gpuintrin.h>

__gpu_kernel void useLittle(void) {}

__gpu_kernel void useManyRegisters(void) { __asm__ volatile("" ::: "v150"); }

/// Gives 1 + 2 + 4 if the three are apart and aligned. For groups of two.
__gpu_kernel void useLocalPointers(uint32_t *Out, __gpu_local uint8_t *Bytes,
                                   __gpu_local uint64_t *Wide) {
  [[clang::loader_uninitialized]] static __gpu_local uint32_t Static;
  if (__gpu_thread_id_x() == 1) {
    Static = 1;
    Bytes[4] = 2;
    *Wide = (uintptr_t)Wide % 8 == 0 ? 4 : 0;
  }
  __gpu_sync_threads();
  *Out = Static + Bytes[4] + *Wide;
}

typedef float Tile __attribute__((vector_size(16)));

__gpu_kernel void multiplyMatrices(Tile *Out) {
  *Out = __builtin_amdgcn_mfma_f32_4x4x1f32(1, 2, *Out, 0, 0, 0);
}

typedef struct {
  uint8_t Bytes[4100];
} Large;

__gpu_kernel void takeLarge(Large Block, uint8_t *Out) {
  *Out = Block.Bytes[4099];
}

__gpu_kernel void waitWithMuchScratch(uint32_t *Flag, uint32_t *Started) {
  volatile uint8_t Bytes[80 << 10];
  Bytes[__atomic_fetch_add(Started, 1, __ATOMIC_SEQ_CST)] = 1;
  while (__atomic_load_n(Flag, __ATOMIC_SEQ_CST) == 0)
    __builtin_amdgcn_s_sleep(1);
}
