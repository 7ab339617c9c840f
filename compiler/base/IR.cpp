// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "base/IR.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace offload::compiler {

bool isKernel(const Function &F) {
  return !F.isDeclaration() && F.hasKernelCallingConv();
}

SmallVector<Function *> kernelsOf(Module &M) {
  return to_vector(make_pointer_range(make_filter_range(M, isKernel)));
}

std::string describe(const GlobalValue &Symbol) {
  return "'" + demangle(Symbol.getName()) + "'";
}

Error refuse(const Instruction &At, const Twine &Reason) {
  // What the compiler has made or merged has no line of its own.
  const Instruction *Near = &At;
  while (Near && (!Near->getDebugLoc() || Near->getDebugLoc().getLine() == 0))
    Near = Near->getNextNode();
  if (Near)
    return createStringError(Near->getDebugLoc()->getFilename() + ":" +
                             Twine(Near->getDebugLoc().getLine()) + ": " +
                             Reason);
  if (const DISubprogram *Source = At.getFunction()->getSubprogram())
    return createStringError(Source->getFilename() + ":" +
                             Twine(Source->getLine()) + ": " + Reason);
  return createStringError("in " + describe(*At.getFunction()) + ", " + Reason);
}

Error refuse(const GlobalValue &Used, const Twine &Reason) {
  // It may be used only by way of other variables' initial values.
  SmallSetVector<const Constant *, 8> Holders;
  Holders.insert(&Used);
  for (size_t Index = 0; Index < Holders.size(); ++Index) {
    // The latest use comes first in LLVM's lists.
    if (const auto Users = instructionsUsing(*Holders[Index]); !Users.empty())
      return refuse(*Users.back(), Reason);
    for (const User *Each : Holders[Index]->users())
      Holders.insert(cast<Constant>(Each));
  }
  return createStringError(Reason);
}

SmallVector<CallInst *> callsOf(Function *F) {
  SmallVector<CallInst *> Calls;
  if (F)
    for (Use &U : F->uses())
      if (auto *Call = dyn_cast<CallInst>(U.getUser());
          Call && Call->isCallee(&U))
        Calls.push_back(Call);
  return Calls;
}

SmallVector<Instruction *> instructionsUsing(const Constant &Used) {
  SmallVector<Instruction *> Found;
  for (const User *Each : Used.users())
    if (const auto *I = dyn_cast<Instruction>(Each))
      Found.push_back(const_cast<Instruction *>(I));
    else if (!isa<GlobalValue>(Each))
      append_range(Found, instructionsUsing(*cast<Constant>(Each)));
  return Found;
}

FunctionSet functionsUsing(const Constant *Used) {
  FunctionSet Users;
  if (Used)
    for (Instruction *I : instructionsUsing(*Used))
      Users.insert(I->getFunction());
  return Users;
}

Callers::Callers(Module &M) {
  for (Function &F : M)
    for (CallInst *Call : allOf<CallInst>(F))
      if (!Call->isInlineAsm() && !isa<Function>(Call->getCalledOperand()))
        CallingThroughPointers.insert(&F);
}

FunctionSet Callers::reaching(FunctionSet Ends) const {
  bool ThroughPointers = false;
  for (size_t Next = 0; Next < Ends.size(); ++Next) {
    for (CallInst *Call : callsOf(Ends[Next]))
      Ends.insert(Call->getFunction());
    if (!isKernel(*Ends[Next]) && Ends[Next]->hasAddressTaken() &&
        !std::exchange(ThroughPointers, true))
      Ends.insert_range(CallingThroughPointers);
  }
  return Ends;
}

