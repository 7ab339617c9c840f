// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "host/Calls.h"

#include "WholeProgram.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace offload::compiler {

bool isCallOf(const Instruction &I, StringRef Name) {
  const auto *Call = dyn_cast<CallInst>(&I);
  return Call && Call->getCalledOperand()->getName() == Name;
}

SmallVector<CallInst *> callsIn(Function &F, StringRef Name) {
  SmallVector<CallInst *> Calls;
  for (Instruction &I : instructions(F))
    if (isCallOf(I, Name))
      Calls.push_back(cast<CallInst>(&I));
  return Calls;
}

Error inlineCall(CallInst &Call) {
  Function &Callee = *Call.getCalledFunction();
  InlineFunctionInfo Info;
  InlineResult Result = InlineFunction(Call, Info);
  if (Result.isSuccess())
    return Error::success();
  return createStringError("cannot inline " + describe(Callee) + ": " +
                           Result.getFailureReason());
}

void inlineCallsIn(Function &F, StringRef Name) {
  for (CallInst *Call : callsIn(F, Name))
    cantFail(inlineCall(*Call));
}

void replaceByInlined(CallInst &Old, Function &Callee, ArrayRef<Value *> Args) {
  CallInst *New = IRBuilder<>(&Old).CreateCall(&Callee, Args);
  Old.replaceAllUsesWith(New);
  Old.eraseFromParent();
  cantFail(inlineCall(*New));
}

} // namespace offload::compiler
