// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Types.h"

#include "Module.h"

#include <algorithm>

namespace fakeze::spirv {
namespace {

constexpr uint64_t MaxTypeSize = uint64_t(1) << 40;
/// Each takes a row of every sub-group's registers.
constexpr uint64_t MaxScalarsInValue = 1 << 16;

void addFields(const Type &Of, uint64_t Offset, std::vector<Type::Field> &To) {
  if (Of.isScalar())
    To.push_back({Offset, Of.Bits});
  for (uint64_t Index = 0; Index < Of.NumParts; ++Index) {
    const Type::Part Next = Of.part(Index);
    addFields(*Next.Of, Offset + Next.Offset, To);
  }
}

} // namespace

Type Type::scalar(spv::Op Kind, unsigned Bits) {
  if (Kind != spv::OpTypeBool &&
      (!std::has_single_bit(Bits) || Bits < 8 || Bits > 64))
    lack("numbers of " + std::to_string(Bits) + " bits");
  return {.Kind = Kind,
          .Bits = Bits,
          .Size = bytesFor(Bits),
          .Alignment = bytesFor(Bits),
          .NumScalars = 1};
}

Type Type::pointer(spv::StorageClass Class, const Type *Pointee) {
  Type Made = scalar(spv::OpTypePointer, 64);
  Made.Class = Class;
  Made.Element = Pointee;
  return Made;
}

Type Type::vector(const Type &Element, uint64_t Count) {
  Type Made = array(Element, Count);
  Made.Kind = spv::OpTypeVector;
  Made.Size = Made.Alignment = std::bit_ceil(Made.Size);
  return Made;
}

Type Type::array(const Type &Element, uint64_t Count) {
  if (Element.Size != 0 && Count > MaxTypeSize / Element.Size)
    throw BuildFailure{"an array is larger than any memory"};
  return {.Kind = spv::OpTypeArray,
          .Size = Count * Element.Size,
          .Alignment = Element.Alignment,
          .NumScalars = Count * Element.NumScalars,
          .Element = &Element,
          .NumParts = Count};
}

Type Type::structure(const std::vector<const Type *> &Members, bool IsPacked) {
  Type Made = {.Kind = spv::OpTypeStruct, .NumParts = Members.size()};
  for (const Type *Member : Members) {
    const uint64_t Alignment = IsPacked ? 1 : Member->Alignment;
    const uint64_t Offset = alignUp(Made.Size, Alignment);
    Made.Members.push_back({Member, Offset, Made.NumScalars});
    Made.Size = Offset + Member->Size;
    Made.Alignment = std::max(Made.Alignment, Alignment);
    Made.NumScalars += Member->NumScalars;
  }
  Made.Size = alignUp(Made.Size, Made.Alignment);
  return Made;
}

Type::Part Type::part(uint64_t Index) const {
  if (Index >= NumParts)
    throw BuildFailure{"an index is outside its composite"};
  if (Kind == spv::OpTypeStruct)
    return Members[Index];
  return {Element, Index * Element->Size, Index * Element->NumScalars};
}

std::vector<Type::Field> Type::fields() const {
  if (NumScalars > MaxScalarsInValue)
    lack("values of more than " + std::to_string(MaxScalarsInValue) +
         " scalars");
  std::vector<Field> All;
  addFields(*this, 0, All);
  return All;
}

} // namespace fakeze::spirv
