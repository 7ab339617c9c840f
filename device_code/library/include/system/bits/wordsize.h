// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The GNU C library takes a machine that it does not know for one of 32 bits.

#define __WORDSIZE 64
#define __WORDSIZE_TIME64_COMPAT32 0
#define __SYSCALL_WORDSIZE 64
