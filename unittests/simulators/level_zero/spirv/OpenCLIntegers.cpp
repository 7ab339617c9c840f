// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The functions of OpenCL.std on integers and bits.

#include "Translator.h"

#include <spirv/unified1/OpenCL.std.h>

namespace fakeze::spirv {
namespace {

namespace cl = OpenCLLIB;

template <typename T>
constexpr auto Difference =
    [](T A, T B) { return A < B ? Wide(B) - A : Wide(A) - B; };
template <typename T, int Bias>
constexpr auto Average = [](T A, T B) { return (Wide(A) + B + Bias) >> 1; };
template <typename T>
constexpr auto Clamp = [](T A, T Least, T Most) {
  return Least <= Most ? clampTo(A, Least, Most) : Junk;
};

constexpr auto RotateLeft = [](Unsigned A, Unsigned By, Width W) {
  By %= W;
  return By == 0 ? A : A << By | A >> (W - By);
};
constexpr auto Upsample = [](Unsigned High, Unsigned Low, Width W) {
  return High << W | Low;
};
constexpr auto SaturatedUnsignedMad = [](Unsigned A, Unsigned B, Unsigned C,
                                         Width W) {
  const UnsignedWide Exact = UnsignedWide(A) * B + C;
  return Exact > lowBits(W) ? lowBits(W) : Exact;
};

/// The factors must fit 24 bits.
Unsigned signedMad24(Signed A, Signed B, Signed C) {
  return A == clampSigned(A, 24) && B == clampSigned(B, 24) ? A * B + C : Junk;
}
Unsigned unsignedMad24(Unsigned A, Unsigned B, Unsigned C) {
  return (A | B) <= lowBits(24) ? A * B + C : Junk;
}

/// A scalar's condition is that it is not zero, and a component's its sign.
void selectByInteger(Translator &T, const Instruction &I) {
  translateLanewise(T, I,
                    T.resultType(I).isScalar()
                        ? handlerOf([](Unsigned A, Unsigned B, Signed C) {
                            return C ? B : A;
                          })
                        : handlerOf([](Unsigned A, Unsigned B, Signed C) {
                            return C < 0 ? B : A;
                          }));
}

// clang-format off
constexpr Rule IntegerRules[] = {
    {cl::SAbs, lanewise([](Signed A) { return A < 0 ? -Unsigned(A) : A; })},
    {cl::UAbs, lanewise(ops::Same)},
    {cl::SAbs_diff, lanewise(Difference<Signed>)},
    {cl::UAbs_diff, lanewise(Difference<Unsigned>)},
    {cl::SAdd_sat, lanewise([](Signed A, Signed B, Width W) { return clampSigned(Wide(A) + B, W); })},
    {cl::UAdd_sat, lanewise([](Unsigned A, Unsigned B, Width W) { return clampUnsigned(Wide(A) + B, W); })},
    {cl::SSub_sat, lanewise([](Signed A, Signed B, Width W) { return clampSigned(Wide(A) - B, W); })},
    {cl::USub_sat, lanewise([](Unsigned A, Unsigned B) { return A < B ? 0 : A - B; })},
    {cl::SMad_sat, lanewise([](Signed A, Signed B, Signed C, Width W) { return clampSigned(Wide(A) * B + C, W); })},
    {cl::UMad_sat, lanewise(SaturatedUnsignedMad)},
    {cl::SHadd, lanewise(Average<Signed, 0>)},
    {cl::UHadd, lanewise(Average<Unsigned, 0>)},
    {cl::SRhadd, lanewise(Average<Signed, 1>)},
    {cl::URhadd, lanewise(Average<Unsigned, 1>)},
    {cl::SClamp, lanewise(Clamp<Signed>)},
    {cl::UClamp, lanewise(Clamp<Unsigned>)},
    {cl::SMin, lanewise(ops::SMin)},
    {cl::UMin, lanewise(ops::UMin)},
    {cl::SMax, lanewise(ops::SMax)},
    {cl::UMax, lanewise(ops::UMax)},
    {cl::SMul_hi, lanewise(ops::SMultiplyHigh)},
    {cl::UMul_hi, lanewise(ops::UMultiplyHigh)},
    {cl::SMad_hi, lanewise([](Signed A, Signed B, Unsigned C, Width W) { return highSigned(A, B, W) + C; })},
    {cl::UMad_hi, lanewise([](Unsigned A, Unsigned B, Unsigned C, Width W) { return highUnsigned(A, B, W) + C; })},
    {cl::SMul24, lanewise([](Signed A, Signed B) { return signedMad24(A, B, 0); })},
    {cl::UMul24, lanewise([](Unsigned A, Unsigned B) { return unsignedMad24(A, B, 0); })},
    {cl::SMad24, lanewise([](Signed A, Signed B, Signed C) { return signedMad24(A, B, C); })},
    {cl::UMad24, lanewise([](Unsigned A, Unsigned B, Unsigned C) { return unsignedMad24(A, B, C); })},
    {cl::Clz, lanewise([](Unsigned A, Width W) { return W - std::bit_width(A); })},
    {cl::Ctz, lanewise([](Unsigned A, Width W) { return std::countr_zero(A | ~lowBits(W)); })},
    {cl::Popcount, lanewise(ops::CountBits)},
    {cl::Rotate, lanewise(RotateLeft)},
    {cl::S_Upsample, lanewise(Upsample)},
    {cl::U_Upsample, lanewise(Upsample)},
    {cl::Bitselect, lanewise([](Unsigned A, Unsigned B, Unsigned C) { return (A & ~C) | (B & C); })},
    {cl::Select, selectByInteger},
};
// clang-format on

} // namespace

std::span<const Rule> openCLIntegerRules() { return IntegerRules; }

} // namespace fakeze::spirv
