// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "targets/spirv/Assembler.h"

#include "base/IR.h"

using namespace llvm;

namespace offload::compiler::spirv {
namespace {

/// Every Level Zero driver of the last years takes version 1.4.
constexpr uint32_t Version = 0x00010400;
/// An instruction has less than 65,536 words, so a longer array is a struct of
/// several.
constexpr uint64_t MaxArrayLength = 32768;

void appendInstruction(std::vector<uint32_t> &To, spv::Op Opcode,
                       ArrayRef<uint32_t> Operands) {
  if (Operands.size() >= UINT16_MAX)
    reportFatalUsageError("a name, a list or a switch is too long for SPIR-V");
  To.push_back((Operands.size() + 1) << spv::WordCountShift | Opcode);
  append_range(To, Operands);
}

Words literalOf(unsigned Bits, uint64_t Value) {
  return Bits > 32 ? Words{Lo_32(Value), Hi_32(Value)} : Words{Lo_32(Value)};
}

uint64_t wordSizeFor(uint64_t Size) { return MinAlign(Size, 8); }

} // namespace

Words wordsOf(StringRef Text) {
  Words All(Text.size() / sizeof(uint32_t) + 1);
  copy(Text, reinterpret_cast<char *>(All.data()));
  return All;
}

Words operator+(Words Left, ArrayRef<uint32_t> Right) {
  append_range(Left, Right);
  return Left;
}

spv::StorageClass storageClassOf(unsigned AddressSpace) {
  switch (AddressSpace) {
  case Flat:
    return spv::StorageClassGeneric;
  case Local:
    return spv::StorageClassWorkgroup;
  case Private:
    return spv::StorageClassFunction;
  default:
    // Also constants, since a pointer to UniformConstant cannot become generic.
    return spv::StorageClassCrossWorkgroup;
  }
}

void Assembler::add(Section Where, spv::Op Opcode,
                    ArrayRef<uint32_t> Operands) {
  appendInstruction(Sections[Where], Opcode, Operands);
}

void Assembler::decorate(Id Target, spv::Decoration Kind,
                         ArrayRef<uint32_t> Operands) {
  add(Decorations, spv::OpDecorate, Words{Target, Kind} + Operands);
}

Id Assembler::type(spv::Op Opcode, const Words &Operands) {
  Id &Made = Declared[Words{Opcode} + Operands];
  if (!Made)
    add(Declarations, Opcode, Words{Made = newId()} + Operands);
  return Made;
}

Id Assembler::integerType(unsigned Bits) {
  if (Bits == 1)
    return type(spv::OpTypeBool);
  if (Bits != 32)
    require(Bits == 8    ? spv::CapabilityInt8
            : Bits == 16 ? spv::CapabilityInt16
                         : spv::CapabilityInt64);
  return type(spv::OpTypeInt, {Bits, 0});
}

Id Assembler::typeOf(Type *T) {
  if (T->isVoidTy())
    return type(spv::OpTypeVoid);
  if (T->isPointerTy())
    return pointerType(storageClassOf(T->getPointerAddressSpace()),
                       integerType(8));
  if (T->isIntegerTy())
    return integerType(T->getIntegerBitWidth());
  if (!T->isFloatTy())
    require(T->isHalfTy() ? spv::CapabilityFloat16 : spv::CapabilityFloat64);
  return type(spv::OpTypeFloat, {T->getScalarSizeInBits()});
}

Id Assembler::pointerType(spv::StorageClass Storage, Id Pointee) {
  return type(spv::OpTypePointer, {Storage, Pointee});
}

Id Assembler::constant(spv::Op Opcode, Id Type, const Words &Operands) {
  Id &Made = Declared[Words{Opcode, Type} + Operands];
  if (!Made)
    add(Declarations, Opcode, Words{Type, Made = newId()} + Operands);
  return Made;
}

Id Assembler::integer(unsigned Bits, uint64_t Value) {
  if (Bits == 1)
    return constant(Value ? spv::OpConstantTrue : spv::OpConstantFalse,
                    integerType(1));
  return constant(spv::OpConstant, integerType(Bits),
                  literalOf(Bits, Value & maskTrailingOnes<uint64_t>(Bits)));
}

Id Assembler::constantOf(const Constant &C) {
  const unsigned Bits = C.getType()->getScalarSizeInBits();
  if (const auto *Number = dyn_cast<ConstantInt>(&C))
    return integer(Bits, Number->getZExtValue());
  if (const auto *Real = dyn_cast<ConstantFP>(&C))
    return constant(
        spv::OpConstant, typeOf(C.getType()),
        literalOf(Bits, Real->getValue().bitcastToAPInt().getZExtValue()));
  return constant(spv::OpConstantNull, typeOf(C.getType()));
}

Id Assembler::arrayType(unsigned Bits, uint64_t Count) {
  const Id Element = integerType(Bits);
  return type(spv::OpTypeArray, {Element, integer(64, Count)});
}

Id Assembler::memoryType(uint64_t Size) {
  return arrayType(8 * wordSizeFor(Size), Size / wordSizeFor(Size));
}

std::pair<Id, Id> Assembler::memoryValue(ArrayRef<uint8_t> Bytes) {
  const uint64_t WordSize = wordSizeFor(Bytes.size());
  Words Types, Values;
  while (!Bytes.empty()) {
    const ArrayRef<uint8_t> Chunk = Bytes.take_front(MaxArrayLength * WordSize);
    Bytes = Bytes.drop_front(Chunk.size());
    Words Elements;
    for (size_t At = 0; At < Chunk.size(); At += WordSize) {
      uint64_t Value = 0;
      std::memcpy(&Value, &Chunk[At], WordSize);
      Elements.push_back(integer(8 * WordSize, Value));
    }
    Types.push_back(arrayType(8 * WordSize, Elements.size()));
    Values.push_back(
        constant(spv::OpConstantComposite, Types.back(), Elements));
  }
  if (Types.size() == 1)
    return {Types[0], Values[0]};
  const Id Whole = type(spv::OpTypeStruct, Types);
  return {Whole, constant(spv::OpConstantComposite, Whole, Values)};
}

std::string Assembler::finish() const {
  std::vector<uint32_t> All = {spv::MagicNumber, Version, 0, Bound, 0};
  for (const spv::Capability Each : Capabilities)
    appendInstruction(All, spv::OpCapability, Words{Each});
  for (const StringRef Each : Extensions)
    appendInstruction(All, spv::OpExtension, wordsOf(Each));
  appendInstruction(All, spv::OpExtInstImport,
                    Words{OpenCL} + wordsOf("OpenCL.std"));
  appendInstruction(All, spv::OpMemoryModel,
                    {spv::AddressingModelPhysical64, spv::MemoryModelOpenCL});
  for (const std::vector<uint32_t> &Each : Sections)
    append_range(All, Each);
  return {reinterpret_cast<const char *>(All.data()),
          All.size() * sizeof(uint32_t)};
}

} // namespace offload::compiler::spirv
