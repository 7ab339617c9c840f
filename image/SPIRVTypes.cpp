// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "image/SPIRVTypes.h"

#include "llvm/Support/MathExtras.h"

#include <cstring>

namespace offload::spirv {
namespace {

constexpr uint64_t MaxTypeSize = uint64_t(1) << 48;
/// A few words can describe a constant of any size.
constexpr uint64_t MaxConstantSize = uint64_t(64) << 20;

uint64_t placeMember(uint64_t End, const TypeTable::Type &Struct,
                     const TypeTable::Type &Member) {
  return Struct.IsPacked ? End : llvm::alignTo(End, Member.Alignment);
}

} // namespace

void TypeTable::layOut(Type &Defined) const {
  const Instruction &I = Defined.Definition;
  auto AlignedToItsSize = [&](uint64_t Size) {
    if (llvm::isPowerOf2_64(Size) && Size <= 128)
      Defined.Size = Defined.Alignment = Size;
  };
  switch (I.Opcode) {
  case spv::OpTypeBool:
    return AlignedToItsSize(1);
  case spv::OpTypeInt:
  case spv::OpTypeFloat:
    return AlignedToItsSize(I[1] / 8);
  case spv::OpTypePointer:
  case spv::OpTypeForwardPointer:
  case spv::OpTypeImage:
  case spv::OpTypeSampler:
    return AlignedToItsSize(sizeof(uint64_t));
  case spv::OpTypeVector:
    return AlignedToItsSize(llvm::SaturatingMultiply<uint64_t>(
        type(I[1]).Size.value_or(0), I[2] == 3 ? 4 : I[2]));
  case spv::OpTypeArray: {
    Type Element = type(I[1]);
    Defined.Alignment = Element.Alignment;
    if (std::optional<uint64_t> Count = integer(I[2]); Count && Element.Size)
      Defined.Size = llvm::SaturatingMultiply(*Count, *Element.Size);
    return;
  }
  case spv::OpTypeStruct: {
    uint64_t End = 0;
    for (uint32_t Id : I.from(1)) {
      Type Member = type(Id);
      if (!Member.Size || End > MaxTypeSize)
        return;
      End = placeMember(End, Defined, Member) + *Member.Size;
      if (!Defined.IsPacked)
        Defined.Alignment = std::max(Defined.Alignment, Member.Alignment);
    }
    Defined.Size = llvm::alignTo(End, Defined.Alignment);
    return;
  }
  default:
    return;
  }
}

void TypeTable::add(const Instruction &Next, bool IsPacked) {
  if (Next.Opcode >= spv::OpConstantTrue &&
      Next.Opcode <= spv::OpSpecConstantComposite) {
    Constants.try_emplace(Next[1], Next);
  } else if (Next.Opcode >= spv::OpTypeVoid &&
             Next.Opcode <= spv::OpTypeForwardPointer) {
    Type Defined = {Next, std::nullopt, 1, IsPacked};
    layOut(Defined);
    if (Defined.Size > MaxTypeSize)
      Defined.Size.reset();
    Types[Next[0]] = Defined;
  }
}

std::optional<uint64_t> TypeTable::integer(uint32_t Id) const {
  // We specialise nothing, so a specialisation constant has its default.
  Instruction I = Constants.lookup(Id);
  if (I.Opcode == spv::OpConstant || I.Opcode == spv::OpSpecConstant)
    return I[2] | uint64_t(I[3]) << 32;
  if (I.Opcode == spv::OpConstantNull)
    return 0;
  return std::nullopt;
}

std::vector<uint8_t> TypeTable::bytesOf(uint32_t Constant) const {
  Instruction Whole = Constants.lookup(Constant);
  uint64_t Size = type(Whole[0]).Size.value_or(0);
  if (Whole.Opcode == spv::OpConstantNull || Size > MaxConstantSize)
    return {};
  std::vector<uint8_t> Bytes(Size);
  // A malformed constant may hold itself.
  uint64_t StepsLeft = 4 * Size + 1024;
  std::vector<std::pair<uint32_t, uint64_t>> Pending = {{Constant, 0}};
  while (!Pending.empty()) {
    auto [Id, Offset] = Pending.back();
    Pending.pop_back();
    Instruction I = Constants.lookup(Id);
    Type ItsType = type(I[0]);
    if (!ItsType.Size || Offset > Size || *ItsType.Size > Size - Offset)
      return {};
    switch (I.Opcode) {
    case spv::OpConstantNull:
    case spv::OpConstantFalse:
    case spv::OpSpecConstantFalse:
      break;
    case spv::OpConstantTrue:
    case spv::OpSpecConstantTrue:
    case spv::OpConstant:
    case spv::OpSpecConstant: {
      uint64_t Value = integer(Id).value_or(1);
      std::copy_n(reinterpret_cast<const uint8_t *>(&Value),
                  std::min(*ItsType.Size, sizeof(Value)),
                  Bytes.data() + Offset);
      break;
    }
    case spv::OpConstantComposite:
    case spv::OpSpecConstantComposite: {
      if (I.Operands.size() > StepsLeft)
        return {};
      StepsLeft -= I.from(2).size();
      uint64_t End = 0;
      for (uint32_t Part : I.from(2)) {
        Type Member = type(Constants.lookup(Part)[0]);
        End = placeMember(End, ItsType, Member);
        Pending.emplace_back(Part, Offset + End);
        End += Member.Size.value_or(0);
      }
      break;
    }
    default:
      return {};
    }
  }
  return Bytes;
}

} // namespace offload::spirv
