// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What LLVM 22's code generators get wrong without the compiler's workarounds.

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
