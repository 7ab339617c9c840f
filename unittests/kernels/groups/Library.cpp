// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A source that takes the place of the C and C++ libraries, or their names.

#include "Kernel.h"

KERNEL memset(uint32_t *Out) {
  uint32_t Counts[256] = {};
  for (uint32_t Step = 0; Step < 100; ++Step)
    ++Counts[(localId() + Step * Step) % 256];
  Out[globalId()] = Counts[(localId() + 2) % 256] + 1;
}

KERNEL ldexp(uint32_t *Out) {
  Out[globalId()] = __builtin_ldexp(3.0, localId());
}

alignas(16) static char Heap[16 * 256];
static uint32_t Used;

void *operator new(__SIZE_TYPE__) {
  return Heap + __atomic_fetch_add(&Used, 16, __ATOMIC_RELAXED) % sizeof(Heap);
}
void operator delete(void *Block) noexcept {
  ++**static_cast<uint32_t **>(Block);
}

KERNEL deleteInEachForm(uint32_t *Out) {
  uint32_t **volatile One = new uint32_t *(Out + globalId());
  uint32_t **volatile Two = new uint32_t *[2]{Out + globalId()};
  delete One;
  delete[] Two;
}
