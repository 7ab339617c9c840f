// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What LLVM 22's code generators and ptxas get wrong without the compiler's
// workarounds.

#include "Plain.h"

EACH_ITEM(largeUnsignedDividend) {
  Out[0] = static_cast<int8_t>(In[0]) / (static_cast<uint8_t>(In[1]) | 1U);
  Out[1] = static_cast<int16_t>(In[2]) % (static_cast<uint8_t>(In[3]) | 1U);
  Out[2] = static_cast<int8_t>(In[4]) / (static_cast<uint8_t>(In[5]) | 1ULL);
}

EACH_ITEM(dividendsOf24Bits) {
  for (uint32_t Index = 0; Index < ItemWords; ++Index) {
    const uint32_t Word = In[Index], Small = (In[Index] >> 32 & 15) | 1;
    Out[Index] = (Word & 0xffffff) % Small + 16 * ((Word & 0x7fffff) % Small) +
                 256 * ((static_cast<int32_t>(Word) >> 8) % int32_t(Small)) +
                 4096 * ((In[Index] >> 40) % Small);
  }
}

EACH_ITEM(quotientAndRemainderOfNarrowTypes) {
  using Seven = unsigned _BitInt(7);
  const Seven A = In[0], B = In[1] | 1;
  Out[0] = A / B + A % B;
  using Pair = Vector<uint16_t, 2>;
  const auto C = __builtin_bit_cast(Pair, uint32_t(In[2]));
  const auto D = __builtin_bit_cast(Pair, uint32_t(In[3]) | 0x10001);
  Out[1] = __builtin_bit_cast(uint32_t, C / D + C % D);
}

EACH_ITEM(shiftedSignedHalfWord) {
  Out[0] = uint32_t{static_cast<uint16_t>(static_cast<int16_t>(In[0]) >> 8)}
           << (In[1] & 8);
}

EACH_ITEM(elementThatOnlySomePathsChange) {
  Vector<uint16_t, 4> Parts = {uint16_t(In[0]), uint16_t(In[1]), 0, 0};
  uint64_t Hash;
  if (In[2] & 1)
    goto Done;
  Parts = {6, 0, uint16_t(In[3]), 64};
  Hash = Parts[2];
  switch (In[4] % 8) {
  case 5:
    if (In[5] & 1 && In[6] & 1)
      goto Done;
    break;
  case 1:
    Hash = Hash * 31 + In[7];
  }
  Out[1] = Hash;
Done:
  Out[0] = Parts[1];
}

EACH_ITEM(tablesWithPaddingOrHalves) {
  static const Vector<uint32_t, 3> Triples[] = {{1, 2, 3}, {4, 5, 6}};
  static const struct {
    Vector<uint8_t, 5> Five;
    const char *Name;
    Vector<double, 7> Seven;
  } Mixed[] = {{{1, 2, 3, 4, 5}, "ab", 6},
               {7, "cd", {8, 9, 10, 11, 12, 13, 14}}};
  static const volatile _Float16 Half = 41;
  Out[0] = Triples[In[0] % 2][In[1] % 3];
  Out[1] = Mixed[In[2] % 2].Five[In[3] % 5];
  Out[2] = Mixed[In[4] % 2].Name[In[5] % 2];
  Out[3] = Mixed[In[6] % 2].Seven[In[7] % 7];
  Out[4] = Half;
}

EACH_ITEM(pointerAlignedInALoop) {
  alignas(16) uint8_t Bytes[64];
  __builtin_memcpy(Bytes, In, sizeof(Bytes));
  const uint8_t *Next = Bytes;
#pragma nounroll
  for (uint32_t Step = 0; Step <= In[8] % 4; ++Step) {
    Next = __builtin_align_up(Next, 8);
    Out[Step] = Next[0] + Next[2];
    Next += 3;
  }
}

EACH_ITEM(vectorsOfWideIntegers) {
  using Pair = Vector<__int128, 2>;
  const Pair A = {__int128(int64_t(In[0])) << 30, In[1]};
  const Pair Quotients = A / Pair{In[2] >> 20 | 1, In[3] >> 40 | 1};
  const auto Reals = __builtin_convertvector(A, Vector<double, 2>);
  Out[0] = Quotients.x + Quotients.y;
  Out[1] = real(Reals.x);
  Out[2] = __builtin_convertvector(Reals, Pair).x >> 40;
}

EACH_ITEM(orWithAWordOfOnes) {
  const __int128 Ones = __int128{-7} ^ (uint32_t(In[0]) < 1U << 31);
  *reinterpret_cast<__int128 *>(Out) = Ones | In[1] * 0x7fffffff;
}

EACH_ITEM(lowPartsOfFloats) {
  struct [[gnu::packed]] Record {
    uint8_t Tag;
    float Single;
    _Float16 Half;
    double Double;
  };
  const float Real = smallReal(In[0]) + 9;
  *reinterpret_cast<Record *>(Out + In[1] % 2) = {1, Real, _Float16(Real),
                                                  Real / 3.0};
  *reinterpret_cast<uint16_t *>(Out + 4) =
      __builtin_bit_cast(uint32_t, Real * 0.7F);
  *reinterpret_cast<uint32_t *>(Out + 5) = real(Real * 0.7);
}

using Wide = _BitInt(100);

[[gnu::noinline]] static Wide scaled(Wide Value, uint32_t Factor) {
  return Value * Factor;
}
[[gnu::noinline]] static Wide lessened(Wide Value, uint32_t Amount) {
  return Value - Amount;
}

EACH_ITEM(callsWithIntegersOf100Bits) {
  const Wide Result =
      (In[0] % 2 ? scaled : lessened)(scaled(int64_t(In[1]), In[2] % 999), 77);
  Out[0] = Result;
  Out[1] = Result >> 64;
}

static const Vector<uint32_t, 7> Sevens[] = {1, {2, 3, 4, 5, 6, 7, 8}};

EACH_ITEM(lastThreeWordsOfAConstant) {
  auto Copy = Sevens[1];
  Out[0] = Copy[In[0] % 7];
}

#ifdef REFERENCE
#define __gpu_constant
#endif

EACH_ITEM(ringInConstantMemory) {
  struct Link {
    const __gpu_constant Link *Next;
    int Value;
  };
  static const __gpu_constant Link Ring[] = {{Ring + 1, 3}, {Ring, 5}};
  const __gpu_constant Link *At = Ring;
  for (uint64_t Step = In[0] % 5; Step > 0; --Step)
    At = At->Next;
  Out[0] = At->Value;
}
