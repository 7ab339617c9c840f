// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Floats of any of the four formats, computed on doubles and rounded once more.

#ifndef OFFLOAD_UNITTESTS_KERNELS_GENERATED_REFERENCE_FLOATS_H
#define OFFLOAD_UNITTESTS_KERNELS_GENERATED_REFERENCE_FLOATS_H

#include "kernels/generated/reference/Numbers.h"

namespace offload::test::generated {

double decodeFloat(Scalar Float);
/// Rounds \p Magnitude times two to the \p Exponent to nearest, ties to even.
Bits encodeFloat(const TypeInfo &Ty, bool IsNegative, Bits Magnitude,
                 int Exponent);
Bits encodeFloat(const TypeInfo &Ty, double Value);
Bits computeFloat(Op Kind, std::span<const Scalar> Operands);

} // namespace offload::test::generated

#endif // OFFLOAD_UNITTESTS_KERNELS_GENERATED_REFERENCE_FLOATS_H
