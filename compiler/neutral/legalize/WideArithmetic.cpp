// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "neutral/legalize/Legalize.h"

#include "llvm/Transforms/Utils/IntegerDivision.h"

using namespace llvm;

namespace offload::compiler {
namespace {

constexpr unsigned DoubleFractionBits = 52, DoubleBias = 1023;

bool isWide(const Value &V) {
  return V.getType()->isIntegerTy() && V.getType()->getIntegerBitWidth() > 64;
}

/// Converts the highest 64 bits, of which the last stands for all below, and
/// scales that exactly.
Value *wideToReal(IRBuilder<> &B, Value *X, Type *Real, bool IsSigned) {
  Type *T = X->getType();
  Value *IsNegative = IsSigned ? B.CreateIsNeg(X) : B.getFalse();
  X = B.CreateSelect(IsNegative, B.CreateNeg(X), X);
  Value *Upper = B.CreateLShr(X, 64);
  Value *Dropped = B.CreateSub(
      ConstantInt::get(T, T->getIntegerBitWidth()),
      B.CreateBinaryIntrinsic(Intrinsic::ctlz, Upper, B.getFalse()));
  Value *Kept = B.CreateLShr(X, Dropped);
  Value *IsInexact = B.CreateICmpNE(B.CreateShl(Kept, Dropped), X);
  Value *Word = B.CreateTrunc(Kept, B.getInt64Ty());
  Word = B.CreateOr(Word, B.CreateZExt(IsInexact, B.getInt64Ty()));
  Value *Scale = B.CreateBitCast(
      B.CreateShl(B.CreateAdd(B.CreateTrunc(Dropped, B.getInt64Ty()),
                              B.getInt64(DoubleBias)),
                  DoubleFractionBits),
      B.getDoubleTy());
  Value *Result = B.CreateFPTrunc(
      B.CreateFMul(B.CreateFPExt(B.CreateUIToFP(Word, Real), B.getDoubleTy()),
                   Scale),
      Real);
  return B.CreateSelect(IsNegative, B.CreateFNeg(Result), Result);
}

Value *realToWide(IRBuilder<> &B, Value *X, Type *T) {
  X = B.CreateFPExt(X, B.getDoubleTy());
  Value *Bits = B.CreateBitCast(X, B.getInt64Ty());
  Value *Distance =
      B.CreateSub(B.CreateAnd(B.CreateLShr(Bits, DoubleFractionBits), 0x7ff),
                  B.getInt64(DoubleBias + DoubleFractionBits));
  constexpr uint64_t Implied = uint64_t(1) << DoubleFractionBits;
  Value *Digits =
      B.CreateZExt(B.CreateOr(B.CreateAnd(Bits, Implied - 1), Implied), T);
  Value *Large = B.CreateShl(Digits, B.CreateZExt(Distance, T));
  Value *Negated = B.CreateNeg(Large);
  Large = B.CreateSelect(B.CreateIsNeg(Bits), Negated, Large);
  Value *Small = B.CreateSExt(B.CreateFPToSI(X, B.getInt64Ty()), T);
  return B.CreateSelect(B.CreateIsNeg(Distance), Small, Large);
}

bool isForWideVectors(const Instruction &I) {
  const auto HasWideElements = [](const Value *V) {
    return V->getType()->isVectorTy() &&
           V->getType()->getScalarSizeInBits() > 64;
  };
  return (I.isIntDivRem() ||
          isa<SIToFPInst, UIToFPInst, FPToSIInst, FPToUIInst>(I)) &&
         (HasWideElements(&I) || HasWideElements(I.getOperand(0)));
}

void takeElementsApart(Instruction &I) {
  IRBuilder<> B(&I);
  auto *T = cast<FixedVectorType>(I.getType());
  Value *All = PoisonValue::get(T);
  for (const unsigned Index : seq(T->getNumElements())) {
    Instruction *One = I.clone();
    One->mutateType(T->getElementType());
    for (Use &Operand : One->operands())
      Operand = B.CreateExtractElement(Operand, Index);
    All = B.CreateInsertElement(All, B.Insert(One), Index);
  }
  replace(I, All);
}

} // namespace

void expandWideArithmetic(Function &F) {
  for (Instruction *I : allOf(F))
    if (isForWideVectors(*I))
      takeElementsApart(*I);
  for (Instruction *I : allOf(F)) {
    IRBuilder<> B(I);
    if (isa<SIToFPInst, UIToFPInst>(I) && isWide(*I->getOperand(0)))
      replace(*I, wideToReal(B, I->getOperand(0), I->getType(),
                             isa<SIToFPInst>(I)));
    else if (isa<FPToSIInst, FPToUIInst>(I) && isWide(*I))
      replace(*I, realToWide(B, I->getOperand(0), I->getType()));
    else if (!I->isIntDivRem() || !isWide(*I))
      continue;
    else if (is_contained({Instruction::SDiv, Instruction::UDiv},
                          I->getOpcode()))
      expandDivision(cast<BinaryOperator>(I));
    else
      expandRemainder(cast<BinaryOperator>(I));
  }
}

} // namespace offload::compiler
