// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A register holds a scalar's bits, extended with zeros to 64.

#ifndef OFFLOAD_UNITTESTS_SIMULATORS_LEVEL_ZERO_SPIRV_NUMBERS_H
#define OFFLOAD_UNITTESTS_SIMULATORS_LEVEL_ZERO_SPIRV_NUMBERS_H

#include <bit>
#include <cmath>
#include <cstdint>
#include <spirv/unified1/spirv.hpp>

namespace fakeze::spirv {

using Unsigned = uint64_t;
using Signed = int64_t;
/// Holds any half or float. Their sums, products, quotients and square roots
/// still round correctly when they are rounded to this first.
using Real = double;
using Wide = __int128;
using UnsignedWide = unsigned __int128;

/// What is undefined. Any part of it is odd, is no address, and as a
/// floating-point number is too large to vanish in a sum.
constexpr uint8_t JunkByte = 0xDB;
constexpr Unsigned Junk = 0x0101010101010101ULL * JunkByte;
constexpr Real JunkReal = -56288;

constexpr Unsigned lowBits(unsigned Bits) {
  return Bits >= 64 ? ~Unsigned(0) : (Unsigned(1) << Bits) - 1;
}
constexpr Unsigned signBit(unsigned Bits) { return Unsigned(1) << (Bits - 1); }
constexpr Signed signExtend(Unsigned Raw, unsigned Bits) {
  return Signed((Raw ^ signBit(Bits)) - signBit(Bits));
}
constexpr unsigned bytesFor(unsigned Bits) { return (Bits + 7) / 8; }
constexpr uint64_t alignUp(uint64_t Offset, uint64_t Alignment) {
  return (Offset + Alignment - 1) / Alignment * Alignment;
}

constexpr Wide clampTo(Wide Exact, Wide Least, Wide Most) {
  return Exact < Least ? Least : Exact > Most ? Most : Exact;
}
constexpr Signed clampSigned(Wide Exact, unsigned Bits) {
  return Signed(clampTo(Exact, -Wide(signBit(Bits)), signBit(Bits) - 1));
}
constexpr Unsigned clampUnsigned(Wide Exact, unsigned Bits) {
  return Unsigned(clampTo(Exact, 0, lowBits(Bits)));
}

/// The high half of a product.
constexpr Unsigned highUnsigned(Unsigned A, Unsigned B, unsigned Bits) {
  return Unsigned(UnsignedWide(A) * B >> Bits);
}
constexpr Unsigned highSigned(Signed A, Signed B, unsigned Bits) {
  return Unsigned(Wide(A) * B >> Bits);
}

/// A NaN loses, and of equals the first wins.
inline Real lesser(Real A, Real B) { return B < A || std::isnan(A) ? B : A; }
inline Real greater(Real A, Real B) { return A < B || std::isnan(A) ? B : A; }

constexpr unsigned fractionBits(unsigned Bits) {
  return Bits == 16 ? 10 : Bits == 32 ? 23 : 52;
}
constexpr Unsigned infinityOf(unsigned Bits) {
  return lowBits(Bits - 1) & ~lowBits(fractionBits(Bits));
}
constexpr Unsigned quietNanOf(unsigned Bits) {
  return infinityOf(Bits) | signBit(fractionBits(Bits));
}

/// The floating-point number of \p Bits bits for Magnitude * 2^Exponent.
Unsigned roundExact(bool IsNegative, Unsigned Magnitude, int Exponent,
                    unsigned Bits, spv::FPRoundingMode Mode);
Unsigned roundReal(Real Exact, unsigned Bits, spv::FPRoundingMode Mode);
Real fromHalf(Unsigned Raw);

inline Real decodeReal(Unsigned Raw, unsigned Bits) {
  if (Bits == 32)
    return std::bit_cast<float>(uint32_t(Raw));
  return Bits == 64 ? std::bit_cast<double>(Raw) : fromHalf(Raw);
}

inline Unsigned encodeReal(Real Exact, unsigned Bits) {
  if (Bits == 32)
    return std::bit_cast<uint32_t>(float(Exact));
  return Bits == 64 ? std::bit_cast<Unsigned>(Exact)
                    : roundReal(Exact, Bits, spv::FPRoundingModeRTE);
}

} // namespace fakeze::spirv

#endif // OFFLOAD_UNITTESTS_SIMULATORS_LEVEL_ZERO_SPIRV_NUMBERS_H
