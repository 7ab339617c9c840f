// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Plain.h"

using Wide = unsigned __int128;

static Wide wide(const uint64_t *In) { return Wide{In[0]} << 64 | In[1]; }
static void putWide(uint64_t *&Out, Wide Value) {
  *Out++ = Value;
  *Out++ = Value >> 64;
}

EACH_ITEM(reversedBits) {
  Out[0] = In[__builtin_bitreverse32(In[0]) >> 28];
  Out[1] = __builtin_bitreverse8(In[1]);
  Out[2] = __builtin_bitreverse16(In[2]);
  Out[3] = __builtin_bitreverse64(In[3]);
  Out[4] = __builtin_bswap16(In[4]);
  Out[5] = __builtin_bswap32(In[5]);
  Out[6] = __builtin_bswap64(In[6]);
  Out[7] = __builtin_rotateleft8(In[7], In[8]);
  Out[8] = __builtin_rotateright32(In[8], In[9]);
  Out[9] = __builtin_rotateleft64(In[9], In[10]);
}

EACH_ITEM(countedBits) {
  Out[0] = __builtin_clzg(anySize<uint8_t>(In[0]), 8);
  Out[1] = __builtin_clzg(anySize<uint32_t>(In[1]), 32);
  Out[2] = __builtin_clzg(wide(In) >> In[2] % 128, 128);
  Out[3] = __builtin_ctzg(static_cast<uint16_t>(In[3] << In[4] % 20), 16);
  Out[4] = __builtin_ctzg(wide(In) << In[5] % 128, 128);
  Out[5] = __builtin_popcountg(wide(In + 2));
  Out[6] = __builtin_parityll(In[6]);
  Out[7] = __builtin_clrsb(anySize<int32_t>(In[7]));
  Out[8] = __builtin_ffsll(In[8] << In[9] % 64);
}

EACH_ITEM(partsOfAWord) {
  Out[0] = In[1] % 100 + static_cast<uint8_t>(In[0]);
  Out[1] = In[1] + static_cast<int8_t>(In[2] >> 8);
  Out[2] = In[1] * static_cast<uint16_t>(In[3]);
  Out[3] = reinterpret_cast<const int16_t *>(In)[In[4] % 8];
  reinterpret_cast<uint8_t *>(Out + 4)[In[5] % 8] = In[6];
  __builtin_memcpy(reinterpret_cast<char *>(Out + 5) + In[7] % 8,
                   reinterpret_cast<const char *>(In) + 3, 7);
}

template <typename T> static uint64_t checked(T A, T B) {
  T Sum, Difference, Product;
  const int Overflows = __builtin_add_overflow(A, B, &Sum) +
                        2 * __builtin_sub_overflow(A, B, &Difference) +
                        4 * __builtin_mul_overflow(A, B, &Product);
  return uint64_t(Sum) * 24 + uint64_t(Difference) * 40 +
         uint64_t(Product) * 56 + Overflows;
}

template <typename... Ts>
static void checkEach(uint64_t *Out, const uint64_t *In) {
  ((*Out++ = checked<Ts>(In[0], In[1]),
    *Out++ = checked(anySize<Ts>(In[2]), anySize<Ts>(In[3]))),
   ...);
}

EACH_ITEM(checkedArithmetic) {
  checkEach<int8_t, uint8_t, int16_t, uint16_t, int32_t, uint32_t, int64_t,
            uint64_t>(Out, In);
}

EACH_ITEM(saturatedArithmetic) {
  Out[0] = __builtin_elementwise_add_sat(int32_t(In[0]), int32_t(In[1]));
  Out[1] = __builtin_elementwise_sub_sat(int64_t(In[0]), int64_t(In[1]));
  Out[2] = __builtin_elementwise_add_sat(In[2], In[3]);
  Out[3] = __builtin_elementwise_sub_sat(uint32_t(In[2]), uint32_t(In[3]));
  using Bytes = Vector<int8_t, 8>;
  Out[4] = __builtin_bit_cast(uint64_t, __builtin_elementwise_add_sat(
                                            __builtin_bit_cast(Bytes, In[4]),
                                            __builtin_bit_cast(Bytes, In[5])));
  unsigned long long Carry = In[8] % 2;
  Out[5] = __builtin_addcll(In[6], In[7], Carry, &Carry);
  Out[6] = Carry;
}

