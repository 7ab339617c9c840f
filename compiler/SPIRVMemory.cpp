// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// SPIR-V's pointers have a type and LLVM's have none. The code generator infers
// one, and writes invalid code where a pointer is used in several ways.

#include "SPIRVStages.h"
#include "WholeProgram.h"
#include "level_zero/KernelABI.h"

#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/Analysis/InstructionSimplify.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/Analysis/Utils/Local.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/IR/ReplaceConstant.h"
#include "llvm/Transforms/Utils/LowerMemIntrinsics.h"

using namespace llvm;

namespace offload::compiler::spv {
namespace {

/// Gives \p Initial with zeros for its addresses, which \p B stores instead.
Constant *takeAddresses(Constant *Initial, Value *Place, IRBuilder<> &B) {
  if (isa<ConstantData>(Initial) ||
      match(Initial, PatternMatch::m_IntToPtr(PatternMatch::m_ConstantInt())))
    return Initial;
  Type *T = Initial->getType();
  if (!T->isAggregateType()) {
    B.CreateAlignedStore(
        Initial, Place,
        Place->getPointerAlignment(B.GetInsertBlock()->getDataLayout()));
    return Constant::getNullValue(T);
  }
  SmallVector<Constant *> Parts;
  for (Use &Part : Initial->operands())
    Parts.push_back(takeAddresses(
        cast<Constant>(Part),
        B.CreateConstInBoundsGEP2_32(T, Place, 0, Part.getOperandNo()), B));
  if (auto *Struct = dyn_cast<StructType>(T))
    return ConstantStruct::get(Struct, Parts);
  return ConstantArray::get(cast<ArrayType>(T), Parts);
}

/// An array of the widest integers that the size and the alignment allow.
ArrayType *asWords(Type *T, Align Alignment, const DataLayout &Layout) {
  uint64_t Size = std::max<uint64_t>(Layout.getTypeAllocSize(T), 1);
  uint64_t Word = commonAlignment(std::min(Alignment, Align(8)), Size).value();
  return ArrayType::get(Type::getIntNTy(T->getContext(), 8 * Word),
                        Size / Word);
}

Constant *asWords(Constant *Initial, ArrayType *Words,
                  const DataLayout &Layout) {
  if (isa<UndefValue>(Initial) || Initial->isNullValue())
    return Constant::getNullValue(Words);
  Type *Word = Words->getElementType();
  SmallVector<Constant *> Values;
  for (uint64_t I = 0; I < Words->getNumElements(); ++I) {
    auto *Value = dyn_cast_or_null<ConstantInt>(ConstantFoldLoadFromConst(
        Initial, Word, APInt(64, I * Layout.getTypeAllocSize(Word)), Layout));
    Values.push_back(Value ? Value : Constant::getNullValue(Word));
  }
  return ConstantArray::get(Words, Values);
}

void simplifyVariable(GlobalVariable &Variable) {
  const DataLayout &Layout = Variable.getDataLayout();
  Align Alignment = Variable.getPointerAlignment(Layout);
  ArrayType *Words = asWords(Variable.getValueType(), Alignment, Layout);
  Variable.replaceInitializer(
      Variable.getAddressSpace() == Local
          ? UndefValue::get(Words)
          : asWords(Variable.getInitializer(), Words, Layout));
  Variable.setAlignment(Alignment);
  Variable.setComdat(nullptr);
  Variable.setLinkage(Variable.hasLocalLinkage() ||
                              Variable.hasHiddenVisibility()
                          ? GlobalValue::InternalLinkage
                          : GlobalValue::ExternalLinkage);
}

void replace(Instruction &Old, Value *New) {
  Old.replaceAllUsesWith(New);
  Old.eraseFromParent();
}

/// Leaves only offsets in bytes, and no pointers in memory.
void simplifyAccess(Instruction &I) {
  const DataLayout &Layout = I.getDataLayout();
  IRBuilder<> B(&I);
  if (auto *Step = dyn_cast<GetElementPtrInst>(&I)) {
    replace(I, B.CreatePtrAdd(Step->getPointerOperand(),
                              emitGEPOffset(&B, Layout, Step), "",
                              Step->getNoWrapFlags()));
  } else if (auto *Slot = dyn_cast<AllocaInst>(&I)) {
    Slot->setAllocatedType(
        asWords(Slot->getAllocatedType(), Slot->getAlign(), Layout));
  } else if (auto *Load = dyn_cast<LoadInst>(&I);
             Load && I.getType()->isPointerTy()) {
    replace(I, B.CreateIntToPtr(
                   B.CreateAlignedLoad(B.getInt64Ty(), I.getOperand(0),
                                       Load->getAlign(), Load->isVolatile()),
                   I.getType()));
  } else if (isa<StoreInst>(I) && I.getOperand(0)->getType()->isPointerTy()) {
    I.setOperand(0, B.CreatePtrToInt(I.getOperand(0), B.getInt64Ty()));
  } else if (isa<ICmpInst>(I) && I.getOperand(0)->getType()->isPointerTy()) {
    for (Use &Side : I.operands())
      Side = B.CreatePtrToInt(Side, B.getInt64Ty());
  } else if (isa<ExtractValueInst>(I)) {
    if (Value *Part = simplifyInstruction(&I, Layout))
      replace(I, Part);
  } else if (auto *Call = dyn_cast<IntrinsicInst>(&I);
             Call && Call->isAssumeLikeIntrinsic() && I.use_empty()) {
    I.eraseFromParent();
  }
}

void expandMemoryCall(MemIntrinsic &Call) {
  TargetTransformInfo Plain(Call.getDataLayout());
  if (auto *Set = dyn_cast<MemSetInst>(&Call)) {
    expandMemSetAsLoop(Set);
  } else if (auto *Move = dyn_cast<MemMoveInst>(&Call)) {
    if (!expandMemMoveAsLoop(Move, Plain))
      return;
  } else {
    // The code generator does it.
    return;
  }
  Call.eraseFromParent();
}

Error checkTypes(Instruction &I) {
  auto *Integer = dyn_cast<IntegerType>(I.getType()->getScalarType());
  if (Integer && !is_contained({1U, 8U, 16U, 32U, 64U}, Integer->getBitWidth()))
    return createStringError(
        "the kernel " + describe(*I.getFunction()) + " has an integer of " +
        Twine(Integer->getBitWidth()) + " bits, which SPIR-V lacks");
  if (auto *Slot = dyn_cast<AllocaInst>(&I); Slot && !Slot->isStaticAlloca())
    return createStringError("the kernel " + describe(*I.getFunction()) +
                             " calls alloca, which SPIR-V lacks");
  return Error::success();
}

} // namespace

void relocateInConstructor(Module &M) {
  IRBuilder<> B(M.getContext());
  B.SetInsertPointPastAllocas(M.getFunction(spirv::ConstructorKernel));
  for (GlobalVariable &Variable : M.globals()) {
    if (Variable.isDeclaration())
      continue;
    Constant *Plain = takeAddresses(Variable.getInitializer(), &Variable, B);
    if (Plain != Variable.getInitializer())
      Variable.setConstant(false);
    Variable.setInitializer(Plain);
  }
}

Error simplifyMemory(Module &M) {
  SmallVector<Constant *> Variables;
  for (GlobalVariable &Variable : M.globals())
    if (!Variable.isDeclaration())
      Variables.push_back(&Variable);
  convertUsersOfConstantsToInstructions(Variables);
  for (Constant *Variable : Variables)
    simplifyVariable(*cast<GlobalVariable>(Variable));

  for (Function &F : M) {
    for (Instruction *I : to_vector(make_pointer_range(instructions(F)))) {
      if (Error Err = checkTypes(*I))
        return Err;
      if (auto *Call = dyn_cast<MemIntrinsic>(I))
        expandMemoryCall(*Call);
    }
    for (Instruction *I : to_vector(make_pointer_range(instructions(F))))
      simplifyAccess(*I);
  }
  return Error::success();
}

} // namespace offload::compiler::spv
