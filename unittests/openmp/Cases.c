// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Runs the cases and groups that the arguments name.

#include "Cases.h"

#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { MaxCases = 256, MaxReports = 5, WatchdogSeconds = 90 };

static struct {
  const char *Group;
  const char *Name;
  void (*Run)(void);
} Cases[MaxCases];
static int NumCases;
static atomic_int NumMismatches;
static char Folder[4096];

void addCase(const char *Group, const char *Name, void (*Run)(void)) {
  Cases[NumCases].Group = Group;
  Cases[NumCases].Name = Name;
  Cases[NumCases++].Run = Run;
}

void reportMismatch(const char *File, int Line, const char *Text, long Actual,
                    long Expected) {
  if (++NumMismatches <= MaxReports)
    printf("%s:%d: %s is %ld, not %ld\n", File, Line, Text, Actual, Expected);
}

const char *programFolder(void) { return Folder; }

static int isNamed(int Index, const char *Name) {
  return !strcmp(Name, Cases[Index].Name) || !strcmp(Name, Cases[Index].Group);
}

int main(int Count, char **Arguments) {
  setvbuf(stdout, NULL, _IOLBF, 0);
  if (readlink("/proc/self/exe", Folder, sizeof(Folder) - 1) <= 0)
    return 2;
  strrchr(Folder, '/')[1] = 0;
  if (Count == 1)
    for (int I = 0; I < NumCases; ++I)
      printf("%s %s\n", Cases[I].Group, Cases[I].Name);

  int Status = 0;
  for (int Next = 1; Next < Count; ++Next) {
    int NumRun = 0;
    for (int I = 0; I < NumCases; ++I) {
      if (!isNamed(I, Arguments[Next]))
        continue;
      ++NumRun;
      NumMismatches = 0;
      alarm(WatchdogSeconds);
      Cases[I].Run();
      printf("%s %s\n", NumMismatches ? "FAILED" : "ok", Cases[I].Name);
      Status |= NumMismatches != 0;
    }
    if (NumRun == 0) {
      printf("there is no case or group '%s'\n", Arguments[Next]);
      return 2;
    }
  }
  return Status;
}
