// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// NVIDIA's driver has vprintf, malloc and free, and its own way to assert.

#include <stddef.h>

void __assertfail(const char *Condition, const char *File, unsigned Line,
                  const char *Function, size_t CharacterSize);

[[gnu::cold, gnu::noreturn]] void __assert_fail(const char *Condition,
                                                const char *File, unsigned Line,
                                                const char *Function) {
  __assertfail(Condition, File, Line, Function, 1);
  __builtin_trap();
}
