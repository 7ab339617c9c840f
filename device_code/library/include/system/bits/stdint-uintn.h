// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The GNU C library's other headers take uint64_t from here.

#include <stdint.h>
