// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Tells which build of it ran.

#include <gpuintrin.h>

__gpu_kernel void mark(uint32_t *Out) { *Out = MARK; }