EACH_ITEM(productsOf128Bits) {
  const Wide Product = Wide{In[0]} * In[1];
  putWide(Out, Product);
  putWide(Out, __int128{int64_t(In[0])} * int64_t(In[1]));
  putWide(Out, wide(In) * wide(In + 2) - wide(In + 4));
  putWide(Out, static_cast<__int128>(wide(In)) >> In[6] % 128);
  putWide(Out, wide(In) << In[7] % 128);
  Wide Result;
  *Out++ = __builtin_mul_overflow(wide(In) >> In[8] % 128, wide(In + 2) >> 64,
                                  &Result);
  *Out++ = wide(In) < wide(In + 2);
}

EACH_ITEM(quotientsOf128Bits) {
  const Wide Divisor = wide(In + 2) >> In[4] % 128 | 1;
  putWide(Out, wide(In) / Divisor);
  putWide(Out, wide(In) % Divisor);
  putWide(Out, static_cast<__int128>(wide(In)) / (int64_t(In[5]) | 1));
  putWide(Out, wide(In) % 1000000007);
}

EACH_ITEM(conversionsOf128Bits) {
  const Wide Number = wide(In) >> In[2] % 128;
  *Out++ = real(static_cast<double>(Number));
  *Out++ = real(static_cast<float>(Number >> 1));
  *Out++ = real(static_cast<double>(-static_cast<__int128>(Number >> 1)));
  putWide(Out, static_cast<Wide>(static_cast<double>(In[3]) * 0x1p40));
  putWide(Out, static_cast<__int128>(smallReal(In[4]) * 0x1p90F));
}

template <int Bits> static uint64_t mixAtWidth(const uint64_t *In) {
  using Unsigned = unsigned _BitInt(Bits);
  using Signed = _BitInt(Bits);
  const auto A = static_cast<Unsigned>(wide(In));
  const auto B = static_cast<Unsigned>(wide(In + 2));
  const Unsigned Mixed = A * B + (A >> In[4] % Bits) - A % (B | Unsigned(1)) +
                         Unsigned(Signed(B) >> In[5] % Bits);
  return static_cast<uint64_t>(Signed(Mixed)) * 2 + (Signed(A) < Signed(B));
}

EACH_ITEM(oddWidths) {
  Out[0] = mixAtWidth<3>(In);
  Out[1] = mixAtWidth<7>(In);
  Out[2] = mixAtWidth<17>(In);
  Out[3] = mixAtWidth<24>(In);
  Out[4] = mixAtWidth<33>(In);
  Out[5] = mixAtWidth<63>(In);
  Out[6] = mixAtWidth<100>(In);
}

EACH_ITEM(packedBitFields) {
  struct [[gnu::packed]] Pixel {
    uint32_t Red : 7, Green : 9, Blue : 8;
  };
  struct [[gnu::packed]] Span {
    int64_t Offset : 37, Length : 19;
    uint64_t Owner : 48;
  };
  Pixel Seen = reinterpret_cast<const Pixel *>(In)[In[15] % 8];
  Seen.Green += Seen.Blue * Seen.Red;
  reinterpret_cast<Pixel *>(Out)[1] = Seen;
  Span Moved = reinterpret_cast<const Span *>(In)[In[14] % 4];
  Moved.Owner ^= Moved.Offset / (Moved.Length | 1);
  Moved.Length >>= 3;
  reinterpret_cast<Span *>(Out + 1)[1] = Moved;
}
