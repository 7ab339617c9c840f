// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Spells intrinsics with plain instructions, for any width and for vectors.

#include "neutral/legalize/Legalize.h"

#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/Transforms/Utils/LoopUtils.h"
#include "llvm/Transforms/Utils/LowerMemIntrinsics.h"

#include <cmath>

using namespace llvm;

namespace offload::compiler {
namespace {

/// Larger ones stay calls.
constexpr uint64_t MaxUnrolledPieces = 32;

class Expander {
public:
  explicit Expander(IntrinsicInst &Call)
      : Call(Call), B(&Call), X(Call.getArgOperand(0)),
        Y(Call.arg_size() > 1 ? Call.getArgOperand(1) : nullptr),
        T(X->getType()), Width(T->getScalarSizeInBits()) {}

  /// Gives null to leave the call as it is.
  Value *expand() {
    if (auto *Checked = dyn_cast<WithOverflowInst>(&Call)) {
      const auto [Result, Overflows] = withOverflow(*Checked);
      return B.CreateInsertValue(
          B.CreateInsertValue(PoisonValue::get(Call.getType()), Result, 0),
          Overflows, 1);
    }
    if (auto *Saturating = dyn_cast<SaturatingInst>(&Call))
      return saturated(*Saturating);
    if (auto *Order = dyn_cast<CmpIntrinsic>(&Call)) {
      Value *Above = B.CreateICmp(Order->getGTPredicate(), X, Y);
      Value *Below = B.CreateICmp(Order->getLTPredicate(), X, Y);
      Above = B.CreateZExt(Above, Call.getType());
      return B.CreateSub(Above, B.CreateZExt(Below, Call.getType()));
    }
    if (auto *Transfer = dyn_cast<MemIntrinsic>(&Call))
      return unrolled(*Transfer);
    if (T->isIntOrIntVectorTy() &&
        (Width == 1 || !isLegal(*T->getScalarType())))
      if (Value *Result = expandForOddWidth())
        return Result;

    switch (const Intrinsic::ID Id = Call.getIntrinsicID()) {
    case Intrinsic::fshl:
    case Intrinsic::fshr:
      return funnelShift(Id == Intrinsic::fshl);
    case Intrinsic::bswap:
      return reversed(8);
    case Intrinsic::bitreverse:
      return reversed(1);
    case Intrinsic::fptosi_sat:
    case Intrinsic::fptoui_sat:
      return saturatedConversion(Id == Intrinsic::fptosi_sat);
    case Intrinsic::is_fpclass:
      return isOfClass(FPClassTest(cast<ConstantInt>(Y)->getZExtValue()));
    case Intrinsic::minimum:
    case Intrinsic::minimumnum:
      return extreme(/*IsMinimum=*/true, Id == Intrinsic::minimum);
    case Intrinsic::maximum:
    case Intrinsic::maximumnum:
      return extreme(/*IsMinimum=*/false, Id == Intrinsic::maximum);
    case Intrinsic::ptrmask:
      return B.CreatePtrAdd(
          X, B.CreateNeg(B.CreateAnd(B.CreatePtrToInt(X, Y->getType()),
                                     B.CreateNot(Y))));
    case Intrinsic::canonicalize:
    case Intrinsic::arithmetic_fence:
    case Intrinsic::expect:
    case Intrinsic::expect_with_probability:
    case Intrinsic::annotation:
    case Intrinsic::ptr_annotation:
    case Intrinsic::launder_invariant_group:
    case Intrinsic::strip_invariant_group:
      return X;
    default:
      return Intrinsic::getBaseName(Id).starts_with("llvm.vector.reduce.")
                 ? reduced()
                 : nullptr;
    }
  }

private:
  Constant *number(const APInt &Value) { return ConstantInt::get(T, Value); }
  Constant *number(uint64_t Value) { return ConstantInt::get(T, Value); }

