// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "neutral/AddressSpaces.h"

#include "base/IR.h"

#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace offload::compiler {
namespace {

void makePrivate(AllocaInst &Old) {
  IRBuilder<> B(&Old);
  AllocaInst *New =
      B.CreateAlloca(Old.getAllocatedType(), Private, Old.getArraySize());
  New->setAlignment(Old.getAlign());
  New->takeName(&Old);
  for (User *Each : to_vector(Old.users()))
    if (auto *Marker = dyn_cast<LifetimeIntrinsic>(Each))
      replace(*Marker, IRBuilder<>(Marker).CreateIntrinsic(
                           Marker->getIntrinsicID(), New->getType(), New));
  if (Old.isUsedByMetadata())
    ValueAsMetadata::handleRAUW(&Old, New);
  if (New->isStaticAlloca())
    B.SetInsertPointPastAllocas(New->getFunction());
  replace(Old, B.CreateAddrSpaceCast(New, Old.getType()));
}

void placeStackOperation(IntrinsicInst &Call) {
  IRBuilder<> B(&Call);
  Type *Pointer = B.getPtrTy(Private);
  if (Call.getIntrinsicID() == Intrinsic::stacksave)
    replace(Call, B.CreateAddrSpaceCast(
                      B.CreateIntrinsic(Intrinsic::stacksave, Pointer, {}),
                      Call.getType()));
  else if (Call.getIntrinsicID() == Intrinsic::stackrestore)
    replace(Call, B.CreateStackRestore(
                      B.CreateAddrSpaceCast(Call.getArgOperand(0), Pointer)));
}

Align alignmentOf(const Argument &Param, Type *T) {
  return std::max(Param.hasByValAttr() ? Param.getParamAlign().valueOrOne()
                                       : Align(),
                  Param.getParent()->getDataLayout().getABITypeAlign(T));
}

/// Has a function use a copy of what a parameter points at.
void useCopy(Argument &Param, Argument &Passed, Type *T, Align Alignment) {
  IRBuilder<> B(Param.getContext());
  B.SetInsertPointPastAllocas(Passed.getParent());
  AllocaInst *Copy = addVariable(B, T, Alignment);
  Param.replaceAllUsesWith(B.CreateAddrSpaceCast(Copy, Param.getType()));
  B.CreateMemCpy(Copy, Alignment, &Passed, Alignment,
                 Copy->getDataLayout().getTypeAllocSize(T));
}

/// byval needs a pointer to private memory, so the callee copies instead.
void copyInCallees(Function &F) {
  for (Argument &Param : F.args())
    if (Param.hasByValAttr() && !isKernel(F)) {
      Type *T = Param.getParamByValType();
      if (!F.isDeclaration())
        useCopy(Param, Param, T, alignmentOf(Param, T));
      Param.removeAttr(Attribute::ByVal);
    }
  for (CallInst *Call : allOf<CallInst>(F))
    for (unsigned Index = 0; Index < Call->arg_size(); ++Index)
      Call->removeParamAttr(Index, Attribute::ByVal);
}

} // namespace

void moveToGlobalMemory(GlobalVariable &Old) {
  auto *New = new GlobalVariable(
      *Old.getParent(), Old.getValueType(), Old.isConstant(), Old.getLinkage(),
      Old.hasInitializer() ? Old.getInitializer() : nullptr, "", &Old,
      GlobalValue::NotThreadLocal, Global);
  New->copyAttributesFrom(&Old);
  New->copyMetadata(&Old, 0);
  New->takeName(&Old);
  // LLVM does not see through a cast from one memory to another.
  Type *FlatType = PointerType::get(Old.getContext(), Flat);
  if (Old.getType() != FlatType)
    ConstantExpr::getAddrSpaceCast(&Old, FlatType)
        ->replaceAllUsesWith(ConstantExpr::getAddrSpaceCast(New, FlatType));
  Old.replaceAllUsesWith(ConstantExpr::getAddrSpaceCast(New, Old.getType()));
  Old.eraseFromParent();
}

void placeVariables(Module &M) {
  for (GlobalVariable &Variable : make_early_inc_range(M.globals()))
    if (Variable.getAddressSpace() == Flat &&
        !Variable.getName().starts_with("llvm."))
      moveToGlobalMemory(Variable);
  for (Function &F : M) {
    copyInCallees(F);
    for (AllocaInst *Variable : allOf<AllocaInst>(F))
      if (Variable->getAddressSpace() == Flat)
        makePrivate(*Variable);
    for (IntrinsicInst *Call : allOf<IntrinsicInst>(F))
      placeStackOperation(*Call);
  }
}

Function &placeParameters(Function &Old, unsigned ByValueSpace,
                          function_ref<bool(const Type &)> IsPassedAsIs,
                          ArrayRef<Type *> Further) {
  IRBuilder<> B(Old.getContext());
  const auto IsInMemory = [&](const Argument &Param) {
    return Param.hasByValAttr() || !IsPassedAsIs(*Param.getType());
  };
  auto Types = map_to_vector(Old.args(), [&](const Argument &Param) -> Type * {
    if (IsInMemory(Param))
      return B.getPtrTy(ByValueSpace);
    return Param.getType() == B.getPtrTy(Flat) ? B.getPtrTy(Global)
                                               : Param.getType();
  });
  append_range(Types, Further);
  Function &New = moveBody(Old, FunctionType::get(B.getVoidTy(), Types, false));

  for (auto [From, To] : zip(Old.args(), New.args())) {
    B.SetInsertPointPastAllocas(&New);
    if (!IsInMemory(From)) {
      From.replaceAllUsesWith(To.getType() == From.getType()
                                  ? &To
                                  : B.CreateAddrSpaceCast(&To, From.getType()));
      continue;
    }
    Type *T = From.hasByValAttr() ? From.getParamByValType() : From.getType();
    const Align Alignment = alignmentOf(From, T);
    New.setAttributes(New.getAttributes().removeParamAttributes(B.getContext(),
                                                                To.getArgNo()));
    New.addParamAttrs(To.getArgNo(), AttrBuilder(B.getContext())
                                         .addByRefAttr(T)
                                         .addAlignmentAttr(Alignment));
    if (!From.hasByValAttr())
      From.replaceAllUsesWith(B.CreateAlignedLoad(T, &To, Alignment));
    else if (ByValueSpace == Private)
      From.replaceAllUsesWith(B.CreateAddrSpaceCast(&To, From.getType()));
    else
      useCopy(From, To, T, Alignment);
  }
  Old.replaceAllUsesWith(&New);
  Old.eraseFromParent();
  return New;
}

} // namespace offload::compiler
