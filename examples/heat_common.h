// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What heat.c and heat_mpi.c share.

#ifndef OFFLOAD_EXAMPLES_HEAT_COMMON_H
#define OFFLOAD_EXAMPLES_HEAT_COMMON_H

#include <offload/OffloadAPI.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static void fail(const char *What, const char *Why) {
  fprintf(stderr, "heat: %s: %s\n", What, Why);
  exit(1);
}

static void check(ol_result_t Result) {
  if (Result != OL_SUCCESS)
    fail("liboffload", Result->Details);
}

// Reads heat_kernel.bin, which lies beside this program.
static void *readImage(size_t *Size) {
  static const char Name[] = "heat_kernel.bin";
  char Path[4096] = "";
  if (readlink("/proc/self/exe", Path, sizeof(Path) - sizeof(Name)) <= 0)
    fail(Name, "cannot find the program's folder");
  memcpy(strrchr(Path, '/') + 1, Name, sizeof(Name));

  FILE *File = fopen(Path, "rb");
  if (!File || fseek(File, 0, SEEK_END) != 0)
    fail(Path, "cannot open it");
  *Size = ftell(File);
  void *Image = malloc(*Size);
  if (!Image || fseek(File, 0, SEEK_SET) != 0 ||
      fread(Image, 1, *Size, File) != *Size)
    fail(Path, "cannot read it");
  fclose(File);
  return Image;
}

static uint32_t readNumber(const char *Text, long Least, long Most) {
  char *End = NULL;
  long Number = strtol(Text, &End, 10);
  if (*End != '\0' || Number < Least || Number > Most)
    fail("usage", "heat [SIZE from 8 to 32768 [STEPS from 1 to 100000]]");
  return Number;
}

static double milliseconds(void) {
  struct timespec Now;
  clock_gettime(CLOCK_MONOTONIC, &Now);
  return Now.tv_sec * 1e3 + Now.tv_nsec / 1e6;
}

// The plate starts as a product of sines, which keeps its shape and fades by a
// known factor each step.
static double angleFor(uint32_t Size) {
  uint32_t HalfWaves = 1 + Size / 32;
  return HalfWaves * acos(-1) / (Size - 1);
}

static void initialRows(float *Cells, uint32_t Size, size_t Top, size_t Count) {
  double Angle = angleFor(Size);
  for (size_t Y = 0; Y < Count; ++Y)
    for (size_t X = 0; X < Size; ++X)
      Cells[Y * Size + X] = sin(Angle * X) * sin(Angle * (Top + Y));
}

static bool isCorrect(const float *Final, const float *Initial, size_t Cells,
                      uint32_t Size, uint32_t Steps) {
  double Factor = pow(0.5 + 0.5 * cos(angleFor(Size)), Steps);
  for (size_t I = 0; I < Cells; ++I)
    if (!(fabs(Final[I] - Factor * Initial[I]) < 1e-4))
      return false;
  return true;
}

#endif // OFFLOAD_EXAMPLES_HEAT_COMMON_H
