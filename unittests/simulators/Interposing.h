// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// For libraries that are preloaded in front of the C library.

#ifndef OFFLOAD_UNITTESTS_SIMULATORS_INTERPOSING_H
#define OFFLOAD_UNITTESTS_SIMULATORS_INTERPOSING_H

#include <cstdarg>
#include <dlfcn.h>
#include <fcntl.h>

#define NEXT(Function)                                                         \
  reinterpret_cast<decltype(&(Function))>(dlsym(RTLD_NEXT, #Function))

/// The third argument of open, which only some calls have.
inline mode_t modeToOpen(int Flags, va_list Rest) {
  const bool HasMode =
      (Flags & O_CREAT) != 0 || (Flags & O_TMPFILE) == O_TMPFILE;
  return HasMode ? va_arg(Rest, mode_t) : 0;
}

#endif // OFFLOAD_UNITTESTS_SIMULATORS_INTERPOSING_H
