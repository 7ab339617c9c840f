// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Conversions between numbers, and casts of bits.

#include "Translator.h"

namespace fakeze::spirv {
namespace {

using namespace spv;

// The variant of these steps is the rounding mode, and the literal says whether
// they saturate.

Real roundToInteger(Real X, const Step &S) {
  // clang-format off
  switch (S.Variant) {
  case FPRoundingModeRTE: return std::nearbyint(X);
  case FPRoundingModeRTP: return std::ceil(X);
  case FPRoundingModeRTN: return std::floor(X);
  default: return std::trunc(X);
  }
  // clang-format on
}

template <bool IsSigned>
constexpr auto RealToInteger = [](Real X, const Step &S) -> Unsigned {
  const unsigned Bits = S.Out.Bits;
  const Real Whole = roundToInteger(X, S);
  const Real Half = Real(signBit(Bits));
  if (IsSigned ? Whole >= -Half && Whole < Half
               : Whole >= 0 && Whole < 2 * Half)
    return IsSigned ? Unsigned(Signed(Whole)) : Unsigned(Whole);
  if (S.Literal == 0)
    return Junk;
  if (std::isnan(X))
    return 0;
  const Unsigned Most = lowBits(IsSigned ? Bits - 1 : Bits);
  return X < 0 ? ~Most : Most;
};

constexpr auto UnsignedToReal = [](Unsigned A, const Step &S) {
  return roundExact(false, A, 0, S.Out.Bits, FPRoundingMode(S.Variant));
};
constexpr auto SignedToReal = [](Signed A, const Step &S) {
  return roundExact(A < 0, A < 0 ? -Unsigned(A) : A, 0, S.Out.Bits,
                    FPRoundingMode(S.Variant));
};
constexpr auto RealToReal = [](Real X, const Step &S) {
  return S.Variant == FPRoundingModeRTE
             ? encodeReal(X, S.Out.Bits)
             : roundReal(X, S.Out.Bits, FPRoundingMode(S.Variant));
};

template <typename From>
constexpr auto SaturateSigned =
    [](From A, const Step &S) { return clampSigned(A, S.Out.Bits); };
template <typename From>
constexpr auto SaturateUnsigned =
    [](From A, const Step &S) { return clampUnsigned(A, S.Out.Bits); };

void convertWith(Translator &T, const Instruction &I, Handler Run,
                 FPRoundingMode Usual = FPRoundingModeRTE) {
  const Decorations &Own = T.Source.decorations(I.Result);
  T.define(I.Result,
           T.mapComponents(I, T.resultType(I).NumScalars, T.resultBits(I),
                           {.Run = Run,
                            .Literal = Own.Saturates,
                            .Variant = Own.Rounding.value_or(Usual)}));
}

template <FPRoundingMode Usual = FPRoundingModeRTE, typename Fn>
constexpr Rule::Action conversion(Fn) {
  return [](Translator &T, const Instruction &I) {
    convertWith(T, I, Lanewise<Fn>::run, Usual);
  };
}

void resizeUnsigned(Translator &T, const Instruction &I) {
  Value Same = T.valueOf(I[0]);
  if (T.resultBits(I) < Same.at(0).Bits)
    return convertWith(T, I,
                       T.Source.decorations(I.Result).Saturates
                           ? handlerOf(SaturateUnsigned<Unsigned>)
                           : handlerOf(ops::Same));
  for (Scalar &Each : Same)
    Each.Bits = T.resultBits(I);
  T.define(I.Result, Same);
}

void resizeSigned(Translator &T, const Instruction &I) {
  convertWith(T, I,
              T.Source.decorations(I.Result).Saturates
                  ? handlerOf(SaturateSigned<Signed>)
                  : handlerOf([](Signed A) { return A; }));
}

/// The first components are the low bits.
void castBits(Translator &T, const Instruction &I) {
  constexpr auto Cut = [](Unsigned A, const Step &S) { return A >> S.Literal; };
  constexpr auto Join = [](Unsigned Low, Unsigned High, const Step &S) {
    return Low | High << S.Literal;
  };
  const Value &From = T.valueOf(I[0]);
  const unsigned FromBits = From.at(0).Bits, ToBits = T.resultBits(I);
  if (FromBits == ToBits)
    return T.define(I.Result, From);
  Value Made;
  for (size_t Index = 0; Index < From.size(); ++Index) {
    const Scalar Each = From[Index];
    if (FromBits > ToBits) {
      for (unsigned Shift = 0; Shift < FromBits; Shift += ToBits)
        Made.push_back(T.emit(
            ToBits, {.Run = handlerOf(Cut), .In = {Each}, .Literal = Shift}));
    } else if (const uint64_t Shift = Index * FromBits % ToBits; Shift == 0) {
      Made.push_back(Each);
    } else {
      Made.back() = T.emit(ToBits, {.Run = handlerOf(Join),
                                    .In = {Made.back(), Each},
                                    .Literal = Shift});
    }
  }
  T.define(I.Result, Made);
}

constexpr Rule ConversionRules[] = {
    {OpBitcast, castBits},
    {OpUConvert, resizeUnsigned},
    {OpSConvert, resizeSigned},
    {OpConvertPtrToU, resizeUnsigned},
    {OpConvertUToPtr, resizeUnsigned},
    {OpSatConvertSToU, conversion(SaturateUnsigned<Signed>)},
    {OpSatConvertUToS, conversion(SaturateSigned<Unsigned>)},
    {OpConvertFToU, conversion<FPRoundingModeRTZ>(RealToInteger<false>)},
    {OpConvertFToS, conversion<FPRoundingModeRTZ>(RealToInteger<true>)},
    {OpConvertUToF, conversion(UnsignedToReal)},
    {OpConvertSToF, conversion(SignedToReal)},
    {OpFConvert, conversion(RealToReal)},
};

} // namespace

std::span<const Rule> conversionRules() { return ConversionRules; }

} // namespace fakeze::spirv
