// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A constructor that traps.

#include "Kernel.h"

[[gnu::constructor]] static void trapOnLoading() { __builtin_trap(); }

KERNEL neverRuns() {}
