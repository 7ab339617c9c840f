// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Plain.h"

// The C library of the reference may have no helpers for __bf16.
#ifdef REFERENCE
static uint16_t toBrain(float Value) {
  const auto Bits = __builtin_bit_cast(uint32_t, Value);
  const uint32_t Rest = Bits & 0xffff, Kept = Bits >> 16;
  return Kept + (Rest > 0x8000 || (Rest == 0x8000 && Kept % 2 != 0));
}
static float fromBrain(uint16_t Bits) {
  return __builtin_bit_cast(float, uint32_t{Bits} << 16);
}
static uint16_t brainProduct(uint16_t A, uint16_t B) {
  return toBrain(fromBrain(A) * fromBrain(B));
}
#else
static uint16_t toBrain(float Value) {
  return __builtin_bit_cast(uint16_t, static_cast<__bf16>(Value));
}
static float fromBrain(uint16_t Bits) {
  return __builtin_bit_cast(__bf16, Bits);
}
static uint16_t brainProduct(uint16_t A, uint16_t B) {
  const __bf16 Product =
      __builtin_bit_cast(__bf16, A) * __builtin_bit_cast(__bf16, B);
  return __builtin_bit_cast(uint16_t, Product);
}
#endif

/// Any finite one, also below the normal range.
static float anyFloat(uint64_t Word) {
  return __builtin_bit_cast(
      float, uint32_t(Word) & ~(Word >> 32 & 1 ? 1U << 23 : 0x7f800000));
}

EACH_ITEM(brainFloats) {
  Out[0] = toBrain(smallReal(In[0]));
  Out[1] = toBrain(anyFloat(In[1]));
  Out[2] = real(fromBrain(In[2] & 0xbfff));
  Out[3] = brainProduct(toBrain(smallReal(In[3])), toBrain(smallReal(In[4])));
}

// Each lies just off the middle between two numbers, and in float on it.
EACH_ITEM(brainFloatsRoundOnce) {
  const uint32_t Shift = In[0] % 30, IsAbove = In[1] % 2, Sign = In[2] % 2;
#ifdef REFERENCE
  Out[0] = Out[1] = Sign << 15 | (127 + 30) << 7 | IsAbove;
  Out[1] += (Shift + 3) << 7;
  Out[2] = (127 + 126) << 7 | IsAbove;
  Out[3] = Sign << 15 | 0x3f90 | (1 + IsAbove);
#else
  const auto Bits = [](__bf16 X) { return __builtin_bit_cast(uint16_t, X); };
  const int Factor = Sign ? -1 : 1, Nudge = IsAbove ? 1 : -1;
  Out[0] = Bits(Factor * ((257 << 22) + Nudge));
  Out[1] = Bits(Factor * ((int64_t{257} << (25 + Shift)) + Nudge));
  Out[2] = Bits((static_cast<unsigned __int128>(257) << 118) + Nudge);
  const float Tiny = __builtin_bit_cast(float, (40 + Shift) << 23);
  // 97 / 64 * 3 / 4 is 145.5 / 128.
  Out[3] = Bits(__builtin_elementwise_fma(
      __bf16(Factor * 0x61p-6F), __bf16(0.75), __bf16(Factor * Nudge * Tiny)));
#endif
}

#ifdef REFERENCE
using Brain = uint16_t;
#else
using Brain = __bf16;
#endif

struct Brains {
  Brain One;
  Vector<Brain, 3> More;
};

[[gnu::noinline]] static Brains choose(bool First, Brain A,
                                       Vector<Brain, 3> B) {
  return {First ? A : B.y, First ? B : A};
}

EACH_ITEM(brainFloatsKeepTheirBits) {
  const auto Given = __builtin_bit_cast(Vector<Brain, 4>, In[0] | 0x7f80);
  const Brains Chosen = choose(In[1] % 2, Given.x, Given.yzw);
  Out[0] = __builtin_bit_cast(uint64_t,
                              Vector<Brain, 4>{Chosen.One, Chosen.More.x,
                                               Chosen.More.y, Chosen.More.z});
}

EACH_ITEM(atomicBrainFloats) {
#ifdef REFERENCE
  Out[0] = toBrain(In[0] % 16 + In[1] % 16);
#else
  for (int Index = 0; Index < 2; ++Index)
    __atomic_fetch_add(reinterpret_cast<__bf16 *>(Out), __bf16(In[Index] % 16),
                       __ATOMIC_RELAXED);
#endif
}

EACH_ITEM(halves) {
  const _Float16 A = smallReal(In[0]), B = smallReal(In[1] | 1);
  const _Float16 Sum = A + B, Product = A * B, Quotient = A / B;
  Out[0] = real(Sum);
  Out[1] = real(Product);
  Out[2] = real(Quotient);
  Out[3] = real(static_cast<_Float16>(anyFloat(In[2])));
  // Through float, it would be rounded twice.
  Out[4] = real(static_cast<_Float16>(1 + 0x1p-11 + In[3] % 2 * 0x1p-40));
  Out[5] = static_cast<int>(Product) + (A < B);
  Out[6] = real(static_cast<_Float16>(anySize<int32_t>(In[4])));
}

EACH_ITEM(exactOperations) {
  const float A = anyFloat(In[0]), B = anyFloat(In[1] | 1);
  const double C = smallReal(In[2]) * 1e300, D = smallReal(In[3] | 1);
  Out[0] = real(A + B);
  Out[1] = real(A * B);
  Out[2] = real(A / B);
  Out[3] = real(C / D);
  Out[4] = real(__builtin_sqrtf(__builtin_fabsf(A)));
  Out[5] = real(__builtin_sqrt(__builtin_fabs(C)));
  Out[6] = real(__builtin_fmaf(A, smallReal(In[4]), B));
  Out[7] = __builtin_fpclassify(0, 1, 2, 3, 4, A * B);
  Out[8] = real(static_cast<float>(In[5]));
  Out[9] = real(static_cast<float>(int64_t(In[6])));
  Out[10] = static_cast<uint64_t>(__builtin_fabs(D) * 0x1p61);
  Out[11] = real(__builtin_copysignf(A, B));
}

template <typename T>
static void mapComplex(uint64_t *Out, const uint64_t *In) {
  const auto Z = __builtin_complex(T(smallReal(In[0])), T(smallReal(In[1])));
  const auto A = __builtin_complex(T(smallReal(In[2])), T(1.5));
  const auto Mapped = Z * A / (A + T(2));
  Out[0] = real(__real__ Mapped);
  Out[1] = real(__imag__ Mapped);
  // The plain formulas give no number for these.
  const T Huge = sizeof(T) == 4 ? 1e30 : 1e300;
  Out[2] = real(__real__(Z * Huge / (A * Huge)));
  const auto Infinite = __builtin_complex(Huge * Huge, Huge * Huge);
  Out[3] = real(__real__(Infinite * __builtin_complex(T(0), T(In[3] | 1))));
}

EACH_ITEM_WITHIN(1e-5, complexFloats) { mapComplex<float>(Out, In); }
EACH_ITEM_WITHIN(1e-13, complexDoubles) { mapComplex<double>(Out, In); }
