// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A bfloat is the upper half of a float. An inexact result on the way to one is
// made odd, so that it rounds as the exact result would.

#include "neutral/BFloat.h"

#include "neutral/legalize/Legalize.h"

#include "llvm/Analysis/VectorUtils.h"
#include "llvm/CodeGen/AtomicExpandUtils.h"
#include "llvm/IR/AttributeMask.h"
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

/// The odd one of the two numbers around the exact result, of which \p Rounded
/// is one. \p Excess has the sign of what it lacks.
Value *roundedToOdd(IRBuilder<> &B, Value *Rounded, Value *Excess) {
  Type *Word =
      likeWith(Rounded, B.getIntNTy(Rounded->getType()->getScalarSizeInBits()));
  Value *Bits = B.CreateBitCast(Rounded, Word);
  Value *Zero = ConstantFP::getZero(Excess->getType());
  Value *IsInexact = B.CreateFCmpONE(Excess, Zero);
  Value *IsNegative = B.CreateIsNeg(Bits);
  Value *IsTooLarge = B.CreateXor(IsNegative, B.CreateFCmpOLT(Excess, Zero));
  Value *Odd = B.CreateOr(B.CreateSub(Bits, B.CreateZExt(IsTooLarge, Word)), 1);
  return B.CreateBitCast(B.CreateSelect(IsInexact, Odd, Bits),
                         Rounded->getType());
}

Value *floatBitsOf(IRBuilder<> &B, Value *X) {
  Value *Rounded = B.CreateFPCast(X, likeWith(X, B.getFloatTy()));
  if (X->getType()->getScalarType()->isDoubleTy())
    Rounded = roundedToOdd(
        B, Rounded, B.CreateFSub(X, B.CreateFPExt(Rounded, X->getType())));
  return B.CreateBitCast(Rounded, likeWith(X, B.getInt32Ty()));
}

/// In double the product is exact, and Knuth's two-sum gives the sum's error.
Value *multiplyAndAdd(IRBuilder<> &B, ArrayRef<Value *> Floats) {
  const auto Args = map_to_vector(Floats, [&](Value *X) {
    return B.CreateFPExt(X, likeWith(X, B.getDoubleTy()));
  });
  Value *Product = B.CreateFMul(Args[0], Args[1]), *Addend = Args[2];
  Value *Sum = B.CreateFAdd(Product, Addend);
  Value *Added = B.CreateFSub(Sum, Product);
  Value *OfProduct = B.CreateFSub(Product, B.CreateFSub(Sum, Added));
  return roundedToOdd(B, Sum,
                      B.CreateFAdd(OfProduct, B.CreateFSub(Addend, Added)));
}

constexpr unsigned FloatDigits = 24;

