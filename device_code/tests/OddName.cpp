// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A name that JSON must escape. Only the host's images can hold it.

#include "Kernel.h"

KERNEL odd() asm("odd \"name\"\\\t\u00e9");
KERNEL odd() {}
