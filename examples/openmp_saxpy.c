// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// An ordinary OpenMP program. docs/openmp.md shows how to run it on liboffload.

#include <omp.h>
#include <stdio.h>

enum { Count = 1 << 16 };
static float X[Count], Y[Count];

int main(void) {
  for (int I = 0; I < Count; ++I) {
    X[I] = (float)(I % 8);
    Y[I] = 1;
  }

  double Sum = 0;
#pragma omp target data map(to : X) map(tofrom : Y)
  {
#pragma omp target teams distribute parallel for
    for (int I = 0; I < Count; ++I)
      Y[I] += 2 * X[I];
#pragma omp target teams distribute parallel for reduction(+ : Sum)
    for (int I = 0; I < Count; ++I)
      Sum += Y[I];
  }

  printf("The sum is %.0f, on device %d of %d.\n", Sum,
         omp_get_default_device(), omp_get_num_devices());
  return Sum == 8.0 * Count && Y[7] == 15 ? 0 : 1;
}
