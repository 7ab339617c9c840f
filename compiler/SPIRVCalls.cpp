// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// SPIR-V kernels have no constructors, pointers to functions or recursion.

#include "SPIRVStages.h"
#include "WholeProgram.h"
#include "level_zero/KernelABI.h"

#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

#include <map>

using namespace llvm;

namespace offload::compiler::spv {
namespace {

/// Empties a list such as llvm.global_ctors, and gives it by priority.
SmallVector<Function *> takeFunctions(Module &M, StringRef ListName) {
  GlobalVariable *List = M.getNamedGlobal(ListName);
  if (!List)
    return {};
  std::multimap<uint64_t, Function *> Sorted;
  for (Value *Entry : List->getInitializer()->operands()) {
    auto *Fields = cast<Constant>(Entry);
    Sorted.emplace(cast<ConstantInt>(Fields->getOperand(0))->getZExtValue(),
                   cast<Function>(Fields->getOperand(1)->stripPointerCasts()));
  }
  List->eraseFromParent();
  return to_vector(make_second_range(Sorted));
}

void addKernelCalling(Module &M, StringRef Name, ArrayRef<Function *> Callees) {
  IRBuilder<> B(M.getContext());
  Function *Kernel = Function::Create(FunctionType::get(B.getVoidTy(), false),
                                      GlobalValue::ExternalLinkage, Name, M);
  Kernel->setCallingConv(CallingConv::SPIR_KERNEL);
  B.SetInsertPoint(BasicBlock::Create(M.getContext(), "", Kernel));
  for (Function *Callee : Callees)
    B.CreateCall(Callee)->setCallingConv(Callee->getCallingConv());
  B.CreateRetVoid();
}

/// Aligned, since a pointer to a member function uses the lowest bit.
uint64_t numberAt(size_t Index) { return 16 * (Index + 1); }

/// Turns the call into a switch over the functions that have its type.
void dispatch(CallInst &Call, ArrayRef<Function *> Candidates) {
  BasicBlock *Before = Call.getParent();
  BasicBlock *After = Before->splitBasicBlock(&Call);
  auto AddBlock = [&] {
    return BasicBlock::Create(Call.getContext(), "", After->getParent(), After);
  };
  IRBuilder<> B(AddBlock());
  BasicBlock *Unknown = B.CreateUnreachable()->getParent();
  Before->getTerminator()->eraseFromParent();
  B.SetInsertPoint(Before);
  SwitchInst *Choice = B.CreateSwitch(
      B.CreatePtrToInt(Call.getCalledOperand(), B.getInt64Ty()), Unknown);
  PHINode *Result = nullptr;
  if (!Call.use_empty()) {
    Result = PHINode::Create(Call.getType(), 0, "", After->begin());
    Call.replaceAllUsesWith(Result);
  }
  for (auto [Index, Callee] : enumerate(Candidates)) {
    if (Callee->getFunctionType() != Call.getFunctionType())
      continue;
    B.SetInsertPoint(AddBlock());
    Choice->addCase(B.getInt64(numberAt(Index)), B.GetInsertBlock());
    auto *Direct = B.Insert(cast<CallInst>(Call.clone()));
    Direct->setCalledFunction(Callee);
    Direct->setCallingConv(Callee->getCallingConv());
    B.CreateBr(After);
    if (Result)
      Result->addIncoming(Direct, B.GetInsertBlock());
  }
  Call.eraseFromParent();
  EliminateUnreachableBlocks(*Before->getParent());
}

/// The program is whole, so a number can stand for each function's address.
void numberFunctions(Module &M) {
  SmallVector<Function *> Taken;
  for (Function &F : M) {
    F.removeDeadConstantUsers();
    if (F.hasAddressTaken())
      Taken.push_back(&F);
  }
  auto IsIndirect = [](Instruction &I) {
    return isa<CallInst>(I) && !cast<CallInst>(I).isInlineAsm() &&
           !isa<Function>(cast<CallInst>(I).getCalledOperand());
  };
  for (Function &F : M)
    for (auto Next = inst_begin(F);
         (Next = find_if(instructions(F), IsIndirect)) != inst_end(F);)
      dispatch(cast<CallInst>(*Next), Taken);

  for (auto [Index, F] : enumerate(Taken)) {
    SmallVector<CallInst *> Calls = callsOf(F);
    Constant *Number =
        ConstantInt::get(Type::getInt64Ty(M.getContext()), numberAt(Index));
    for (User *Each : to_vector(F->users()))
      if (isa<AddrSpaceCastOperator>(Each))
        Each->replaceAllUsesWith(
            ConstantExpr::getIntToPtr(Number, Each->getType()));
    F->replaceAllUsesWith(ConstantExpr::getIntToPtr(Number, F->getType()));
    for (CallInst *Call : Calls)
      Call->setCalledOperand(F);
  }
}

/// Moves the numbers out of the code's address space, which needs an extension.
void retypeNumbers(Function &F) {
  IRBuilder<> B(F.getContext());
  Type *Old = B.getPtrTy(F.getDataLayout().getProgramAddressSpace());
  Type *New = B.getPtrTy(Global);
  for (Instruction &I : make_early_inc_range(instructions(F)))
    if (isa<AddrSpaceCastInst>(I) &&
        (I.getType() == Old || I.getOperand(0)->getType() == Old)) {
      B.SetInsertPoint(&I);
      I.replaceAllUsesWith(B.CreateIntToPtr(
          B.CreatePtrToInt(I.getOperand(0), B.getInt64Ty()), I.getType()));
      I.eraseFromParent();
    }
  for (Instruction &I : instructions(F)) {
    if (I.getType() == Old)
      I.mutateType(New);
    for (Use &Operand : I.operands())
      if (isa<Constant>(Operand) && !isa<Function>(Operand) &&
          Operand->getType() == Old)
        Operand = ConstantExpr::getIntToPtr(
            ConstantFoldCastOperand(Instruction::PtrToInt,
                                    cast<Constant>(Operand), B.getInt64Ty(),
                                    F.getDataLayout()),
            New);
  }
}

} // namespace

void redirectAtExit(Module &M) {
  for (CallInst *Call : callsOf(M.getFunction("atexit"))) {
    auto *Handler =
        dyn_cast<Function>(Call->getArgOperand(0)->stripPointerCasts());
    if (!Handler)
      continue;
    IRBuilder<> B(M.getContext());
    Constant *Null = Constant::getNullValue(B.getPtrTy(Generic));
    Function *Adapter = Function::Create(
        FunctionType::get(B.getVoidTy(), {Null->getType()}, false),
        GlobalValue::InternalLinkage, "", M);
    B.SetInsertPoint(BasicBlock::Create(M.getContext(), "", Adapter));
    B.CreateCall(Handler)->setCallingConv(Handler->getCallingConv());
    B.CreateRetVoid();
    B.SetInsertPoint(Call);
    Call->replaceAllUsesWith(
        B.CreateCall(M.getOrInsertFunction("__cxa_atexit", Call->getType(),
                                           Adapter->getType(), Null->getType()),
                     {Adapter, Null}));
    Call->eraseFromParent();
  }
}

void addLifetimeKernels(Module &M) {
  // finishKernels drops those that stay empty.
  addKernelCalling(M, spirv::ConstructorKernel,
                   takeFunctions(M, "llvm.global_ctors"));
  addKernelCalling(M, spirv::DestructorKernel,
                   to_vector(reverse(takeFunctions(M, "llvm.global_dtors"))));
  removeFromUsedLists(M, [](Constant *) { return true; });
  for (GlobalAlias &Alias : make_early_inc_range(M.aliases())) {
    Alias.replaceAllUsesWith(Alias.getAliasee());
    Alias.eraseFromParent();
  }
}

Error inlineEverything(Module &M, const Backend &Target) {
  for (Function &F : M) {
    if (F.isDeclaration())
      continue;
    F.removeFnAttr(Attribute::OptimizeNone);
    F.removeFnAttr(Attribute::NoInline);
    F.addFnAttr(Attribute::AlwaysInline);
    for (CallInst *Call : callsOf(&F))
      Call->removeFnAttr(Attribute::NoInline);
  }
  // Most indirect calls turn out to be direct.
  constexpr StringRef Inlining =
      "function(sroa),always-inline,function(sroa,infer-address-spaces,sroa,"
      "early-cse,instsimplify,simplifycfg),globaldce";
  Target.run(M, Inlining);
  numberFunctions(M);
  Target.run(M, Inlining);

  for (Function &F : M) {
    if (!F.isDeclaration() && !callsOf(&F).empty())
      return createStringError(
          "the function " + describe(F) +
          (F.isVarArg() ? " is variadic" : " is recursive") +
          ", which SPIR-V does not allow");
    for (Instruction &I : instructions(F))
      if (auto *Call = dyn_cast<CallInst>(&I); Call && Call->isInlineAsm())
        return createStringError("the kernel " + describe(F) +
                                 " has inline assembly, which SPIR-V lacks");
    retypeNumbers(F);
  }
  return Error::success();
}

} // namespace offload::compiler::spv
