// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Times whichever runtime it is run on. With "start" it is a small program.

#include <omp.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { Samples = 9 };

static int compare(const void *Left, const void *Right) {
  const double Difference = *(const double *)Left - *(const double *)Right;
  return (Difference > 0) - (Difference < 0);
}

/// The median seconds of one call, after a call to warm up.
static double timeOf(void (*Work)(void), int Repeats) {
  double Times[Samples];
  Work();
  for (int Sample = 0; Sample < Samples; ++Sample) {
    const double Start = omp_get_wtime();
    for (int I = 0; I < Repeats; ++I)
      Work();
    Times[Sample] = (omp_get_wtime() - Start) / Repeats;
  }
  qsort(Times, Samples, sizeof(double), compare);
  return Times[Samples / 2];
}

static const long Count = (256L << 20) / sizeof(double);
static double *Arrays[3];

static void emptyRegion(void) {
#pragma omp target
  {
  }
}

static void roundTrip(void) {
  double *A = Arrays[0];
#pragma omp target map(A[ : Count])
  A[Count - 1] += 1;
}

static void triad(void) {
  double *A = Arrays[0], *B = Arrays[1], *C = Arrays[2];
#pragma omp target teams distribute parallel for
  for (long I = 0; I < Count; ++I)
    A[I] = B[I] + 3 * C[I];
}

int main(int NumArguments, char **Arguments) {
  int OnHost = 1;
#pragma omp target map(from : OnHost)
  OnHost = omp_is_initial_device();
  if (OnHost) {
    puts("there is no device");
    return 1;
  }
  if (NumArguments > 1 && !strcmp(Arguments[1], "start"))
    return 0;

  for (int Which = 0; Which < 3; ++Which) {
    Arrays[Which] = malloc(Count * sizeof(double));
    for (long I = 0; I < Count; ++I)
      Arrays[Which][I] = Which;
  }
  double *A = Arrays[0], *B = Arrays[1], *C = Arrays[2];
  printf("empty region, us: %.3f\n", 1e6 * timeOf(emptyRegion, 2000));
  printf("256 MiB to and from, ms: %.2f\n", 1e3 * timeOf(roundTrip, 1));
  int IsRight = A[Count - 1] == Samples + 1;
#pragma omp target data map(from : A[ : Count])                                \
    map(to : B[ : Count], C[ : Count])
  printf("triad, GB/s: %.1f\n",
         3e-9 * Count * sizeof(double) / timeOf(triad, 10));
  for (long I = 0; I < Count; ++I)
    IsRight &= A[I] == 7;
  if (!IsRight)
    puts("the results are wrong");
  return !IsRight;
}
