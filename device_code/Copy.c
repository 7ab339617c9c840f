// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Copies bytes at any alignment, for GPUs whose loads need none.

#include <gpuintrin.h>

typedef uint32_t Word __attribute__((vector_size(16)));
typedef Word UnalignedWord __attribute__((aligned(1)));

// The grid has Stride threads, and no fewer than a word has bytes.
__gpu_kernel void copy(uint8_t *To, const uint8_t *From, uint64_t Size,
                       uint64_t Stride) {
  uint64_t Id = (uint64_t)__gpu_block_id_x() * __gpu_num_threads_x() +
                __gpu_thread_id_x();
  uint64_t Head = -(uintptr_t)To % sizeof(Word);
  if (Head > Size)
    Head = Size;
  uint64_t NumWords = (Size - Head) / sizeof(Word);
  uint64_t Tail = Head + NumWords * sizeof(Word);
  if (Id < Head)
    To[Id] = From[Id];
  if (Tail + Id < Size)
    To[Tail + Id] = From[Tail + Id];
  for (uint64_t Index = Id; Index < NumWords; Index += Stride)
    ((Word *)(To + Head))[Index] =
        ((const UnalignedWord *)(From + Head))[Index];
}
