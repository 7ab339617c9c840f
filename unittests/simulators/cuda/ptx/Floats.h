// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The four floating-point formats. A double holds each of their values, and
// has so many more digits than the narrow ones that rounding a sum, product,
// quotient or root twice does no harm.

#ifndef OFFLOAD_UNITTESTS_SIMULATORS_CUDA_PTX_FLOATS_H
#define OFFLOAD_UNITTESTS_SIMULATORS_CUDA_PTX_FLOATS_H

#include "ptx/Instruction.h"

#include <cmath>

namespace fakecuda::ptx {

double valueOfHalf(uint16_t Bits);
/// For both formats of 16 bits.
uint16_t roundToShort(ScalarType Type, double Value, int Rounding);

/// The bits of infinity.
inline uint64_t exponentMask(ScalarType Type) {
  if (Type.Bits == 16)
    return Type.Kind == ScalarType::Float ? 0x7C00 : 0x7F80;
  return Type.Bits == 32 ? 0x7F80'0000 : 0x7FF0'0000'0000'0000;
}

inline uint64_t flushSubnormal(ScalarType Type, uint64_t Bits) {
  return Bits & exponentMask(Type) ? Bits : Bits & Type.signBit();
}

inline double valueOf(ScalarType Type, uint64_t Bits) {
  if (Type.Bits == 64)
    return std::bit_cast<double>(Bits);
  if (Type.Bits == 16 && Type.Kind == ScalarType::Float)
    return valueOfHalf(Bits);
  return std::bit_cast<float>(static_cast<uint32_t>(Bits << (32 - Type.Bits)));
}

/// \p Rounding must be the host's too. Only a double keeps the payload of a
/// NaN.
inline uint64_t roundTo(ScalarType Type, double Value, int Rounding) {
  if (Type.Bits == 64)
    return std::bit_cast<uint64_t>(Value);
  if (std::isnan(Value))
    return Type.signBit() - 1;
  return Type.Bits == 32 ? std::bit_cast<uint32_t>(static_cast<float>(Value))
                         : roundToShort(Type, Value, Rounding);
}

/// Of the two doubles around an exact value, gives the odd one, from which any
/// narrower format rounds as from that value. \p Rounded is one of the two.
double roundToOdd(double Rounded, double Error);

} // namespace fakecuda::ptx

#endif // OFFLOAD_UNITTESTS_SIMULATORS_CUDA_PTX_FLOATS_H
