// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A kernel with the name of one in Basic.cpp and another effect.

#include "Kernel.h"

KERNEL storeIds(uint32_t *Out) { Out[globalId()] = globalId() + 1; }
