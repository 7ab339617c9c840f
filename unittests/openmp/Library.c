// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A library with device code, for dlopen.

int LibraryTotal = 40;
#pragma omp declare target to(LibraryTotal)

int addOnDevice(int *Mapped) {
  int Total = 0;
#pragma omp target map(from : Total)
  Total = LibraryTotal += *Mapped;
  return Total;
}
