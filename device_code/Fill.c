// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Fills with a pattern of any length, at any alignment, in 16-byte stores.

#include <gpuintrin.h>

typedef uint32_t Word __attribute__((vector_size(16)));

enum { MaxPattern = 256 };

typedef struct {
  uint8_t Bytes[MaxPattern];
} InlinePattern;

// Stride is a number of words that holds whole patterns, or covers the range.
// So each thread stores one value, which it works out once.
static inline __attribute__((always_inline)) void
fillRange(uint8_t *To, uint64_t Size, const uint8_t *Pattern, uint64_t Period,
          uint64_t Stride) {
  uint64_t Id = (uint64_t)__gpu_block_id_x() * __gpu_num_threads_x() +
                __gpu_thread_id_x();
  uint64_t Head = -(uintptr_t)To % sizeof(Word);
  if (Head > Size)
    Head = Size;
  uint64_t NumWords = (Size - Head) / sizeof(Word);
  uint64_t Tail = Head + NumWords * sizeof(Word);
  if (Id < Head)
    To[Id] = Pattern[Id % Period];
  if (Tail + Id < Size)
    To[Tail + Id] = Pattern[(Tail + Id) % Period];
  if (Id >= Stride)
    return;

  Word Value = {0};
  uint64_t Phase = (Head + Id * sizeof(Word)) % Period;
#pragma unroll
  for (unsigned Byte = 0; Byte < sizeof(Word); ++Byte) {
    Value[Byte / 4] |= (uint32_t)Pattern[Phase] << Byte % 4 * 8;
    Phase = Phase + 1 == Period ? 0 : Phase + 1;
  }
  Word *Words = (Word *)(To + Head);
  for (uint64_t Index = Id; Index < NumWords; Index += Stride)
    Words[Index] = Value;
}

// A group has MaxPattern threads.
__gpu_kernel void fill(uint8_t *To, uint64_t Size, uint64_t Period,
                       uint64_t Stride, InlinePattern Pattern) {
  // Parameters are slow to read at a different index in each lane.
  [[clang::loader_uninitialized]] static __gpu_local uint8_t Shared[MaxPattern];
  if (__gpu_thread_id_x() < Period)
    Shared[__gpu_thread_id_x()] = Pattern.Bytes[__gpu_thread_id_x()];
  __gpu_sync_threads();
  fillRange(To, Size, (const uint8_t *)Shared, Period, Stride);
}

// The pattern lies just before the range.
__gpu_kernel void repeat(uint8_t *To, uint64_t Size, uint64_t Period,
                         uint64_t Stride) {
  fillRange(To, Size, To - Period, Period, Stride);
}
