// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// int64_t is long long: see stdint.h.

#include_next <inttypes.h>

#undef __PRI64_PREFIX
#define __PRI64_PREFIX "ll"
