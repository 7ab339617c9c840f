// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include <math.h>

int Factor = 6;

static int offset(void) { return 1; }

int scaled(int Value) {
  return (int)lroundf(sqrtf((float)(Value * Factor))) + offset();
}
