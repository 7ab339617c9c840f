// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The types of generated kernels.

#ifndef OFFLOAD_UNITTESTS_KERNELS_GENERATED_TREE_TYPES_H
#define OFFLOAD_UNITTESTS_KERNELS_GENERATED_TREE_TYPES_H

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace offload::test::generated {

/// Any scalar: an integer extended with zeros, a float's encoding, an address.
using Bits = unsigned __int128;
using SignedBits = __int128;

constexpr Bits lowBits(unsigned Count) {
  return Count >= 128 ? ~Bits(0) : (Bits(1) << Count) - 1;
}

enum class Space { Generic, Global, Local, Constant, Private };

struct TypeInfo;
using Type = std::shared_ptr<const TypeInfo>;

struct Field {
  std::string Name;
  Type Ty;
  size_t Offset = 0;
};

/// The layout is that of the devices for plain types, and for arrays and
/// records of them. Kernels never depend on that of the others.
struct TypeInfo {
  enum Kinds { Void, Integer, Float, Vector, Array, Record, Pointer } Kind;
  /// As in C, without the bounds of an array.
  std::string Name;
  size_t Size = 0;
  size_t Alignment = 1;
  unsigned Width = 0;
  bool IsSigned = false;
  /// The bits of a float's significand, with the hidden one.
  unsigned Precision = 0;
  /// Also the target of a pointer, and the declared type of a bit field.
  Type Element;
  unsigned Count = 0;
  std::vector<Field> Fields;
  bool IsUnion = false;
  bool IsPacked = false;
  Space PointsInto = Space::Generic;

  bool isScalar() const { return Kind == Integer || Kind == Float; }
  bool isBitField() const { return Kind == Integer && Element; }
  size_t offsetOfPart(size_t Index) const {
    return Kind == Record ? Fields[Index].Offset : Index * Element->Size;
  }
  /// An integer of <stdint.h>.
  bool isPlainInteger() const {
    return Kind == Integer && !Element && Name.ends_with("_t");
  }
};

Type integerType(unsigned Width, bool IsSigned);
Type bitIntType(unsigned Width, bool IsSigned);
Type bitFieldType(const Type &Declared, unsigned Width);
Type floatType(const std::string &Name, unsigned Width, unsigned Precision);
Type vectorType(const Type &Element, unsigned Count);
Type arrayType(const Type &Element, unsigned Count);
Type structType(const std::string &Tag, const std::vector<Type> &Members,
                bool IsPacked = false);
Type unionType(const std::string &Tag, const std::vector<Type> &Members);
Type pointerType(const Type &Target, Space Into = Space::Generic);
/// A type that kernels only pass on, such as a pointer to a function.
Type opaqueType(const std::string &Name, size_t Size);

inline const Type Nothing = opaqueType("void", 0);
inline const Type U8 = integerType(8, false), I8 = integerType(8, true);
inline const Type U16 = integerType(16, false), I16 = integerType(16, true);
inline const Type U32 = integerType(32, false), I32 = integerType(32, true);
inline const Type U64 = integerType(64, false), I64 = integerType(64, true);
inline const Type F16 = floatType("_Float16", 16, 11);
inline const Type BF16 = floatType("__bf16", 16, 8);
inline const Type F32 = floatType("float", 32, 24);
inline const Type F64 = floatType("double", 64, 53);

bool isSame(const Type &Left, const Type &Right);
/// The element of a vector; any other type stays.
Type scalarOf(const Type &Ty);
/// \p Scalar, or a vector of it if \p Shape is one.
Type shapedLike(const Type &Shape, const Type &Scalar);
/// The unsigned twin of an integer, or of a vector of them.
Type unsignedOf(const Type &Ty);
/// With a space after it, or nothing.
std::string qualifierOf(Space Where);

} // namespace offload::test::generated

#endif // OFFLOAD_UNITTESTS_KERNELS_GENERATED_TREE_TYPES_H
