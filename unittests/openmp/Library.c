// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A library with device code, for dlopen.

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int LibraryTotal = 40;
#pragma omp declare target to(LibraryTotal)

int addOnDevice(int *Mapped) {
  int Total = 0;
#pragma omp target map(from : Total)
  Total = LibraryTotal += *Mapped;
  return Total;
}

static pthread_t Rival;
/// The file that tells whether it is blocked.
static atomic_int RivalState = -1;
static atomic_bool RivalIsDone;

static void *beRival(void *Unused) {
  RivalState = open("/proc/thread-self/stat", O_RDONLY);
  if (RivalState < 0)
    abort();
#pragma omp target
#pragma omp atomic
  LibraryTotal += 1;
  RivalIsDone = 1;
  return Unused;
}

static int rivalIsBlocked(void) {
  char Text[128] = {0};
  return RivalState >= 0 && pread(RivalState, Text, sizeof(Text) - 1, 0) > 0 &&
         strstr(Text, ") S ");
}

/// This runs under the dynamic loader's lock, which the rival may need for the
/// image or for its kernel. It gets as far as it can before the last region.
__attribute__((constructor)) static void startWithRival(void) {
  const char *Order = getenv("LIBRARY_RIVAL");
  if (!Order)
    return;
  if (!strcmp(Order, "second")) {
#pragma omp target
    LibraryTotal += 100;
  }
  if (pthread_create(&Rival, NULL, beRival, NULL) != 0)
    abort();
  while (!RivalIsDone && !rivalIsBlocked())
    sched_yield();
#pragma omp target
#pragma omp atomic
  LibraryTotal += 10;
}

void awaitRival(void) {
  pthread_join(Rival, NULL);
  close(RivalState);
}
