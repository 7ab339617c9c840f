// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Built by clang alone.

#include <gpuintrin.h>

[[clang::loader_uninitialized]] static __gpu_local uint32_t Tile[64];

// An optimiser finds that it touches no memory, which holds only on a GPU.
[[gnu::noinline]] static uint32_t own(void) { return __gpu_thread_id_x(); }

__gpu_kernel void reverse(uint32_t *Out, uint32_t First) {
  Tile[own()] = First + own();
  __gpu_sync_threads();
  Out[own()] = Tile[63 - own()];
}
