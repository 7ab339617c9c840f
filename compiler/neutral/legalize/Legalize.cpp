// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "neutral/legalize/Legalize.h"

#include "base/Backend.h"

#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/ReplaceConstant.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace offload::compiler {
namespace {

/// The steps look into instructions only.
void unfoldConstants(Function &F) {
  SmallSetVector<Constant *, 8> Expressions;
  for (Instruction &I : instructions(F))
    for (Value *Operand : I.operands())
      if (auto *Expression = dyn_cast<ConstantExpr>(Operand);
          Expression && !isLegal(*Expression->getType()))
        Expressions.insert(Expression);
  if (!Expressions.empty())
    convertUsersOfConstantsToInstructions(Expressions.getArrayRef(), &F,
                                          /*RemoveDeadConstants=*/false,
                                          /*IncludeSelf=*/true);
}

void splitCompareExchange(AtomicCmpXchgInst &Swap) {
  Swap.setWeak(false);
  const auto Uses = to_vector(make_pointer_range(Swap.uses()));
  IRBuilder<> B(Swap.getNextNode());
  Value *Found = B.CreateExtractValue(&Swap, 0);
  Value *Pair = B.CreateInsertValue(
      B.CreateInsertValue(PoisonValue::get(Swap.getType()), Found, 0),
      B.CreateICmpEQ(Found, Swap.getCompareOperand()), 1);
  for (Use *Each : Uses)
    Each->set(Pair);
}

bool hasLegalTypes(const CallBase &Call) {
  const Intrinsic::ID Id = Call.getIntrinsicID();
  const auto Suits = [&](Type *T) {
    if (isTriviallyVectorizable(Id))
      T = T->getScalarType();
    return T->isVoidTy() || isLegal(*T);
  };
  return Suits(Call.getType()) &&
         all_of(Call.getFunctionType()->params(), Suits);
}

} // namespace

bool isLegal(const Type &T) {
  if (T.isIntegerTy())
    return is_contained({1U, 8U, 16U, 32U, 64U}, T.getIntegerBitWidth());
  return T.isPointerTy() || T.isHalfTy() || T.isFloatTy() || T.isDoubleTy();
}

Error legalize(Function &F) {
  removeUnreachableBlocks(F);
  unfoldConstants(F);
  expandIntrinsics(F);
  for (AtomicCmpXchgInst *Swap : allOf<AtomicCmpXchgInst>(F))
    splitCompareExchange(*Swap);
  for (CallBase *Call : allOf<CallBase>(F))
    if (!hasLegalTypes(*Call))
      return refuse(*Call, "the call of '" +
                               Call->getCalledOperand()->getName() +
                               "' is not supported");
  splitComposites(F);
  expandWideArithmetic(F);
  // That counts leading zeros.
  expandIntrinsics(F);
  if (any_of(allOf<SwitchInst>(F), [](const SwitchInst *Choice) {
        const Type &T = *Choice->getCondition()->getType();
        return !isLegal(T) || T.isIntegerTy(1);
      }))
    runPasses(F, "lower-switch");
  splitIntegers(F);
  for (Instruction &I : instructions(F))
    if (!I.getType()->isVoidTy() && !isLegal(*I.getType()) &&
        !isa<AtomicCmpXchgInst>(I))
      return refuse(I, Twine("the type of this ") + I.getOpcodeName() +
                           " is not supported");
  return Error::success();
}

} // namespace offload::compiler
