// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A bfloat is the upper half of a float.

#include "neutral/legalize/Legalize.h"

#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace offload::compiler {
namespace {

bool isBFloat(const Value *V) {
  return V->getType()->getScalarType()->isBFloatTy();
}

Type *likeWith(const Value *V, Type *Element) {
  return V->getType()->getWithNewType(Element);
}

Value *widenBFloat(IRBuilder<> &B, Value *X) {
  Value *Bits = B.CreateZExt(B.CreateBitCast(X, likeWith(X, B.getInt16Ty())),
                             likeWith(X, B.getInt32Ty()));
  return B.CreateBitCast(B.CreateShl(Bits, 16), likeWith(X, B.getFloatTy()));
}

/// The bits of a float that rounds as \p X would, for it is odd if inexact.
Value *floatBitsOf(IRBuilder<> &B, Value *X) {
  Type *Word = likeWith(X, B.getInt32Ty());
  Value *Rounded = B.CreateFPCast(X, likeWith(X, B.getFloatTy()));
  Value *Bits = B.CreateBitCast(Rounded, Word);
  if (!X->getType()->getScalarType()->isDoubleTy())
    return Bits;
  Value *Size = B.CreateUnaryIntrinsic(Intrinsic::fabs, X);
  Value *RoundedSize = B.CreateUnaryIntrinsic(
      Intrinsic::fabs, B.CreateFPExt(Rounded, X->getType()));
  Bits =
      B.CreateSub(Bits, B.CreateZExt(B.CreateFCmpOGT(RoundedSize, Size), Word));
  return B.CreateOr(Bits,
                    B.CreateZExt(B.CreateFCmpONE(RoundedSize, Size), Word));
}

Value *narrowToBFloat(IRBuilder<> &B, Value *X) {
  Value *Bits = floatBitsOf(B, X);
  Value *Upper = B.CreateLShr(Bits, 16);
  Value *Half = B.CreateAdd(B.CreateAnd(Upper, 1),
                            ConstantInt::get(Bits->getType(), 0x7fff));
  Value *Nearest = B.CreateLShr(B.CreateAdd(Bits, Half), 16);
  Value *QuietNaN = B.CreateOr(Upper, 0x40);
  Value *Result = B.CreateSelect(B.CreateFCmpUNO(X, X), QuietNaN, Nearest);
  return B.CreateBitCast(B.CreateTrunc(Result, likeWith(X, B.getInt16Ty())),
                         likeWith(X, B.getBFloatTy()));
}

bool computes(const Instruction &I) {
  if (const auto *Call = dyn_cast<IntrinsicInst>(&I))
    return isTriviallyVectorizable(Call->getIntrinsicID());
  return isa<BinaryOperator, UnaryOperator, FCmpInst>(I) ||
         (isa<CastInst>(I) && !isa<BitCastInst>(I));
}

Value *computeWider(IRBuilder<> &B, Instruction &I) {
  auto *Call = dyn_cast<CallInst>(&I);
  const auto Args =
      map_to_vector(Call ? Call->args() : I.operands(), [&](Value *Operand) {
        return isBFloat(Operand) ? widenBFloat(B, Operand) : Operand;
      });
  if (isa<FPExtInst>(I))
    return B.CreateFPExt(Args[0], I.getType());
  if (isa<FPTruncInst>(I))
    return Args[0];
  Type *T = !isBFloat(&I)      ? I.getType()
            : isa<CastInst>(I) ? likeWith(&I, B.getDoubleTy())
                               : likeWith(&I, B.getFloatTy());
  if (Call)
    return B.CreateIntrinsic(T, Call->getIntrinsicID(), Args);
  Instruction *Wider = I.clone();
  Wider->mutateType(T);
  for (auto [Operand, Arg] : zip_equal(Wider->operands(), Args))
    Operand = Arg;
  return B.Insert(Wider);
}

} // namespace

void expandBFloat(Function &F) {
  for (Instruction *I : allOf(F)) {
    if (!computes(*I) || (!isBFloat(I) && none_of(I->operands(), isBFloat)))
      continue;
    IRBuilder<> B(I);
    Value *Result = computeWider(B, *I);
    replace(*I, isBFloat(I) ? narrowToBFloat(B, Result) : Result);
  }
}

} // namespace offload::compiler
