// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// <complex> leads here, where the GNU C library has an attribute of 32-bit x86.

#include_next <bits/pthreadtypes-arch.h>

#undef __cleanup_fct_attribute
#define __cleanup_fct_attribute
