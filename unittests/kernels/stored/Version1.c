// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The source of Version1.bin, which must never be rebuilt. It comes from commit
// 46e12d7, with --target=host,compute_70,gfx90a,spirv64.

#include <gpuintrin.h>

struct Line {
  uint8_t Slope;
  uint32_t Offset;
};

[[gnu::visibility("protected")]] uint32_t Base;

[[gnu::constructor]] static void start(void) { Base = 1000; }

__gpu_kernel void reverseLine(uint32_t *Out, struct Line Given) {
  [[clang::loader_uninitialized]] static __gpu_local uint32_t Values[64];
  const uint32_t Item = __gpu_thread_id(0);
  Values[Item] = Base + Given.Slope * Item + Given.Offset;
  __gpu_sync_threads();
  Out[__gpu_block_id(0) * 64 + Item] = Values[63 - Item];
}
