// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The types are clang's own, whatever the system. With the GNU C library's,
// int_fast32_t would have another size, and kernels other mangled names.

#pragma push_macro("__STDC_HOSTED__")
#undef __STDC_HOSTED__
#define __STDC_HOSTED__ 0
#include_next <stdint.h>
#pragma pop_macro("__STDC_HOSTED__")

// Clang's helpers, which are types in the GNU C library.
#undef __int_least8_t
#undef __uint_least8_t
#undef __int_least16_t
#undef __uint_least16_t
#undef __int_least32_t
#undef __uint_least32_t
#undef __int_least64_t
#undef __uint_least64_t
