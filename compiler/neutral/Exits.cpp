// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What is not inlined into its kernel, because it is recursive or called
// through a pointer, gets a flag as a further parameter and sets it on its way
// out.

#include "neutral/Exits.h"

#include "neutral/Program.h"

#include "llvm/IR/AttributeMask.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace offload::compiler {
namespace {

/// It now returns in any case, at times with a meaningless value.
AttributeList withoutPromises(AttributeList List, LLVMContext &Context) {
  return List.removeFnAttribute(Context, Attribute::NoReturn)
      .removeFnAttribute(Context, Attribute::Memory)
      .removeRetAttributes(Context, AttributeFuncs::getUBImplyingAttributes());
}

Function &addFlagParameter(Function &Old, Type *FlagPointer) {
  Function &New = appendParameter(Old, FlagPointer);
  New.setAttributes(withoutPromises(New.getAttributes(), New.getContext()));
  return New;
}

void passFlag(CallInst &Old, Value *Flag) {
  CallInst &New = appendArgument(Old, Flag);
  New.setAttributes(withoutPromises(New.getAttributes(), New.getContext()));
  Instruction *Next = New.getNextNode();
  IRBuilder<> B(Next);
  Value *IsSet = B.CreateIsNotNull(B.CreateLoad(B.getInt8Ty(), Flag));
  returnInstead(*SplitBlockAndInsertIfThen(IsSet, Next, /*Unreachable=*/true));
}

void lowerExits(Function &F, const FunctionSet &Flagged) {
  IRBuilder<> B(&F.getEntryBlock(), F.getEntryBlock().begin());
  Value *Flag = nullptr;
  if (isKernel(F)) {
    Flag = addVariable(B, B.getInt8Ty());
    B.CreateStore(B.getInt8(0), Flag);
  } else {
    Flag = F.getArg(F.arg_size() - 1);
  }
  for (CallInst *Call : allOf<CallInst>(F)) {
    auto *Callee = dyn_cast<Function>(Call->getCalledOperand());
    if (Callee ? Flagged.contains(Callee) : !Call->isInlineAsm())
      passFlag(*Call, Flag);
  }
  if (!isKernel(F))
    for (CallInst *Exit : callsOf(F, Op::Exit))
      IRBuilder<>(Exit).CreateStore(B.getInt8(1), Flag);
  returnAtExits(F);
}

} // namespace

void returnAtExits(Function &F) {
  // From the back, since each takes the rest of its block along.
  for (auto Exits = callsOf(F, Op::Exit); !Exits.empty();)
    returnInstead(*Exits.pop_back_val());
}

void lowerExitsToReturns(Module &M) {
  if (functionsCalling(M, Op::Exit).empty())
    return;
  inlineUpTo(M, functionsCalling(M, Op::Exit));
  for (Function *Kernel : functionsCalling(M, Op::Exit))
    if (isKernel(*Kernel))
      returnAtExits(*Kernel);

  FunctionSet Affected = functionsCalling(M, Op::Exit);
  if (Affected.empty())
    return;
  // Every call through a pointer passes a flag, so each such callee takes one.
  for (Function &F : M)
    if (!F.isDeclaration() &&
        (F.hasAddressTaken() ||
         any_of(allOf<CallInst>(F), std::mem_fn(&CallInst::isIndirectCall))))
      Affected.insert(&F);
  Type *FlagPointer = M.getDataLayout().getAllocaPtrType(M.getContext());
  FunctionSet Flagged;
  for (Function *F : Callers(M).reaching(std::move(Affected)))
    Flagged.insert(isKernel(*F) ? F : &addFlagParameter(*F, FlagPointer));
  for (Function *F : Flagged)
    lowerExits(*F, Flagged);
}

} // namespace offload::compiler
