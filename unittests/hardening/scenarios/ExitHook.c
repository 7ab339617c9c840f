// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "ExitHook.h"

static void (*Hook)(void);

void callFromDestructorFunction(void (*Function)(void)) { Hook = Function; }

__attribute__((destructor)) static void callHook(void) {
  if (Hook)
    Hook();
}
