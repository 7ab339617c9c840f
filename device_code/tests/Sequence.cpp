// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Kernels that show in which order they ran.

#include "Kernel.h"

KERNEL appendDigit(uint32_t *Word, uint32_t Digit) {
  *Word = *Word * 10 + Digit;
}

/// The same, for a host that polls the word.
KERNEL appendAtomically(uint32_t *Word, uint32_t Digit) {
  __atomic_store_n(Word, __atomic_load_n(Word, __ATOMIC_RELAXED) * 10 + Digit,
                   __ATOMIC_RELEASE);
}

KERNEL signalAndWait(uint32_t *Started, const uint32_t *Flag) {
  __atomic_store_n(Started, 1, __ATOMIC_RELEASE);
  while (!__atomic_load_n(Flag, __ATOMIC_ACQUIRE))
    __gpu_thread_suspend();
}

KERNEL mixWords(uint32_t *Out, const uint32_t *In, uint32_t Salt) {
  Out[globalId()] = 3 * Out[globalId()] + In[globalId()] + Salt;
}