  std::pair<Value *, Value *> withOverflow(BinaryOpIntrinsic &Checked) {
    const auto Kind = Checked.getBinaryOp();
    Value *Result = B.CreateBinOp(Kind, X, Y);
    if (Kind == Instruction::Mul) {
      const auto Extended = [&](Value *V) {
        return B.CreateIntCast(V, T->getWithNewBitWidth(2 * Width),
                               Checked.isSigned());
      };
      Value *Exact = Extended(X);
      Exact = B.CreateMul(Exact, Extended(Y));
      return {Result, B.CreateICmpNE(Exact, Extended(Result))};
    }
    const bool Adds = Kind == Instruction::Add;
    if (!Checked.isSigned())
      return {Result,
              Adds ? B.CreateICmpULT(Result, X) : B.CreateICmpULT(X, Y)};
    Value *Falls =
        Adds ? B.CreateICmpSLT(Result, X) : B.CreateICmpSGT(Result, X);
    return {Result, B.CreateXor(Falls, B.CreateIsNeg(Y))};
  }

  Value *saturated(SaturatingInst &Saturating) {
    const auto [Result, Overflows] = withOverflow(Saturating);
    Value *Bound = Saturating.getBinaryOp() == Instruction::Add
                       ? Constant::getAllOnesValue(T)
                       : number(0);
    if (Saturating.isSigned())
      Bound = B.CreateXor(B.CreateAShr(X, Width - 1),
                          APInt::getSignedMaxValue(Width));
    return B.CreateSelect(Overflows, Bound, Result);
  }

  Value *funnelShift(bool IsLeft) {
    Value *Distance = B.CreateURem(
        B.CreateZExtOrTrunc(Call.getArgOperand(2), T), number(Width));
    Value *Rest = B.CreateSub(number(Width), Distance);
    Value *High = B.CreateShl(X, IsLeft ? Distance : Rest);
    Value *Joined = B.CreateOr(High, B.CreateLShr(Y, IsLeft ? Rest : Distance));
    return B.CreateSelect(B.CreateIsNull(Distance), IsLeft ? X : Y, Joined);
  }

  /// Swaps the halves, then the halves of those, down to pieces of that size.
  Value *reversed(unsigned Piece) {
    const unsigned Whole = PowerOf2Ceil(Width);
    Value *Bits = B.CreateZExt(X, T->getWithNewBitWidth(Whole));
    for (unsigned Half = Whole / 2; Half >= Piece; Half /= 2) {
      const APInt Lows =
          APInt::getSplat(Whole, APInt::getLowBitsSet(2 * Half, Half));
      Value *Raised = B.CreateShl(B.CreateAnd(Bits, Lows), Half);
      Bits = B.CreateOr(Raised, B.CreateAnd(B.CreateLShr(Bits, Half), Lows));
    }
    return B.CreateTrunc(B.CreateLShr(Bits, Whole - Width), T);
  }

  /// Goes through the words of 64 bits so that the deciding one comes last.
  Value *countedBits(Intrinsic::ID Id) {
    const unsigned Count = divideCeil(Width, 64);
    Type *Word = T->getWithNewBitWidth(64);
    const auto InWord = [&](uint64_t Value) {
      return ConstantInt::get(Word, Value);
    };
    Value *Total = InWord(Id == Intrinsic::ctpop ? 0 : Width);
    for (unsigned Step = 0; Step < Count; ++Step) {
      const unsigned First =
          64 * (Id == Intrinsic::cttz ? Count - 1 - Step : Step);
      Value *Part = B.CreateZExtOrTrunc(B.CreateLShr(X, First), Word);
      if (Id == Intrinsic::ctpop) {
        Total = B.CreateAdd(Total, B.CreateUnaryIntrinsic(Id, Part));
        continue;
      }
      Value *Here = B.CreateAdd(
          B.CreateBinaryIntrinsic(Id, Part, B.getFalse()),
          InWord(Id == Intrinsic::cttz ? First : uint64_t(Width) - First - 64));
      Total = B.CreateSelect(B.CreateIsNull(Part), Total, Here);
    }
    return B.CreateZExtOrTrunc(Total, T);
  }

