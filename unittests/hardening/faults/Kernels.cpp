// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// All that the workload runs, in one image, since every run loads it.

#include "Kernel.h"

extern "C" {
EXPORTED uint32_t Variable[2];
}

// Volatile, or the compiler would run the constructor itself.
static volatile uint32_t Base;

[[gnu::constructor]] static void setBase() { Base = 10; }
[[gnu::destructor]] static void clearBase() { Base = 0; }

/// The word shows which launches ran, how often, and in which order.
KERNEL appendDigit(uint32_t *Word, uint32_t Digit) {
  *Word = *Word * Base + Digit;
}
