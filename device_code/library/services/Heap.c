// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// malloc and free. A block's size is a power of two, and a freed block serves
// only that size again. Nobody waits for another, so lanes in step cannot hang.

#include "image/KernelServicesABI.h"

#include <gpuintrin.h>
#include <stddef.h>

OffloadHeap __offload_service_heap;

/// Comes before each block.
typedef struct {
  alignas(16) uint32_t Logarithm;
  uint32_t NextFree;
} Header;

static Header *headerAt(uint32_t Offset) {
  return (Header *)__offload_service_heap.State + Offset;
}

static uint64_t loadTop(uint64_t *List) {
  return __scoped_atomic_load_n(List, __ATOMIC_ACQUIRE, __MEMORY_SCOPE_DEVICE);
}

/// The count tells a list that has changed and changed back.
static bool replaceTop(uint64_t *List, uint64_t *Seen, uint32_t Offset) {
  return __scoped_atomic_compare_exchange_n(
      List, Seen, ((*Seen >> 32) + 1) << 32 | Offset, false, __ATOMIC_ACQ_REL,
      __ATOMIC_ACQUIRE, __MEMORY_SCOPE_DEVICE);
}

void *malloc(size_t Size) {
  OffloadHeapState *State = __offload_service_heap.State;
  if (Size >= __offload_service_heap.Size)
    return nullptr;
  const uint32_t Logarithm = 64 - __builtin_clzll((Size - (Size != 0)) | 15);
  uint64_t *List = &State->Free[Logarithm];
  for (uint64_t Top = loadTop(List); (uint32_t)Top != 0;) {
    Header *Taken = headerAt((uint32_t)Top);
    if (replaceTop(List, &Top,
                   __scoped_atomic_load_n(&Taken->NextFree, __ATOMIC_RELAXED,
                                          __MEMORY_SCOPE_DEVICE)))
      return Taken + 1;
  }

  const uint64_t Needed = sizeof(Header) + ((uint64_t)1 << Logarithm),
                 Room = __offload_service_heap.Size - sizeof(*State);
  // The look spares others the loss of what little is left.
  if (loadTop(&State->Used) + Needed > Room)
    return nullptr;
  const uint64_t Start = __scoped_atomic_fetch_add(
      &State->Used, Needed, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
  if (Start + Needed > Room)
    return nullptr;
  Header *Added = (Header *)((char *)(State + 1) + Start);
  Added->Logarithm = Logarithm;
  return Added + 1;
}

void free(void *Block) {
  if (!Block)
    return;
  Header *Freed = (Header *)Block - 1;
  uint64_t *List = &__offload_service_heap.State->Free[Freed->Logarithm];
  uint64_t Top = loadTop(List);
  do
    __scoped_atomic_store_n(&Freed->NextFree, (uint32_t)Top, __ATOMIC_RELAXED,
                            __MEMORY_SCOPE_DEVICE);
  while (!replaceTop(List, &Top, (uint32_t)(Freed - headerAt(0))));
}
