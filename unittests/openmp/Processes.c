// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Cases that end the process, or that depend on its environment.

#include "Cases.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

LONE_CASE(ReportWhereRegionsRun) {
  int OnHost = 0, Value = 0, Device = -1;
#pragma omp target data map(Value)
  for (int I = 0; I < omp_get_num_devices(); ++I)
    if (omp_target_is_present(&Value, I))
      Device = I;
#pragma omp target map(from : OnHost)
  OnHost = omp_is_initial_device();
  printf("devices %d, data on %d, on the host %d\n", omp_get_num_devices(),
         Device, OnHost);
}

LONE_CASE(UseAMissingDevice) {
  int OnHost = 0;
#pragma omp target map(from : OnHost) device(omp_get_num_devices() + 5)
  OnHost = omp_is_initial_device();
  EXPECT(OnHost);
}

LONE_CASE(ExtendAMapping) {
  int Values[16] = {0};
#pragma omp target data map(Values[0 : 8])
#pragma omp target map(Values[4 : 8]) // Mistake: ExtendAMapping
  Values[4] = 1;
}

LONE_CASE(MapWhatIsNotPresent) {
  int Values[16] = {0};
#pragma omp target map(present, to : Values) // Mistake: MapWhatIsNotPresent
  Values[4] = 1;
}

LONE_CASE(UpdateTooMuch) {
  int Values[16] = {0};
#pragma omp target enter data map(to : Values[0 : 8])
#pragma omp target update to(present : Values) // Mistake: UpdateTooMuch
}

#ifdef FOR_GPU
LONE_CASE(TrapInARegion) {
  int Traps = 1;
#pragma omp target
  if (Traps)
    __builtin_trap();
}
#else
LONE_CASE(ExitInARegion) {
#pragma omp target
  exit(7);
}
#endif

int __tgt_target_kernel(void *, int64_t, int32_t, int32_t, void *, void *);

LONE_CASE(PassNewerArguments) {
  _Alignas(8) uint32_t Arguments[32] = {9};
  __tgt_target_kernel(NULL, -1, -1, 0, NULL, Arguments);
}

void __tgt_register_lib(void *);

LONE_CASE(RegisterNewerEntries) {
  uint64_t Entry[7] = {0, 5};
  void *Descriptor[4] = {NULL, NULL, Entry, Entry + 7};
  __tgt_register_lib(Descriptor);
}
