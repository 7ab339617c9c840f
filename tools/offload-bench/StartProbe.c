// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The least that a program does with a liboffload of any generation: start the
// host backend, list its devices, and stop. Prints its peak resident KiB.

#include <OffloadAPI.h>

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool count(ol_device_handle_t Device, void *Total) {
  *(int *)Total += Device != NULL;
  return true;
}

static long peakResidentKiB(void) {
  static const char Key[] = "VmHWM:";
  long Peak = -1;
  char Line[256];
  FILE *Status = fopen("/proc/self/status", "r");
  if (!Status)
    return Peak;
  while (fgets(Line, sizeof(Line), Status))
    if (strncmp(Line, Key, strlen(Key)) == 0)
      Peak = strtol(Line + strlen(Key), NULL, 10);
  fclose(Status);
  return Peak;
}

int main(int NumArguments, char **Arguments) {
  void *Library = NumArguments == 2 ? dlopen(Arguments[1], RTLD_LAZY) : NULL;
  if (!Library)
    return EXIT_FAILURE;
  __typeof__(olInit) *Init = dlsym(Library, "olInit");
  __typeof__(olIterateDevices) *Iterate = dlsym(Library, "olIterateDevices");
  __typeof__(olShutDown) *ShutDown = dlsym(Library, "olShutDown");

  // LLVM 22's olInit takes no argument, and ignores this one.
  ol_platform_backend_t Host = OL_PLATFORM_BACKEND_HOST;
  ol_init_args_t Options = {sizeof(Options), 1, &Host};
  int NumDevices = 0;
  if (Init(&Options) || Iterate(count, &NumDevices) || NumDevices == 0)
    return EXIT_FAILURE;
  printf("%ld\n", peakResidentKiB());
  return ShutDown() ? EXIT_FAILURE : EXIT_SUCCESS;
}
