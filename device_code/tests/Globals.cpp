// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Global variables, and kernels that use them.

#include "Kernel.h"

extern "C" {
EXPORTED uint32_t Table[64];
EXPORTED uint32_t Initialized[4] = {1, 2, 3, 4};
}

KERNEL writeTable() { Table[localId()] = 2 * localId(); }

KERNEL readTable(uint32_t *Out) { Out[globalId()] = Table[localId()]; }

KERNEL readInitialized(uint32_t *Out) {
  Out[localId()] = Initialized[localId() % 4];
}
