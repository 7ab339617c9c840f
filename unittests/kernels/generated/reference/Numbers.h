// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What the operations on one scalar give.

#ifndef OFFLOAD_UNITTESTS_KERNELS_GENERATED_REFERENCE_NUMBERS_H
#define OFFLOAD_UNITTESTS_KERNELS_GENERATED_REFERENCE_NUMBERS_H

#include "kernels/generated/tree/Tree.h"

#include <span>
#include <stdexcept>

namespace offload::test::generated {

/// The kernel has undefined behaviour, or more than one right result.
struct InvalidKernel : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline void require(bool Holds, const char *Otherwise) {
  if (!Holds)
    throw InvalidKernel(Otherwise);
}

struct Scalar {
  const TypeInfo *Ty;
  Bits Value;

  /// An integer, with its sign spread over the upper bits if it has one.
  SignedBits extended() const {
    const unsigned Spare = 128 - Ty->Width;
    return Ty->IsSigned ? SignedBits(Value << Spare) >> Spare
                        : SignedBits(Value);
  }
};

/// A comparison gives 0 or 1.
Bits compute(Op Kind, const TypeInfo &Result, std::span<const Scalar> Operands);
/// An integer that becomes a float is first scaled by two to the \p Exponent.
Bits converted(const TypeInfo &To, Scalar From, int Exponent = 0);

struct Wrapped {
  Bits Value;
  bool HasOverflowed;
};
/// Adds, subtracts or multiplies integers of any two types.
Wrapped computeWrapping(Op Kind, const TypeInfo &Result, Scalar Left,
                        Scalar Right);
/// What an atomic update stores, or a sum over lanes adds up to.
Bits combined(Op Kind, const TypeInfo &Ty, Bits Old, Bits Operand);

} // namespace offload::test::generated

#endif // OFFLOAD_UNITTESTS_KERNELS_GENERATED_REFERENCE_NUMBERS_H
