// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "front/NVVM.h"

#include "base/Backend.h"
#include "neutral/Operations.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InlineAsm.h"

using namespace llvm;

namespace offload::compiler {
namespace {

alignas(4) constexpr unsigned char StandIns[] = {
#include "NVVMStandIns.inc"
};

/// The architecture whose intrinsics have stand-ins.
constexpr unsigned ImitatedArchitecture = 700;

/// What clang's own <gpuintrin.h> has beside intrinsics.
void translateSpecialCall(CallInst &Call) {
  IRBuilder<> B(&Call);
  if (auto *Assembly = dyn_cast<InlineAsm>(Call.getCalledOperand())) {
    if (Assembly->getAsmString().starts_with("nanosleep.") &&
        Call.getType()->isVoidTy())
      replace(Call, createCall(B, Op::Yield));
    return;
  }
  const StringRef Name = Call.getCalledOperand()->getName();
  StringRef Question;
  if ((Name == "llvm.nvvm.reflect" || Name == "__nvvm_reflect") &&
      getConstantStringInfo(Call.getArgOperand(0)->stripPointerCasts(),
                            Question))
    replace(Call,
            B.getInt32(Question == "__CUDA_ARCH" ? ImitatedArchitecture : 0));
}

std::string standInName(const Function &Intrinsic) {
  return ("offload." + Intrinsic.getName()).str();
}

void callStandIn(CallInst &Call, StringRef Name, Type *Given) {
  IRBuilder<> B(&Call);
  Value *Result = callNamed(B, Name, Given, SmallVector<Value *>(Call.args()));
  if (Call.getType()->isStructTy()) {
    Value *Low = B.CreateTrunc(Result, B.getInt32Ty());
    Value *Predicate = B.CreateIsNotNull(B.CreateLShr(Result, 32));
    Result = B.CreateInsertValue(PoisonValue::get(Call.getType()), Low, 0);
    Result = B.CreateInsertValue(Result, Predicate, 1);
  }
  replace(Call, Result);
}

} // namespace

Error translateNVVM(Module &M) {
  for (Function &F : M)
    for (CallInst *Call : allOf<CallInst>(F))
      translateSpecialCall(*Call);

  SmallVector<Function *> Intrinsics;
  for (Function &F : M)
    if (F.getName().starts_with("llvm.nvvm.") && !F.use_empty())
      Intrinsics.push_back(&F);
  if (Intrinsics.empty())
    return Error::success();
  for (const Function *Each : Intrinsics)
    M.getOrInsertFunction(standInName(*Each), Type::getVoidTy(M.getContext()));
  if (Error Err = linkNeeded(M, StandIns))
    return Err;
  for (Function *Each : Intrinsics) {
    Function *StandIn = M.getFunction(standInName(*Each));
    if (StandIn->isDeclaration())
      continue;
    StandIn->addFnAttr(Attribute::AlwaysInline);
    for (CallInst *Call : callsOf(Each))
      callStandIn(*Call, StandIn->getName(), StandIn->getReturnType());
  }
  return Error::success();
}

} // namespace offload::compiler
