// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What needs a stack, which SPIR-V lacks.

#include "Plain.h"

static uint64_t paths(uint32_t Depth, uint64_t Seed) {
  if (Depth == 0)
    return Seed;
  return paths(Depth - 1, Seed * 3) ^ paths(Depth / 2, Seed + 1) << 1;
}

EACH_ITEM(recursion) { Out[0] = paths(In[0] % 5, In[1]); }

static bool descend(uint64_t *Out, uint64_t Word, int Depth) {
  if (Word % 8 == 0) {
#ifdef REFERENCE
    return false;
#else
    __gpu_exit();
#endif
  }
  if (Depth > 0 && !descend(Out, Word / 8, Depth - 1))
    return false;
  Out[Depth] = Word;
  return true;
}

EACH_ITEM(exitInRecursion) { descend(Out, In[0], In[1] % 5); }

/// It has a frame, which would lie on a variable that is freed too soon.
[[gnu::noinline]] static uint32_t scribble(uint32_t Value) {
  volatile uint32_t Frame[8];
  for (volatile uint32_t &Word : Frame)
    Word = Value;
  return Frame[Value % 8];
}

/// Its caller frees the block after each call.
[[gnu::always_inline]] static uint32_t pickFromBlock(const uint64_t *In,
                                                     uint64_t Word) {
  const uint32_t Count = Word % 12 + 1;
  auto *Words = static_cast<uint32_t *>(__builtin_alloca(4 * Count));
  for (uint32_t Index = 0; Index < Count; ++Index)
    Words[Index] = In[Index];
  if (Word >> 8 & 1)
    return 0;
  const uint32_t Other = scribble(Count);
  return Other + Words[(Word >> 16) % Count];
}

EACH_ITEM(allocationsInALoop) {
  for (uint32_t Round = 0; Round < 64; ++Round)
    Out[Round % ItemWords] +=
        pickFromBlock(In, In[Round % ItemWords] >> Round / 4);
}

EACH_ITEM(allocationsSuitEveryType) {
  for (int Index = 0; Index < 4; ++Index) {
    void *volatile Block = __builtin_alloca(In[Index] % 40 + 1);
    Out[Index] = reinterpret_cast<uintptr_t>(Block) % alignof(__int128);
  }
}

struct Digits {
  uint8_t Values[8];
};

[[gnu::noinline]] static uint64_t pickDigits(Digits From, uint64_t Word,
                                             uint32_t Depth) {
  const uint32_t Count = Word % 6 + 1;
  auto *Picked = static_cast<volatile uint8_t *>(__builtin_alloca(Count));
  for (uint32_t Index = 0; Index < Count; ++Index)
    Picked[Index] = From.Values[(Word >> 4 * Index) % 8]++;
  const uint64_t Deeper = Depth > 0 ? pickDigits(From, Word / 7, Depth - 1) : 0;
  return Deeper << 16 | Picked[Word / 8 % Count] << 8 | From.Values[Word % 8];
}

EACH_ITEM(allocationBesideAStructParameter) {
  const auto From = __builtin_bit_cast(Digits, In[0]);
  Out[0] = pickDigits(From, In[1], In[2] % 3);
  Out[1] = From.Values[In[3] % 8];
}

EACH_ITEM(allocations) {
  uint8_t *Blocks[3];
  for (int Index = 0; Index < 3; ++Index) {
    const uint32_t Size = In[Index] % 200 + 1;
    Blocks[Index] =
        static_cast<uint8_t *>(__builtin_alloca_with_align(Size, 256));
    __builtin_memset(Blocks[Index], scribble(In[Index + 3]), Size);
  }
  for (int Index = 0; Index < 3; ++Index)
    Out[Index] = Blocks[Index][In[Index] % 200];
}
