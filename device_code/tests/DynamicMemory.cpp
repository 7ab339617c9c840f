// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Kernels that use dynamic group-local memory.

#include "Kernel.h"

extern "C" __gpu_local uint8_t Dynamic[] __attribute__((aligned(16)));

static __gpu_local uint32_t *dynamicWords() {
  return reinterpret_cast<__gpu_local uint32_t *>(Dynamic);
}

KERNEL reverseInDynamicMemory(uint32_t *Out) {
  dynamicWords()[localId()] = globalId();
  __gpu_sync_threads();
  Out[globalId()] = dynamicWords()[groupSize() - 1 - localId()];
}

KERNEL sumInDynamicMemory(uint32_t *Out) {
  dynamicWords()[localId()] = 2;
  __gpu_sync_threads();
  if (localId() != 0)
    return;
  uint32_t Sum = 0;
  for (uint32_t I = 0; I < groupSize(); ++I)
    Sum += dynamicWords()[I];
  Out[__gpu_block_id_x()] = Sum;
}

/// Gives 1 + 2 + 4 if the first and last of \p Size dynamic bytes and the
/// static ones are all apart. For groups of two.
KERNEL touchBothKinds(uint32_t *Out, uint32_t Size) {
  GROUP_LOCAL uint8_t Static[MixedStaticBytes];
  if (localId() == 1) {
    Dynamic[0] = 1;
    Dynamic[Size - 1] = 2;
    for (uint32_t I = 0; I < MixedStaticBytes; I += 31)
      Static[I] = 4;
  }
  __gpu_sync_threads();
  if (localId() == 0)
    *Out = Dynamic[0] + Dynamic[Size - 1] + Static[Size % 34 * 31];
}
