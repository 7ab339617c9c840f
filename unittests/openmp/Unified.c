// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A program that requires unified shared memory.

#include "Cases.h"

#pragma omp requires unified_shared_memory

int Shared = 1;
#pragma omp declare target to(Shared)

CASE(TheDeviceUsesTheHostsMemory) {
  int Values[2] = {0, 0}, *Unmapped = Values + 1, OnHost = 1;
  Shared = 2;
#pragma omp target map(to : Values[ : 1], OnHost)
  {
    Values[0] = *Unmapped = Shared++;
    OnHost = omp_is_initial_device();
  }
  EXPECT(Values[0] == 2 && Values[1] == 2 && Shared == 3 && !OnHost);
}

CASE(CloseStillMakesACopy) {
  int Value = 1;
#pragma omp target map(close, to : Value)
  Value = 2;
  EXPECT_EQ(Value, 1);
}
