// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Gives a GPU's operations their meaning on a CPU.

#include "Backend.h"
#include "host/Stages.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace offload::compiler {
namespace {

alignas(4) constexpr unsigned char RuntimeBitcode[] = {
#include "HostRuntime.inc"
};

/// The architecture whose operations the runtime has.
constexpr unsigned ImitatedArchitecture = 700;

void replace(Instruction &Old, Value *New) {
  Old.replaceAllUsesWith(New);
  Old.eraseFromParent();
}

/// Division by zero, or an overflowing one, gives some value on a GPU, and a
/// signal on a CPU.
void guardDivision(Instruction &Division) {
  IRBuilder<> B(&Division);
  Type *T = Division.getType();
  Value *Divisor = Division.getOperand(1);
  if (auto *Known = dyn_cast<ConstantInt>(Divisor);
      Known && !Known->isZero() && !Known->isMinusOne())
    return;
  Value *Faults = B.CreateIsNull(Divisor);
  if (is_contained({Instruction::SDiv, Instruction::SRem},
                   Division.getOpcode())) {
    Value *Lowest =
        ConstantInt::get(T, APInt::getSignedMinValue(T->getScalarSizeInBits()));
    Value *IsLowest = B.CreateICmpEQ(Division.getOperand(0), Lowest);
    Value *Negates = B.CreateICmpEQ(Divisor, Constant::getAllOnesValue(T));
    Faults = B.CreateOr(Faults, B.CreateAnd(IsLowest, Negates));
  }
  Division.setOperand(1,
                      B.CreateSelect(Faults, ConstantInt::get(T, 1), Divisor));
}

void lowerCall(CallInst &Call) {
  IRBuilder<> B(&Call);
  if (auto *Assembly = dyn_cast<InlineAsm>(Call.getCalledOperand())) {
    // The only assembly in <gpuintrin.h>.
    if (Assembly->getAsmString().starts_with("nanosleep.") &&
        Call.getType()->isVoidTy())
      replace(Call,
              B.CreateIntrinsic(Intrinsic::nvvm_nanosleep, {B.getInt32(0)}));
    return;
  }
  StringRef Name = Call.getCalledOperand()->getName();
  StringRef Question;
  if ((Name == "llvm.nvvm.reflect" || Name == "__nvvm_reflect") &&
      getConstantStringInfo(Call.getArgOperand(0)->stripPointerCasts(),
                            Question))
    replace(Call,
            B.getInt32(Question == "__CUDA_ARCH" ? ImitatedArchitecture : 0));
}

void lowerInstruction(Instruction &I) {
  if (auto *Call = dyn_cast<CallInst>(&I))
    lowerCall(*Call);
  else if (I.isIntDivRem())
    guardDivision(I);
  else if (getAtomicSyncScopeID(&I).value_or(SyncScope::System) >
           SyncScope::System)
    setAtomicSyncScopeID(&I, SyncScope::System);
}

void callStandIn(CallInst &Call, Function &StandIn) {
  IRBuilder<> B(&Call);
  Value *Result = B.CreateCall(&StandIn, SmallVector<Value *>(Call.args()));
  if (Call.getType()->isStructTy()) {
    Value *Low = B.CreateTrunc(Result, B.getInt32Ty());
    Value *Predicate = B.CreateIsNotNull(B.CreateLShr(Result, 32));
    Result = B.CreateInsertValue(PoisonValue::get(Call.getType()), Low, 0);
    Result = B.CreateInsertValue(Result, Predicate, 1);
  }
  replace(Call, Result);
}

} // namespace

Error lowerOperations(Module &M) {
  for (Function &F : M) {
    // The work-item loop is only fast with the kernel inside it.
    F.removeFnAttr(Attribute::OptimizeNone);
    if (!F.isDeclaration())
      EliminateUnreachableBlocks(F);
    for (Instruction &I : make_early_inc_range(instructions(F)))
      lowerInstruction(I);
  }

  StringRef Bytes(reinterpret_cast<const char *>(RuntimeBitcode),
                  sizeof(RuntimeBitcode));
  auto Runtime = parseBitcodeFile({Bytes, "host runtime"}, M.getContext());
  if (!Runtime)
    return Runtime.takeError();
  if (Error Err = linkInto(M, std::move(*Runtime), /*OnlyNeeded=*/false))
    return Err;

  for (Function &F : M) {
    Function *StandIn = M.getFunction((OFFLOAD_STAND_IN + F.getName()).str());
    if (StandIn && F.isIntrinsic())
      for (CallInst *Call : callsOf(&F))
        callStandIn(*Call, *StandIn);
  }
  for (Function &F : M)
    if (F.getName().starts_with(OFFLOAD_STAND_IN "llvm."))
      F.setLinkage(GlobalValue::InternalLinkage);
  return Error::success();
}

} // namespace offload::compiler