Value *integerToFloat(IRBuilder<> &B, Value *X, bool IsSigned) {
  Type *T = X->getType(), *Float = likeWith(X, B.getFloatTy());
  if (T->getScalarSizeInBits() > FloatDigits) {
    Value *Size =
        IsSigned ? B.CreateBinaryIntrinsic(Intrinsic::abs, X, B.getFalse()) : X;
    Value *Count = B.CreateSub(
        ConstantInt::get(T, T->getScalarSizeInBits()),
        B.CreateBinaryIntrinsic(Intrinsic::ctlz,
                                B.CreateLShr(Size, FloatDigits), B.getFalse()));
    Value *Dropped =
        B.CreateNot(B.CreateShl(Constant::getAllOnesValue(T), Count));
    // Any dropped bit carries into the last one that is kept.
    Value *Carried = B.CreateAdd(B.CreateAnd(X, Dropped), Dropped);
    Value *Sticky = B.CreateOr(X, Carried);
    X = B.CreateAnd(Sticky, B.CreateNot(Dropped));
  }
  return IsSigned ? B.CreateSIToFP(X, Float) : B.CreateUIToFP(X, Float);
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

bool isFused(const Instruction &I) {
  const auto *Call = dyn_cast<IntrinsicInst>(&I);
  return Call && Call->getIntrinsicID() == Intrinsic::fma;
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
  if (isa<SIToFPInst, UIToFPInst>(I))
    return integerToFloat(B, Args[0], isa<SIToFPInst>(I));
  if (isFused(I))
    return multiplyAndAdd(B, Args);
  Type *T = isBFloat(&I) ? likeWith(&I, B.getFloatTy()) : I.getType();
  if (Call)
    return B.CreateIntrinsic(T, Call->getIntrinsicID(), Args);
  Instruction *Wider = I.clone();
  Wider->mutateType(T);
  for (auto [Operand, Arg] : zip_equal(Wider->operands(), Args))
    Operand = Arg;
  return B.Insert(Wider);
}

void expandComputation(Instruction &I) {
  IRBuilder<> B(&I);
  Value *Result = computeWider(B, I);
  replace(I, isBFloat(&I) ? narrowToBFloat(B, Result) : Result);
}

bool touchesBFloat(const Instruction &I) {
  return isBFloat(&I) || any_of(I.operands(), isBFloat);
}

void swapBits(IRBuilderBase &B, Value *Address, Value *Old, Value *New,
              Align Alignment, AtomicOrdering Ordering, SyncScope::ID Scope,
              Value *&Succeeded, Value *&Found, Instruction *) {
  Type *Bits = B.getIntNTy(Old->getType()->getPrimitiveSizeInBits());
  Value *OldBits = B.CreateBitCast(Old, Bits);
  Value *Pair = B.CreateAtomicCmpXchg(
      Address, OldBits, B.CreateBitCast(New, Bits), Alignment, Ordering,
      AtomicOrdering::Monotonic, Scope);
  Succeeded = B.CreateExtractValue(Pair, 1);
  Found = B.CreateBitCast(B.CreateExtractValue(Pair, 0), Old->getType());
}

/// Leaves the type only in instructions that move it.
Error expandComputations(Function &F) {
  for (AtomicRMWInst *Update : allOf<AtomicRMWInst>(F))
    if (isBFloat(Update) && Update->isFloatingPointOperation())
      expandAtomicRMWToCmpXchg(Update, swapBits);
  expandIntrinsics(F, touchesBFloat);
  for (Instruction *I : allOf(F))
    if (touchesBFloat(*I) && computes(*I))
      expandComputation(*I);
    else if (touchesBFloat(*I) && isa<IntrinsicInst>(I))
      return refuse(*I, describe(*cast<CallInst>(I)->getCalledFunction()) +
                            " is not supported");
  return Error::success();
}

Type *withBits(Type *T) {
  return mapScalars(T, [](Type *Scalar) -> Type * {
    return Scalar->isBFloatTy() ? Type::getInt16Ty(Scalar->getContext())
                                : Scalar;
  });
}

Constant *withBits(Constant *C) {
  Type *T = withBits(C->getType());
  if (T == C->getType())
    return C;
  if (!T->isAggregateType())
    return ConstantExpr::getBitCast(C, T);
  SmallVector<Constant *> Parts;
  while (Constant *Part = C->getAggregateElement(Parts.size()))
    Parts.push_back(withBits(Part));
  return T->isStructTy() ? ConstantStruct::get(cast<StructType>(T), Parts)
                         : ConstantArray::get(cast<ArrayType>(T), Parts);
}

/// Integers have no classes.
AttributeList withoutClasses(AttributeList List, LLVMContext &Context) {
  for (const unsigned Index : List.indexes())
    List = List.removeAttributeAtIndex(Context, Index, Attribute::NoFPClass);
  return List;
}

void moveBits(Instruction &I) {
  if (isa<FPMathOperator>(I) && withBits(I.getType()) != I.getType()) {
    I.copyFastMathFlags(FastMathFlags());
    I.dropUnknownNonDebugMetadata();
  }
  I.mutateType(withBits(I.getType()));
  for (Use &Operand : I.operands())
    if (auto *Given = dyn_cast<Constant>(Operand))
      Operand = withBits(Given);
  if (auto *Call = dyn_cast<CallInst>(&I))
    if (auto *T = cast<FunctionType>(withBits(Call->getFunctionType()));
        T != Call->getFunctionType()) {
      Call->mutateFunctionType(T);
      Call->setAttributes(
          withoutClasses(Call->getAttributes(), I.getContext()));
    }
}

} // namespace

Error removeBFloat(Module &M) {
  for (Function &F : M)
    if (Error Err = expandComputations(F))
      return Err;
  for (Function *F : to_vector(make_pointer_range(M))) {
    auto *T = cast<FunctionType>(withBits(F->getFunctionType()));
    if (!F->isDeclaration() && T != F->getFunctionType()) {
      F->setAttributes(withoutClasses(F->getAttributes(), M.getContext()));
      F = &retype(*F, T);
    }
    for (Instruction &I : instructions(*F))
      moveBits(I);
    for (BitCastInst *Cast : allOf<BitCastInst>(*F))
      if (Cast->getSrcTy() == Cast->getDestTy())
        replace(*Cast, Cast->getOperand(0));
  }
  return Error::success();
}

void roundBFloatOnce(Function &F, BFloatInstructions Has) {
  for (Instruction *I : allOf(F))
    if (isBFloat(I) &&
        ((isFused(*I) && !Has.FusedMultiplyAdd) ||
         (isa<SIToFPInst, UIToFPInst>(I) && !Has.FromIntegers &&
          I->getOperand(0)->getType()->getScalarSizeInBits() > FloatDigits)))
      expandComputation(*I);
}

} // namespace offload::compiler