  Value *expandForOddWidth() {
    const Intrinsic::ID Id = Call.getIntrinsicID();
    if (auto *Choice = dyn_cast<MinMaxIntrinsic>(&Call))
      return B.CreateSelect(B.CreateICmp(Choice->getPredicate(), X, Y), X, Y);
    if (Id == Intrinsic::abs) {
      Value *Negated = B.CreateNeg(X);
      return B.CreateSelect(B.CreateIsNeg(X), Negated, X);
    }
    return is_contained({Intrinsic::ctpop, Intrinsic::ctlz, Intrinsic::cttz},
                        Id)
               ? countedBits(Id)
               : nullptr;
  }

  Value *saturatedConversion(bool IsSigned) {
    Type *To = Call.getType();
    const unsigned Bits = To->getScalarSizeInBits();
    const double Limit = std::ldexp(1.0, Bits - IsSigned);
    Value *Result = IsSigned ? B.CreateFPToSI(X, To) : B.CreateFPToUI(X, To);
    Result = B.CreateSelect(
        B.CreateFCmpOGE(X, ConstantFP::get(T, Limit)),
        ConstantInt::get(To, IsSigned ? APInt::getSignedMaxValue(Bits)
                                      : APInt::getMaxValue(Bits)),
        Result);
    Result = B.CreateSelect(
        B.CreateFCmpOLE(X, ConstantFP::get(T, IsSigned ? -Limit : 0)),
        ConstantInt::get(To, IsSigned ? APInt::getSignedMinValue(Bits)
                                      : APInt::getZero(Bits)),
        Result);
    return B.CreateSelect(B.CreateFCmpUNO(X, X), Constant::getNullValue(To),
                          Result);
  }

  Value *bitsOf(Value *Real) {
    return B.CreateBitCast(Real, T->getWithNewType(B.getIntNTy(Width)));
  }

  /// Each class is a range of the bits.
  Value *isOfClass(FPClassTest Wanted) {
    const fltSemantics &Format = T->getScalarType()->getFltSemantics();
    const APInt Normal =
        APFloat::getSmallestNormalized(Format).bitcastToAPInt();
    const APInt Infinite = APFloat::getInf(Format).bitcastToAPInt();
    const APInt Sign = APInt::getSignMask(Width);
    const APInt Starts[] = {APInt(Width, 0),
                            APInt(Width, 1),
                            Normal,
                            Infinite,
                            Infinite + 1,
                            APFloat::getQNaN(Format).bitcastToAPInt(),
                            Sign};
    constexpr FPClassTest Classes[] = {fcPosZero, fcPosSubnormal, fcPosNormal,
                                       fcPosInf,  fcSNan,         fcQNan};
    Value *Bits = bitsOf(X);
    Value *Result = Constant::getNullValue(Call.getType());
    for (auto [Index, Class] : enumerate(Classes))
      for (const bool IsNegative : {false, true}) {
        if ((Wanted & (IsNegative ? fneg(Class) : Class)) == 0)
          continue;
        const APInt First = IsNegative ? Starts[Index] | Sign : Starts[Index];
        Result = B.CreateOr(
            B.CreateICmpULT(
                B.CreateSub(Bits, ConstantInt::get(Bits->getType(), First)),
                ConstantInt::get(Bits->getType(),
                                 Starts[Index + 1] - Starts[Index])),
            Result);
      }
    return Result;
  }

  /// Those that put -0 below +0.
  Value *extreme(bool IsMinimum, bool PrefersNaN) {
    Value *Left = bitsOf(X), *Right = bitsOf(Y);
    Value *OfEquals = B.CreateBitCast(
        IsMinimum ? B.CreateOr(Left, Right) : B.CreateAnd(Left, Right), T);
    Value *Result = B.CreateBinaryIntrinsic(
        IsMinimum ? Intrinsic::minnum : Intrinsic::maxnum, X, Y);
    Result = B.CreateSelect(B.CreateFCmpOEQ(X, Y), OfEquals, Result);
    return PrefersNaN ? B.CreateSelect(B.CreateFCmpUNO(X, Y),
                                       ConstantFP::getQNaN(T), Result)
                      : Result;
  }

