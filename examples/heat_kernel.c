// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include <gpuintrin.h>

// One time step for the rows from Top up to Bottom. The plate's edge is fixed.
__gpu_kernel void diffuse(const float *Old, float *New, uint32_t Size,
                          uint32_t Top, uint32_t Bottom) {
  uint32_t X = __gpu_block_id(0) * __gpu_num_threads(0) + __gpu_thread_id(0);
  uint32_t Y = __gpu_block_id(1) * __gpu_num_threads(1) + __gpu_thread_id(1);
  if (X == 0 || X >= Size - 1 || Top + Y >= Bottom)
    return;
  uint64_t At = (uint64_t)(Top + Y) * Size + X;
  New[At] = 0.5F * Old[At] + 0.125F * (Old[At - 1] + Old[At + 1] +
                                       Old[At - Size] + Old[At + Size]);
}
