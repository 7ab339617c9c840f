// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "base/BlockOrder.h"
#include "targets/spirv/CodeWriter.h"

using namespace llvm;

namespace offload::compiler::spirv {
namespace {

spv::Op opcodeOf(CmpInst::Predicate Predicate) {
  // In the order of LLVM's predicates.
  static constexpr spv::Op OfReals[] = {spv::OpFOrdEqual,
                                        spv::OpFOrdGreaterThan,
                                        spv::OpFOrdGreaterThanEqual,
                                        spv::OpFOrdLessThan,
                                        spv::OpFOrdLessThanEqual,
                                        spv::OpFOrdNotEqual,
                                        spv::OpOrdered,
                                        spv::OpUnordered,
                                        spv::OpFUnordEqual,
                                        spv::OpFUnordGreaterThan,
                                        spv::OpFUnordGreaterThanEqual,
                                        spv::OpFUnordLessThan,
                                        spv::OpFUnordLessThanEqual,
                                        spv::OpFUnordNotEqual};
  static constexpr spv::Op OfIntegers[] = {
      spv::OpIEqual,       spv::OpINotEqual,
      spv::OpUGreaterThan, spv::OpUGreaterThanEqual,
      spv::OpULessThan,    spv::OpULessThanEqual,
      spv::OpSGreaterThan, spv::OpSGreaterThanEqual,
      spv::OpSLessThan,    spv::OpSLessThanEqual};
  return CmpInst::isFPPredicate(Predicate)
             ? OfReals[Predicate - CmpInst::FCMP_OEQ]
             : OfIntegers[Predicate - CmpInst::ICMP_EQ];
}

spv::Op opcodeOf(const Instruction &I) {
  static constexpr std::pair<unsigned, spv::Op> Opcodes[] = {
      {Instruction::Add, spv::OpIAdd},
      {Instruction::Sub, spv::OpISub},
      {Instruction::Mul, spv::OpIMul},
      {Instruction::UDiv, spv::OpUDiv},
      {Instruction::SDiv, spv::OpSDiv},
      {Instruction::URem, spv::OpUMod},
      {Instruction::SRem, spv::OpSRem},
      {Instruction::Shl, spv::OpShiftLeftLogical},
      {Instruction::LShr, spv::OpShiftRightLogical},
      {Instruction::AShr, spv::OpShiftRightArithmetic},
      {Instruction::And, spv::OpBitwiseAnd},
      {Instruction::Or, spv::OpBitwiseOr},
      {Instruction::Xor, spv::OpBitwiseXor},
      {Instruction::FNeg, spv::OpFNegate},
      {Instruction::FAdd, spv::OpFAdd},
      {Instruction::FSub, spv::OpFSub},
      {Instruction::FMul, spv::OpFMul},
      {Instruction::FDiv, spv::OpFDiv},
      {Instruction::Trunc, spv::OpUConvert},
      {Instruction::ZExt, spv::OpUConvert},
      {Instruction::SExt, spv::OpSConvert},
      {Instruction::FPTrunc, spv::OpFConvert},
      {Instruction::FPExt, spv::OpFConvert},
      {Instruction::FPToUI, spv::OpConvertFToU},
      {Instruction::FPToSI, spv::OpConvertFToS},
      {Instruction::UIToFP, spv::OpConvertUToF},
      {Instruction::SIToFP, spv::OpConvertSToF},
      {Instruction::PtrToInt, spv::OpConvertPtrToU},
      {Instruction::PtrToAddr, spv::OpConvertPtrToU},
      {Instruction::IntToPtr, spv::OpConvertUToPtr},
      {Instruction::BitCast, spv::OpBitcast}};
  if (const auto *Comparison = dyn_cast<CmpInst>(&I))
    return opcodeOf(Comparison->getPredicate());
  return find_if(Opcodes,
                 [&](const auto &Each) { return Each.first == I.getOpcode(); })
      ->second;
}

bool isTruth(const Value *V) { return V->getType()->isIntegerTy(1); }

} // namespace

Id CodeWriter::emit(spv::Op Opcode, Id Type, const Words &Operands) {
  const Id Result = A.newId();
  emit(Opcode, Words{Type, Result} + Operands);
  return Result;
}

void CodeWriter::emit(spv::Op Opcode, const Words &Operands) {
  A.add(Assembler::Functions, Opcode, Operands);
}

Id CodeWriter::idOf(const Value *V) {
  if (const Id Known = Ids.lookup(V))
    return Known;
  if (const auto *Given = dyn_cast<Constant>(V))
    return A.constantOf(*Given);
  Id &Later = isa<BasicBlock>(V) ? Ids[V] : Promised[V];
  return Later ? Later : Later = A.newId();
}

Id CodeWriter::pointerTo(Id Pointee, const Value *Address) {
  const Id Wanted = A.pointerType(
      storageClassOf(Address->getType()->getPointerAddressSpace()), Pointee);
  return Wanted == A.typeOf(Address->getType())
             ? idOf(Address)
             : emit(spv::OpBitcast, Wanted, {idOf(Address)});
}

Id CodeWriter::widenTruth(Id Truth, unsigned Bits, bool IsSigned) {
  return emit(
      spv::OpSelect, A.integerType(Bits),
      {Truth, A.integer(Bits, IsSigned ? UINT64_MAX : 1), A.integer(Bits, 0)});
}

Id CodeWriter::narrowToTruth(Id Number, unsigned Bits) {
  const Id Lowest = emit(spv::OpBitwiseAnd, A.integerType(Bits),
                         {Number, A.integer(Bits, 1)});
  return emit(spv::OpINotEqual, A.integerType(1), {Lowest, A.integer(Bits, 0)});
}

/// Each variable has a type of its own, but its address is that of a byte.
void CodeWriter::writePrologue(Function &Kernel, ArrayRef<Id> Params) {
  MapVector<const Value *, Id> Addresses;
  for (AllocaInst *Variable : allOf<AllocaInst>(Kernel)) {
    const uint64_t Size = *Variable->getAllocationSize(Kernel.getDataLayout());
    const Id Type = A.memoryType(std::max<uint64_t>(Size, 1));
    const Id Made =
        emit(spv::OpVariable, A.pointerType(spv::StorageClassFunction, Type),
             {spv::StorageClassFunction});
    A.decorate(
        Made, spv::DecorationAlignment,
        std::max<uint32_t>(Variable->getAlign().value(), MinAlign(Size, 8)));
    Addresses[Variable] = Made;
  }
  for (Instruction &I : instructions(Kernel))
    for (const Value *Operand : I.operands())
      if (const auto *Variable = dyn_cast<GlobalVariable>(Operand))
        Interface.insert(Addresses[Variable] = Shared.OfProgram.at(Variable));
  for (auto [Param, Given] : zip_equal(Kernel.args(), Params)) {
    if (Param.hasByRefAttr())
      Addresses[&Param] = Given;
    else if (Param.getType() == PointerType::get(Kernel.getContext(), ReadOnly))
      Ids[&Param] =
          emit(spv::OpConvertUToPtr, Param.getType(),
               {emit(spv::OpConvertPtrToU, A.integerType(64), {Given})});
    else
      Ids[&Param] = Given;
  }
  for (auto [Variable, Address] : Addresses)
    Ids[Variable] = emit(spv::OpBitcast, Variable->getType(), {Address});
}

void CodeWriter::writePhi(PHINode &Merged) {
  Words Operands = {A.typeOf(Merged.getType()), idOf(&Merged)};
  SmallPtrSet<const BasicBlock *, 4> Seen;
  for (auto [Incoming, From] :
       zip_equal(Merged.incoming_values(), Merged.blocks()))
    if (Seen.insert(From).second)
      append_values(Operands, idOf(Incoming), idOf(From));
  Ids[&Merged] = Operands[1];
  emit(spv::OpPhi, Operands);
}

void CodeWriter::writeTerminator(Instruction &I) {
  if (auto *Choice = dyn_cast<SwitchInst>(&I)) {
    Words Operands = {idOf(Choice->getCondition()),
                      idOf(Choice->getDefaultDest())};
    for (const auto &Case : Choice->cases()) {
      const uint64_t Value = Case.getCaseValue()->getZExtValue();
      Operands.push_back(Lo_32(Value));
      if (Case.getCaseValue()->getBitWidth() > 32)
        Operands.push_back(Hi_32(Value));
      Operands.push_back(idOf(Case.getCaseSuccessor()));
    }
    emit(spv::OpSwitch, Operands);
  } else if (I.getNumSuccessors() == 2) {
    emit(spv::OpBranchConditional,
         {idOf(cast<BranchInst>(I).getCondition()), idOf(I.getSuccessor(0)),
          idOf(I.getSuccessor(1))});
  } else if (I.getNumSuccessors() == 1) {
    emit(spv::OpBranch, {idOf(I.getSuccessor(0))});
  } else {
    emit(isa<ReturnInst>(I) ? spv::OpReturn : spv::OpUnreachable, {});
  }
}

Id CodeWriter::writeArithmetic(Instruction &I) {
  const auto *Comparison = dyn_cast<CmpInst>(&I);
  if (Comparison && is_contained({CmpInst::FCMP_FALSE, CmpInst::FCMP_TRUE},
                                 Comparison->getPredicate()))
    return A.integer(1, Comparison->getPredicate() == CmpInst::FCMP_TRUE);
  Words Operands =
      map_to_vector<8>(I.operands(), [&](Value *V) { return idOf(V); });
  if (!isTruth(I.getOperand(0)))
    return emit(opcodeOf(I), I.getType(), Operands);
  if (I.isBitwiseLogicOp())
    return emit(I.getOpcode() == Instruction::And  ? spv::OpLogicalAnd
                : I.getOpcode() == Instruction::Or ? spv::OpLogicalOr
                                                   : spv::OpLogicalNotEqual,
                I.getType(), Operands);
  for (Id &Operand : Operands)
    Operand = widenTruth(Operand, 32, Comparison && Comparison->isSigned());
  return Comparison ? emit(opcodeOf(I), I.getType(), Operands)
                    : narrowToTruth(
                          emit(opcodeOf(I), A.integerType(32), Operands), 32);
}

Id CodeWriter::writeCast(CastInst &I) {
  Id From = idOf(I.getOperand(0));
  const unsigned FromBits = I.getSrcTy()->getScalarSizeInBits();
  if (A.typeOf(I.getSrcTy()) == A.typeOf(I.getType()))
    return From;
  if (isa<AddrSpaceCastInst>(I)) {
    const Id Generic = A.typeOf(PointerType::get(I.getContext(), Flat));
    if (I.getSrcTy()->getPointerAddressSpace() != Flat)
      From = emit(spv::OpPtrCastToGeneric, Generic, {From});
    return A.typeOf(I.getType()) == Generic
               ? From
               : emit(spv::OpGenericCastToPtr, I.getType(), {From});
  }
  if (isTruth(&I))
    return isa<TruncInst>(I)
               ? narrowToTruth(From, FromBits)
               : narrowToTruth(emit(opcodeOf(I), A.integerType(32), {From}),
                               32);
  if (FromBits == 1) {
    const bool IsSigned = isa<SExtInst, SIToFPInst>(I);
    if (I.getType()->isIntegerTy())
      return widenTruth(From, I.getType()->getIntegerBitWidth(), IsSigned);
    From = widenTruth(From, 32, IsSigned);
  }
  return emit(opcodeOf(I), I.getType(), {From});
}

/// A truth value is a byte in memory.
Id CodeWriter::writeAccess(Instruction &I) {
  Type *T = getLoadStoreType(&I);
  const Id InMemory = T->isIntegerTy(1) ? A.integerType(8) : A.typeOf(T);
  const Id Address = pointerTo(InMemory, getLoadStorePointerOperand(&I));
  const Words Access = {
      spv::MemoryAccessAlignedMask |
          (I.isVolatile() ? spv::MemoryAccessVolatileMask
                          : spv::MemoryAccessMaskNone),
      uint32_t(std::min(getLoadStoreAlignment(&I), Align(1024)).value())};
  if (isa<LoadInst>(I)) {
    const Id Found = emit(spv::OpLoad, InMemory, Words{Address} + Access);
    return isTruth(&I) ? narrowToTruth(Found, 8) : Found;
  }
  const Id Stored = idOf(I.getOperand(0));
  emit(spv::OpStore,
       Words{Address,
             T->isIntegerTy(1) ? widenTruth(Stored, 8, false) : Stored} +
           Access);
  return 0;
}

std::optional<Id> CodeWriter::writeInstruction(Instruction &I) {
  const auto Operand = [&](unsigned Index) {
    return idOf(I.getOperand(Index));
  };
  if (I.isAtomic())
    return writeAtomic(I);
  if (auto *Call = dyn_cast<CallInst>(&I))
    return writeCall(*Call);
  if (auto *Cast = dyn_cast<CastInst>(&I))
    return writeCast(*Cast);
  if (isa<LoadInst, StoreInst>(I))
    return writeAccess(I);
  if (isa<BinaryOperator, UnaryOperator, CmpInst>(I))
    return writeArithmetic(I);
  if (isa<SelectInst>(I))
    return emit(spv::OpSelect, I.getType(),
                {Operand(0), Operand(1), Operand(2)});
  // Not in bounds, since the address need not be used.
  if (isa<GetElementPtrInst>(I))
    return emit(spv::OpPtrAccessChain, I.getType(), {Operand(0), Operand(1)});
  // A cmpxchg gives only the part that is read.
  if (isa<FreezeInst, ExtractValueInst>(I))
    return Operand(0);
  return std::nullopt;
}

Error CodeWriter::write(Function &Kernel, ArrayRef<Id> Params) {
  // Intel's GPUs bring lanes together in the order of the blocks.
  const BlockOrder Order(Kernel);
  for (BasicBlock *Block : Order.Blocks) {
    emit(spv::OpLabel, {idOf(Block)});
    if (Block->isEntryBlock())
      writePrologue(Kernel, Params);
    for (Instruction &I : *Block) {
      if (auto *Merged = dyn_cast<PHINode>(&I)) {
        writePhi(*Merged);
      } else if (I.isTerminator()) {
        writeTerminator(I);
      } else if (!isa<AllocaInst>(I)) {
        const std::optional<Id> Result = writeInstruction(I);
        if (!Result)
          return refuse(
              I, "SPIR-V lacks '" +
                     (isa<CallInst>(I)
                          ? I.getOperand(I.getNumOperands() - 1)->getName()
                          : I.getOpcodeName()) +
                     "'");
        Ids[&I] = *Result;
        if (const Id Named = Promised.lookup(&I))
          emit(spv::OpCopyObject, {A.typeOf(I.getType()), Named, *Result});
      }
    }
  }
  return Error::success();
}

} // namespace offload::compiler::spirv