bool isOnlyRead(const Value &Pointer) {
  SmallSetVector<const Value *, 8> Derived;
  Derived.insert(&Pointer);
  for (size_t Next = 0; Next < Derived.size(); ++Next)
    for (const Use &U : Derived[Next]->uses()) {
      const User *Reader = U.getUser();
      const auto *Copy = dyn_cast<MemTransferInst>(Reader);
      const auto *Call = dyn_cast<CallInst>(Reader);
      const Function *Callee = Call ? Call->getCalledFunction() : nullptr;
      if (isa<GEPOperator, AddrSpaceCastOperator, PHINode, SelectInst>(Reader))
        Derived.insert(Reader);
      else if (Callee && !Callee->isDeclaration() &&
               U.getOperandNo() < Callee->arg_size())
        Derived.insert(Callee->getArg(U.getOperandNo()));
      else if (!isa<LoadInst, ICmpInst>(Reader) &&
               !(Copy && &U == &Copy->getRawSourceUse()))
        return false;
    }
  return true;
}

AddressSpace spaceOf(const Value *Pointer) {
  SmallVector<const Value *> Objects;
  getUnderlyingObjects(Pointer, Objects, nullptr, /*MaxLookup=*/0);
  const auto Spaces = map_to_vector(Objects, [](const Value *Object) {
    const auto *Param = dyn_cast<Argument>(Object);
    const auto Own = AddressSpace(Object->getType()->getPointerAddressSpace());
    if (isa<AllocaInst>(Object) || (Param && Param->hasByValAttr()))
      return Private;
    const bool IsGiven =
        isa<GlobalVariable>(Object) || (Param && isKernel(*Param->getParent()));
    return Own == Flat && IsGiven ? Global : Own;
  });
  return !Spaces.empty() && all_equal(Spaces) ? Spaces.front() : Flat;
}

Type *mapScalars(Type *T, function_ref<Type *(Type *)> Change) {
  if (T->getNumContainedTypes() == 0)
    return Change(T);
  const auto Parts = map_to_vector(
      T->subtypes(), [&](Type *Part) { return mapScalars(Part, Change); });
  if (equal(Parts, T->subtypes()))
    return T;
  if (auto *Struct = dyn_cast<StructType>(T))
    return StructType::get(T->getContext(), Parts, Struct->isPacked());
  if (auto *Signature = dyn_cast<FunctionType>(T))
    return FunctionType::get(Parts[0], ArrayRef(Parts).drop_front(),
                             Signature->isVarArg());
  if (auto *Vector = dyn_cast<VectorType>(T))
    return VectorType::get(Parts[0], Vector);
  return ArrayType::get(Parts[0], T->getArrayNumElements());
}

Instruction &copyIf(Value *Condition, Instruction &I) {
  Instruction *Then = nullptr, *Else = nullptr;
  SplitBlockAndInsertIfThenElse(Condition, &I, &Then, &Else);
  Instruction *Copy = I.clone();
  Copy->insertBefore(Then->getIterator());
  BasicBlock *After = I.getParent();
  I.moveBefore(Else->getIterator());
  IRBuilder<> B(After, After->begin());
  if (!I.use_empty()) {
    PHINode *Result = B.CreatePHI(I.getType(), 2);
    I.replaceAllUsesWith(Result);
    Result->addIncoming(Copy, Then->getParent());
    Result->addIncoming(&I, Else->getParent());
  }
  return *Copy;
}

void replace(Instruction &Old, Value *New) {
  if (New && !Old.getType()->isVoidTy())
    Old.replaceAllUsesWith(New);
  Old.eraseFromParent();
}

AllocaInst *addVariable(IRBuilderBase &B, Type *T, MaybeAlign Alignment) {
  BasicBlock &Entry = B.GetInsertBlock()->getParent()->getEntryBlock();
  AllocaInst *Made = IRBuilder<>(&Entry, Entry.begin()).CreateAlloca(T);
  Made->setDebugLoc(DebugLoc());
  if (Alignment)
    Made->setAlignment(*Alignment);
  return Made;
}

