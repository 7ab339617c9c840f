// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Calls something that no device under test has.

#include <gpuintrin.h>

#if defined(UNDEFINED)
int absent(int) __asm__("nowhere");
#elif defined(UNKNOWN)
int absent(int) __asm__("llvm.of.the.future");
#elif defined(__NVPTX__)
void absent(void) __asm__("llvm.nvvm.tcgen05.wait.ld");
#else
void absent(void) __asm__("llvm.amdgcn.s.wait.event.export.ready");
#endif

__gpu_kernel void faulty(int *Out) {
#ifdef UNSUPPORTED
  absent();
#else
  *Out = absent(*Out);
#endif
}
