// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "kernels/generated/tree/Types.h"

#include <algorithm>
#include <bit>

namespace offload::test::generated {
namespace {

Type share(TypeInfo Info) {
  return std::make_shared<const TypeInfo>(std::move(Info));
}

TypeInfo scalar(TypeInfo::Kinds Kind, const std::string &Name, unsigned Width,
                bool IsSigned) {
  const size_t Size = std::bit_ceil((Width + 7) / 8);
  return {Kind, Name, Size, Size, Width, IsSigned};
}

size_t roundUp(size_t Size, size_t Alignment) {
  return (Size + Alignment - 1) / Alignment * Alignment;
}

Type layOut(TypeInfo Record, const std::vector<Type> &Members) {
  for (const Type &Member : Members) {
    const size_t Alignment = Record.IsPacked ? 1 : Member->Alignment;
    const size_t Offset = Record.IsUnion ? 0 : roundUp(Record.Size, Alignment);
    const char Letter = 'A' + Record.Fields.size();
    Record.Fields.push_back({{Letter}, Member, Offset});
    Record.Size = std::max(Record.Size, Offset + Member->Size);
    Record.Alignment = std::max(Record.Alignment, Alignment);
  }
  Record.Size = roundUp(Record.Size, Record.Alignment);
  return share(std::move(Record));
}

} // namespace

Type integerType(unsigned Width, bool IsSigned) {
  std::string Name = IsSigned ? "int" : "uint";
  Name += std::to_string(Width) + "_t";
  if (Width == 128)
    Name = IsSigned ? "__int128" : "unsigned __int128";
  return share(scalar(TypeInfo::Integer, Name, Width, IsSigned));
}

Type bitIntType(unsigned Width, bool IsSigned) {
  std::string Name = IsSigned ? "_BitInt(" : "unsigned _BitInt(";
  Name += std::to_string(Width) + ")";
  return share(scalar(TypeInfo::Integer, Name, Width, IsSigned));
}

Type bitFieldType(const Type &Declared, unsigned Width) {
  TypeInfo Info = *Declared;
  Info.Width = Width;
  Info.Element = Declared;
  return share(std::move(Info));
}

Type floatType(const std::string &Name, unsigned Width, unsigned Precision) {
  TypeInfo Info = scalar(TypeInfo::Float, Name, Width, /*IsSigned=*/true);
  Info.Precision = Precision;
  return share(std::move(Info));
}

Type vectorType(const Type &Element, unsigned Count) {
  std::string Name = Element->IsSigned ? "I" : "U";
  if (Element->Kind == TypeInfo::Float)
    Name.front() = 'F';
  Name += std::to_string(Element->Width) + "x" + std::to_string(Count);
  const size_t Size = Element->Size * std::bit_ceil(Count);
  return share({.Kind = TypeInfo::Vector,
                .Name = Name,
                .Size = Size,
                .Alignment = Size,
                .Element = Element,
                .Count = Count});
}

Type arrayType(const Type &Element, unsigned Count) {
  return share({.Kind = TypeInfo::Array,
                .Name = Element->Name,
                .Size = Element->Size * Count,
                .Alignment = Element->Alignment,
                .Element = Element,
                .Count = Count});
}

Type structType(const std::string &Tag, const std::vector<Type> &Members,
                bool IsPacked) {
  return layOut({.Kind = TypeInfo::Record, .Name = Tag, .IsPacked = IsPacked},
                Members);
}

Type unionType(const std::string &Tag, const std::vector<Type> &Members) {
  return layOut({.Kind = TypeInfo::Record, .Name = Tag, .IsUnion = true},
                Members);
}

Type pointerType(const Type &Target, Space Into) {
  return share({.Kind = TypeInfo::Pointer,
                .Name = qualifierOf(Into) + Target->Name + " *",
                .Size = 8,
                .Alignment = 8,
                .Width = 64,
                .Element = Target,
                .PointsInto = Into});
}

Type opaqueType(const std::string &Name, size_t Size) {
  return share({TypeInfo::Void, Name, Size, std::max<size_t>(Size, 1)});
}

bool isSame(const Type &Left, const Type &Right) {
  return Left->Kind == Right->Kind && Left->Name == Right->Name &&
         Left->Size == Right->Size && Left->Width == Right->Width &&
         Left->isBitField() == Right->isBitField();
}

Type scalarOf(const Type &Ty) {
  return Ty->Kind == TypeInfo::Vector ? Ty->Element : Ty;
}

Type shapedLike(const Type &Shape, const Type &Scalar) {
  return Shape->Kind == TypeInfo::Vector ? vectorType(Scalar, Shape->Count)
                                         : Scalar;
}

Type unsignedOf(const Type &Ty) {
  const Type Scalar = scalarOf(Ty);
  return shapedLike(Ty, Scalar->Name.ends_with(")")
                            ? bitIntType(Scalar->Width, false)
                            : integerType(Scalar->Width, false));
}

std::string qualifierOf(Space Where) {
  if (Where == Space::Local)
    return "__gpu_local ";
  return Where == Space::Constant ? "__gpu_constant " : "";
}

} // namespace offload::test::generated
