// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Makes the nodes of the tree, and gives each its spelling.

#ifndef OFFLOAD_UNITTESTS_KERNELS_GENERATED_TREE_BUILD_H
#define OFFLOAD_UNITTESTS_KERNELS_GENERATED_TREE_BUILD_H

#include "kernels/generated/tree/Tree.h"

namespace offload::test::generated {

Expr node(Op Kind, Type Ty, std::string Spelling,
          std::vector<Expr> Operands = {}, Bits Detail = 0);
Expr respelled(const Expr &Original, std::string Spelling);
/// `#First, ...` up to the last of \p Count operands.
std::string operandList(size_t Count, size_t First = 0);
/// A call of a function that the compiler or its header has.
Expr builtin(Op Kind, Type Ty, const std::string &Name,
             std::vector<Expr> Operands, Bits Detail = 0);

/// An integer, or the same in each element of a vector. It wraps to fit.
Expr constant(const Type &Ty, Bits Value);
/// \p Significand times two to the \p Exponent, rounded to a float type.
Expr floatConstant(const Type &Ty, int64_t Significand, int Exponent = 0);
Expr nullPointer(const Type &Ty);
Expr aggregate(const Type &Ty, std::vector<Expr> Parts);

Expr nameOf(const Variable &Named);
/// Of an array, of a vector in memory, or from a pointer.
Expr element(const Expr &Base, const Expr &Index);
Expr element(const Expr &Base, unsigned Index);
Expr pointee(const Expr &Pointer);
Expr member(const Expr &Record, size_t Index);
/// The pointer is into the address space that the place's type names.
Expr addressOf(const Expr &Place);
/// Whether C has a well-aligned pointer to it.
bool isAddressable(const Expr &Place);

/// A cast, which also spreads a scalar over a vector.
Expr convert(const Type &To, const Expr &Value);
Expr reinterpret(const Type &To, const Expr &Value);
/// An operation on scalars or vectors, spelled as their type requires.
Expr apply(Op Kind, std::vector<Expr> Operands);
Expr select(const Expr &Condition, const Expr &Then, const Expr &Else);
Expr isZero(const Expr &Value);
Expr assign(const Expr &Place, const Expr &Value);
/// Adds to an integer or a pointer in place.
Expr advance(const Expr &Place, const Expr &Distance);
Expr increment(const Expr &Place);

// C++ evaluates the operands of these in any order, so at most one may draw
// random numbers. The same holds for arguments, but not for lists in braces.
#define DEFINE_OPERATOR(Symbol, Kind)                                          \
  inline Expr operator Symbol(const Expr &Left, const Expr &Right) {           \
    return apply(Op::Kind, {Left, Right});                                     \
  }                                                                            \
  inline Expr operator Symbol(const Expr &Left, uint64_t Right) {              \
    return apply(Op::Kind, {Left, constant(Left->Ty, Right)});                 \
  }
DEFINE_OPERATOR(+, Add)
DEFINE_OPERATOR(-, Subtract)
DEFINE_OPERATOR(*, Multiply)
DEFINE_OPERATOR(/, Divide)
DEFINE_OPERATOR(%, Remainder)
DEFINE_OPERATOR(&, And)
DEFINE_OPERATOR(|, Or)
DEFINE_OPERATOR(^, Xor)
DEFINE_OPERATOR(<<, ShiftLeft)
DEFINE_OPERATOR(>>, ShiftRight)
#undef DEFINE_OPERATOR

inline Expr isEqual(const Expr &Left, uint64_t Right) {
  return apply(Op::Equal, {Left, constant(Left->Ty, Right)});
}
inline Expr isLess(const Expr &Left, const Expr &Right) {
  return apply(Op::Less, {Left, Right});
}
inline Expr isLess(const Expr &Left, uint64_t Right) {
  return isLess(Left, constant(Left->Ty, Right));
}

} // namespace offload::test::generated

#endif // OFFLOAD_UNITTESTS_KERNELS_GENERATED_TREE_BUILD_H
