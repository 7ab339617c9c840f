// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// SPIR-V kernels have no pointers to functions, and no recursion.

#include "targets/spirv/Stages.h"

#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace offload::compiler::spirv {
namespace {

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
  B.CreateIntrinsic(Intrinsic::trap, {});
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
}

/// The program is whole, so a number can stand for each function's address.
/// Gives false if there was nothing to do.
bool numberFunctions(Module &M) {
  SmallVector<Function *> Taken;
  for (Function &F : M) {
    F.removeDeadConstantUsers();
    if (F.hasAddressTaken())
      Taken.push_back(&F);
  }
  bool HasChanged = !Taken.empty();
  for (Function &F : M) {
    for (CallInst *Call : allOf<CallInst>(F))
      if (!Call->isInlineAsm() && !Call->getCalledFunction()) {
        dispatch(*Call, Taken);
        HasChanged = true;
      }
    if (HasChanged && !F.isDeclaration())
      EliminateUnreachableBlocks(F);
  }

  for (auto [Index, F] : enumerate(Taken)) {
    const SmallVector<CallInst *> Calls = callsOf(F);
    F->replaceAllUsesWith(ConstantExpr::getIntToPtr(
        ConstantInt::get(Type::getInt64Ty(M.getContext()), numberAt(Index)),
        F->getType()));
    for (CallInst *Call : Calls)
      Call->setCalledOperand(F);
  }
  return HasChanged;
}

} // namespace

Error inlineEverything(Module &M, const Backend &Target) {
  // Most calls through pointers turn out to be direct, so they come second.
  do {
    inlineUpTo(M, {from_range, make_pointer_range(M)});
    if (Error Err = Target.simplify(M))
      return Err;
    if (!Target.optimizes())
      Target.run(M, "function(sroa,instsimplify,simplifycfg),globaldce");
  } while (numberFunctions(M));

  for (Function &F : M)
    for (CallInst *Call : allOf<CallInst>(F))
      if (const Function *Callee = Call->getCalledFunction();
          Callee && !Callee->isDeclaration() && !isKernel(F))
        return refuse(*Call, "the call of " + describe(*Callee) +
                                 " is recursive, which SPIR-V does not allow");
  return Error::success();
}

} // namespace offload::compiler::spirv
