// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// OpenMP, the library's own API and its drop-in for LLVM 22 in one process.

#include "Cases.h"

#include <OffloadAPI.h>

#include <dlfcn.h>
#include <stdlib.h>

static bool takeFirst(ol_device_handle_t Device, void *Chosen) {
  *(ol_device_handle_t *)Chosen = Device;
  return false;
}

CASE(EachAPIUsesTheOthersMemory) {
  void *DropIn = dlopen(getenv("TEST_API_DROP_IN"), RTLD_NOW);
  EXPECT(DropIn);
  ol_result_t (*Init22)(void) = dlsym(DropIn, "olInit");
  ol_result_t (*ShutDown22)(void) = dlsym(DropIn, "olShutDown");
  ol_result_t (*Alloc22)(ol_device_handle_t, ol_alloc_type_t, size_t, void **) =
      dlsym(DropIn, "olMemAlloc");
  ol_result_t (*Free22)(void *) = dlsym(DropIn, "olMemFree");

  ol_device_handle_t Device = NULL;
  int *Block = NULL, Mapped = 1, Seed = 20, Result = 0;
  EXPECT(!olInit(NULL) && !Init22() && !olIterateDevices(takeFirst, &Device));
  EXPECT(!Alloc22(Device, OL_ALLOC_TYPE_DEVICE, sizeof(int), (void **)&Block));
  EXPECT(!olMemcpy(NULL, Block, Device, &Seed, NULL, sizeof(int)));
#pragma omp target data map(Mapped)
  {
#pragma omp target map(Mapped) is_device_ptr(Block)
    Mapped += *Block;
    EXPECT(!olMemcpy(NULL, &Result, NULL, omp_get_mapped_ptr(&Mapped, 0),
                     Device, sizeof(int)));
    // OpenMP has a reference of its own.
    EXPECT(!Free22(Block) && !ShutDown22() && !olShutDown());
#pragma omp target map(Mapped)
    Mapped *= 2;
  }
  EXPECT(Result == 21 && Mapped == 42);
}
