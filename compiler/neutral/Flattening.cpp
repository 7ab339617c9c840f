// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "neutral/Flattening.h"

#include "neutral/PointerCalls.h"

#include "llvm/Transforms/Utils/CallPromotionUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace offload::compiler {
namespace {

/// It holds \p F itself only if that is recursive.
FunctionSet calledFrom(Function &F) {
  FunctionSet Found;
  const auto AddCalleesOf = [&](Function &Caller) {
    for (CallInst *Call : allOf<CallInst>(Caller))
      Found.insert_range(calleesOf(*Call));
  };
  AddCalleesOf(F);
  for (size_t Next = 0; Next < Found.size(); ++Next)
    AddCalleesOf(*Found[Next]);
  return Found;
}

} // namespace

bool mayRun(Function &F, InstructionTest IsWanted) {
  const auto HasOne = [&](Function *Each) {
    return any_of(instructions(*Each), IsWanted);
  };
  return HasOne(&F) || any_of(calledFrom(F), HasOne);
}

FunctionSet flatten(Function &Kernel, InstructionTest IsWanted) {
  FunctionSet Flattened;
  Flattened.insert(&Kernel);
  // A function maps to itself if it is to be inlined, and else to its copy.
  DenseMap<Function *, Function *> Replacements;
  for (Function *F : calledFrom(Kernel)) {
    if (!mayRun(*F, IsWanted))
      continue;
    Replacements[F] = F;
    if (calledFrom(*F).contains(F))
      Flattened.insert(Replacements[F] = &copyOf(*F));
  }
  for (Function *F : Flattened)
    for (SmallVector<CallInst *> Open = allOf<CallInst>(*F); !Open.empty();) {
      CallInst &Call = *Open.pop_back_val();
      for (Function *Callee : calleesOf(Call)) {
        Function *Replacement = Replacements.lookup(Callee);
        if (!Replacement)
          continue;
        CallBase &Direct = Call.getCalledFunction()
                               ? Call
                               : promoteCallWithIfThenElse(Call, Callee);
        Direct.setCalledFunction(Replacement);
        if (Replacement != Callee)
          continue;
        InlineFunctionInfo Inlined;
        InlineFunction(Direct, Inlined);
        for (CallBase *Added : Inlined.InlinedCallSites)
          Open.push_back(cast<CallInst>(Added));
      }
    }
  return Flattened;
}

} // namespace offload::compiler
