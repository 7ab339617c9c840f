// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Plain.h"

template <typename T, int Count>
static uint64_t mixVectors(const uint64_t *In) {
  Vector<T, Count> A = 0, B = 0;
  for (int Index = 0; Index < Count; ++Index) {
    A[Index] = In[Index % ItemWords] % 100;
    B[Index] = (In[Index % ItemWords] >> 32) % 10 + 1;
  }
  A = A > B * T(9) ? A + B : A * B;
  A[In[0] % Count] = B[In[1] % Count];
  A += A.s0;
  uint64_t Hash = __builtin_reduce_max(A) + A[In[2] % Count];
  for (int Index = 0; Index < Count; ++Index)
    Hash = Hash * 31 + static_cast<uint64_t>(A[Index]);
  return Hash;
}

EACH_ITEM(vectorsOfAnyLength) {
  Out[0] = mixVectors<uint32_t, 1>(In);
  Out[1] = mixVectors<uint8_t, 3>(In);
  Out[2] = mixVectors<uint32_t, 5>(In);
  Out[3] = mixVectors<float, 6>(In);
  Out[4] = mixVectors<double, 7>(In);
  Out[5] = mixVectors<uint16_t, 9>(In);
  Out[6] = mixVectors<uint64_t, 12>(In);
  Out[7] = mixVectors<uint8_t, 33>(In);
}

EACH_ITEM(vectorsInMemory) {
  using Five = Vector<uint16_t, 5>;
  Five Read;
  __builtin_memcpy(&Read, In + In[15] % 4, sizeof(Read));
  const Five Turned = Read.s43210 >> 3;
  __builtin_memcpy(Out, &Turned, 5 * sizeof(uint16_t));
  const auto Flags =
      __builtin_convertvector(Read > Turned * 4, Vector<bool, 5>);
  Out[2] = Flags[In[14] % 5] + 2 * __builtin_reduce_or(Flags);
}

EACH_ITEM(assignedTruths) {
  // The reference is clang's too, so it does without.
#ifdef REFERENCE
  Out[0] = (In[0] & 0x7ff & ~(1 << In[1] % 11)) | In[2] % 2 << In[1] % 11;
#else
  auto Truths = __builtin_bit_cast(Vector<bool, 16>, uint16_t(In[0] & 0x7ff));
  Truths[In[1] % 11] = In[2] % 2;
  Out[0] = __builtin_bit_cast(uint16_t, Truths);
#endif
}

namespace {
struct Sample {
  char Tag;
  double Weight;
  uint16_t Counts[5];
  union {
    float Real;
    uint32_t Bits;
  };
};

struct Shape {
  virtual uint64_t area() const = 0;
  uint32_t Side = 0;
};
struct Square : Shape {
  uint64_t area() const override { return uint64_t{Side} * Side; }
};
struct Strip : Shape {
  uint64_t area() const override { return Side + 7; }
};
} // namespace

[[gnu::noinline]] static Sample weigh(Sample Given, uint64_t Word) {
  Given.Counts[Word % 5] += Given.Tag;
  Given.Real = Given.Weight;
  return Given;
}

EACH_ITEM(structsByValue) {
  const Sample First = {
      static_cast<char>(In[0] % 100), smallReal(In[1]), {1, 2, 3, 4, 5}, {}};
  const Sample Second = weigh(weigh(First, In[2]), In[3]);
  Out[0] = Second.Bits;
  for (int Index = 0; Index < 5; ++Index)
    Out[1 + Index] = Second.Counts[Index] * 1000 + First.Counts[Index];
}

EACH_ITEM(virtualFunctions) {
  Square Tile;
  Strip Band;
  Shape &Chosen = In[0] % 2 ? static_cast<Shape &>(Tile) : Band;
  Chosen.Side = In[1];
  Out[0] = Chosen.area();
}

EACH_ITEM(tablesOfPointers) {
  static const char *const Words[] = {"one", "three", "eleven"};
  struct Link {
    const Link *Next;
    int Value;
  };
  static const Link Ring[] = {{Ring + 2, 3}, {Ring, 5}, {Ring + 1, 7}};
  const char *Word = Words[In[0] % 3];
  Out[0] = __builtin_strlen(Word);
  Out[1] = __builtin_memcmp(Word, Words[In[1] % 3], 3) < 0;
  const Link *At = Ring;
  for (uint64_t Step = In[2] % 5; Step > 0; --Step)
    At = At->Next;
  Out[2] = At->Value;
}

EACH_ITEM(bytesMovedInPrivateMemory) {
  uint8_t Bytes[64];
  __builtin_memcpy(Bytes, In, sizeof(Bytes));
  __builtin_memmove(Bytes + In[8] % 32, Bytes + In[9] % 32, In[10] % 32);
  __builtin_memset(Bytes + In[11] % 32, In[12], In[13] % 9);
  __builtin_memcpy(Out, Bytes, sizeof(Bytes));
}

EACH_ITEM(atomicsOnMemoryThatMayBePrivate) {
  uint64_t Own[2] = {};
  uint64_t *Cells = In[0] % 2 ? Own : Out + 8;
  auto *Words = reinterpret_cast<uint32_t *>(Cells);
  auto *Bytes = reinterpret_cast<uint8_t *>(Cells);
  uint64_t Wanted = In[1] % 2;
  Out[0] = __atomic_compare_exchange_n(Cells + 1, &Wanted, In[2], false,
                                       __ATOMIC_RELAXED, __ATOMIC_RELAXED);
  Out[1] = __atomic_exchange_n(Words, In[3], __ATOMIC_RELAXED);
  Out[2] = __atomic_fetch_nand(Words, In[4], __ATOMIC_RELAXED);
  Out[3] = __atomic_fetch_add(Bytes + In[5] % 16, 3, __ATOMIC_RELAXED);
  Out[4] = __atomic_load_n(Bytes + In[6] % 16, __ATOMIC_RELAXED);
  Out[5] = Cells[0] + Cells[1] + Wanted;
}