CallInst *callNamed(IRBuilderBase &B, const Twine &Name, Type *Result,
                    ArrayRef<Value *> Args) {
  const auto Types = map_to_vector(Args, std::mem_fn(&Value::getType));
  CallInst *Call =
      B.CreateCall(B.GetInsertBlock()->getModule()->getOrInsertFunction(
                       Name.str(), FunctionType::get(Result, Types, false)),
                   Args);
  // A call that may be inlined must have a place.
  if (DISubprogram *Source = Call->getFunction()->getSubprogram();
      Source && !Call->getDebugLoc())
    Call->setDebugLoc(DILocation::get(B.getContext(), 0, 0, Source));
  return Call;
}

Function &copyOf(Function &F) {
  ValueToValueMapTy Copies;
  return *CloneFunction(&F, Copies);
}

BasicBlock *startDefinition(Function &Declared) {
  Declared.setLinkage(GlobalValue::InternalLinkage);
  Declared.setSubprogram(nullptr);
  return BasicBlock::Create(Declared.getContext(), "", &Declared);
}

Function &moveBody(Function &Old, FunctionType *NewType) {
  Function *New = Function::Create(NewType, Old.getLinkage(), 0);
  Old.getParent()->getFunctionList().insert(Old.getIterator(), New);
  New->takeName(&Old);
  New->copyAttributesFrom(&Old);
  New->copyMetadata(&Old, 0);
  Old.clearMetadata();
  New->splice(New->begin(), &Old);
  AttributeList Kept = AttributeList().addFnAttributes(
      Old.getContext(),
      AttrBuilder(Old.getContext(), Old.getAttributes().getFnAttrs()));
  if (Old.getReturnType() == New->getReturnType())
    Kept = Kept.addRetAttributes(
        Old.getContext(),
        AttrBuilder(Old.getContext(), Old.getAttributes().getRetAttrs()));
  for (auto [From, To] : zip(Old.args(), New->args())) {
    To.takeName(&From);
    if (From.getType()->getTypeID() == To.getType()->getTypeID())
      Kept = Kept.addParamAttributes(
          Old.getContext(), To.getArgNo(),
          AttrBuilder(Old.getContext(), From.getAttributes()));
  }
  New->setAttributes(Kept);
  return *New;
}

Function &retype(Function &Old, FunctionType *NewType) {
  if (NewType == Old.getFunctionType())
    return Old;
  Function &New = moveBody(Old, NewType);
  for (auto [From, To] : zip_equal(Old.args(), New.args())) {
    From.mutateType(To.getType());
    From.replaceAllUsesWith(&To);
  }
  Old.replaceAllUsesWith(&New);
  Old.eraseFromParent();
  return New;
}

static FunctionType *withParameter(FunctionType *T, Type *Added) {
  SmallVector<Type *> Params(T->params());
  Params.push_back(Added);
  return FunctionType::get(T->getReturnType(), Params, T->isVarArg());
}

Function &appendParameter(Function &Old, Type *Added) {
  Function &New = moveBody(Old, withParameter(Old.getFunctionType(), Added));
  for (auto [From, To] : zip(Old.args(), New.args()))
    From.replaceAllUsesWith(&To);
  Old.replaceAllUsesWith(&New);
  Old.eraseFromParent();
  return New;
}

CallInst &appendArgument(CallInst &Old, Value *Added) {
  SmallVector<Value *> Args(Old.args());
  Args.push_back(Added);
  CallInst *New = IRBuilder<>(&Old).CreateCall(
      withParameter(Old.getFunctionType(), Added->getType()),
      Old.getCalledOperand(), Args);
  New->setCallingConv(Old.getCallingConv());
  New->setAttributes(Old.getAttributes());
  replace(Old, New);
  return *New;
}

ReturnInst &returnInstead(Instruction &I) {
  BasicBlock *Block = I.getParent();
  changeToUnreachable(&I);
  IRBuilder<> B(Block->getTerminator());
  Type *Result = Block->getParent()->getReturnType();
  ReturnInst *Return = Result->isVoidTy()
                           ? B.CreateRetVoid()
                           : B.CreateRet(Constant::getNullValue(Result));
  Block->back().eraseFromParent();
  return *Return;
}

} // namespace offload::compiler
