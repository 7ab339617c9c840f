// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Kernel.h"

extern __gpu_local uint32_t Dynamic[];

static void putInSecondHalf(uint32_t At, uint32_t Value) {
  (Dynamic + 64)[At] = Value;
}
static void putTriple(uint32_t At, uint32_t Value) {
  putInSecondHalf(At, 3 * Value);
}

KERNEL reachThroughTwoFunctions(uint32_t *Out) {
  Dynamic[localId()] = globalId();
  putTriple(localId(), globalId());
  __gpu_sync_threads();
  Out[globalId()] = Dynamic[63 - localId()] + Dynamic[64 + localId()];
}

static uintptr_t roundUp(uintptr_t Address, uintptr_t To) {
  return (Address + To - 1) & ~(To - 1);
}

KERNEL alignAsAnInteger(uint32_t *Out) {
  auto *Low = (uint32_t *)(((uintptr_t)Dynamic + 3) & ~uintptr_t{3});
  auto *High = (uint32_t *)roundUp((uintptr_t)(Dynamic + 63) + 1, 4);
  Low[localId()] = 1;
  High[localId()] = globalId();
  __gpu_sync_threads();
  Out[globalId()] = Dynamic[localId() ^ 1] + Dynamic[64 + (localId() ^ 1)];
}
