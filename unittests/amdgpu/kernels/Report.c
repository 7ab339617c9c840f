// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Tells the shape of its launch, and which build of it ran.

#include <gpuintrin.h>

// It needs a relocation.
static const uint32_t Mark = MARK;
[[gnu::visibility("protected")]] const uint32_t *MarkAddress = &Mark;

__gpu_kernel void report(uint32_t *Out) {
  for (int Axis = 0; Axis < 3; ++Axis) {
    Out[Axis] = __gpu_num_blocks(Axis);
    Out[3 + Axis] = __gpu_num_threads(Axis);
  }
  Out[6] = *MarkAddress;
}