  Value *reduced() {
    const Intrinsic::ID Id = Call.getIntrinsicID();
    const unsigned Kind = getArithmeticReductionInstruction(Id);
    // A sum or product of reals has a first value.
    Value *Vector = Y ? Y : X, *Result = Y ? X : nullptr;
    for (unsigned Index = 0;
         Index < cast<FixedVectorType>(Vector->getType())->getNumElements();
         ++Index) {
      Value *Element = B.CreateExtractElement(Vector, Index);
      if (!Result)
        Result = Element;
      else if (Instruction::isBinaryOp(Kind))
        Result = B.CreateBinOp(Instruction::BinaryOps(Kind), Result, Element);
      else
        Result = B.CreateBinaryIntrinsic(getMinMaxReductionIntrinsicOp(Id),
                                         Result, Element);
    }
    return Result;
  }

  /// As a vector, all of which is read before any is written.
  Value *unrolled(MemIntrinsic &Call) {
    const auto *Length = dyn_cast<ConstantInt>(Call.getLength());
    auto *Copy = dyn_cast<MemTransferInst>(&Call);
    if (!Length || Length->isZero())
      return nullptr;
    const Align To = Call.getDestAlign().valueOrOne();
    const Align From = Copy ? Copy->getSourceAlign().valueOrOne() : To;
    const uint64_t Piece =
        commonAlignment(std::min({To, From, Align(4)}), Length->getZExtValue())
            .value();
    const uint64_t Count = Length->getZExtValue() / Piece;
    if (Count > MaxUnrolledPieces)
      return nullptr;
    Type *Word = B.getIntNTy(8 * Piece);
    Value *Pieces =
        Copy ? B.CreateAlignedLoad(FixedVectorType::get(Word, Count), Y, From,
                                   Call.isVolatile())
             : B.CreateVectorSplat(
                   Count, B.CreateMul(B.CreateZExt(Y, Word),
                                      B.getInt(APInt::getSplat(8 * Piece,
                                                               APInt(8, 1)))));
    return B.CreateAlignedStore(Pieces, X, To, Call.isVolatile());
  }

  IntrinsicInst &Call;
  IRBuilder<> B;
  Value *const X;
  Value *const Y;
  Type *const T;
  const unsigned Width;
};

bool isHint(const IntrinsicInst &Call) {
  return (Call.isAssumeLikeIntrinsic() && Call.getType()->isVoidTy()) ||
         is_contained({Intrinsic::prefetch, Intrinsic::donothing,
                       Intrinsic::invariant_start, Intrinsic::fake_use},
                      Call.getIntrinsicID());
}

} // namespace

void expandIntrinsics(Function &F,
                      function_ref<bool(const Instruction &)> IsWanted) {
  // An expansion may use other intrinsics.
  for (bool HasChanged = true; std::exchange(HasChanged, false);)
    for (IntrinsicInst *Call : allOf<IntrinsicInst>(F)) {
      if (IsWanted && !IsWanted(*Call))
        continue;
      if (isHint(*Call)) {
        replace(*Call, Call->use_empty() ? nullptr
                                         : PoisonValue::get(Call->getType()));
      } else if (Value *Result =
                     Call->arg_empty() ||
                             Call->getIntrinsicID() == Intrinsic::not_intrinsic
                         ? nullptr
                         : Expander(*Call).expand()) {
        replace(*Call, Result);
        HasChanged = true;
      }
    }
}

void expandMove(MemMoveInst &Move) {
  IRBuilder<> B(&Move);
  Value *To = B.CreateAddrSpaceCast(Move.getRawDest(), B.getPtrTy(Flat));
  Value *From = B.CreateAddrSpaceCast(Move.getRawSource(), B.getPtrTy(Flat));
  CallInst *Alike =
      B.CreateMemMove(To, Move.getDestAlign(), From, Move.getSourceAlign(),
                      Move.getLength(), Move.isVolatile());
  expandMemMoveAsLoop(cast<MemMoveInst>(Alike),
                      TargetTransformInfo(Move.getDataLayout()));
  Alike->eraseFromParent();
  Move.eraseFromParent();
}

} // namespace offload::compiler
