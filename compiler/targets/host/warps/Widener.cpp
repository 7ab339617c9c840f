// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "targets/host/warps/Widener.h"

#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/MDBuilder.h"

using namespace llvm;

namespace offload::compiler::host {

Widener::Widener(Function &Item, LaneValues &Values)
    : Values(Values), B(Values.B), Lanes(Values.Lanes) {
  if (none_of(allOf<CallInst>(Item),
              [&](CallInst *Call) { return mayMissLanes(*Call); }))
    return;
  Missed = addVariable(B, B.getInt32Ty());
  B.CreateStore(B.getInt32(0), Missed);
}

void Widener::failIf(Value *Condition, host_runtime::Step Reason) {
  BasicBlock *Failing = Values.addBlock(), *Next = Values.addBlock();
  B.CreateCondBr(Condition, Failing, Next,
                 MDBuilder(B.getContext()).createUnlikelyBranchWeights());
  B.SetInsertPoint(Failing);
  B.CreateRet(ConstantInt::getSigned(B.getInt32Ty(), Reason));
  B.SetInsertPoint(Next);
}

Value *Widener::inEachLane(Instruction &I) {
  return Values.forEachLane([&](LaneValues::LaneFn InLane) -> Value * {
    Instruction *Copy = Values.copy(I, InLane);
    if (I.use_empty())
      return nullptr;
    return isa<AtomicCmpXchgInst>(I) ? B.CreateExtractValue(Copy, 0) : Copy;
  });
}

/// Vectors have no division of integers, but that of reals is exact enough.
Value *Widener::widenDivision(Instruction &I) {
  const unsigned Bits = I.getType()->getIntegerBitWidth();
  const auto *Given = dyn_cast<ConstantInt>(I.getOperand(1));
  if (Bits > 32 && !(Given && Given->getValue().isPowerOf2()))
    return inEachLane(I);
  Value *Dividend = Values.vectorOf(I.getOperand(0));
  Value *Divisor = Values.vectorOf(I.getOperand(1));
  if (Given)
    return B.CreateBinOp(cast<BinaryOperator>(I).getOpcode(),
                         B.CreateFreeze(Dividend), Divisor);
  const bool IsSigned = isSignedDivision(I);
  Type *Real =
      Values.vectorTypeOf(Bits <= 16 ? B.getFloatTy() : B.getDoubleTy());
  const auto ToReal = IsSigned ? Instruction::SIToFP : Instruction::UIToFP;
  Value *Exact = B.CreateCast(ToReal, Dividend, Real);
  Exact = B.CreateFDiv(Exact, B.CreateCast(ToReal, Divisor, Real));
  Value *Quotient = B.CreateFreeze(
      B.CreateCast(IsSigned ? Instruction::FPToSI : Instruction::FPToUI, Exact,
                   Dividend->getType()));
  if (is_contained({Instruction::SDiv, Instruction::UDiv}, I.getOpcode()))
    return Quotient;
  return B.CreateSub(Dividend, B.CreateMul(Quotient, Divisor));
}

Value *Widener::widenComputation(Instruction &I) {
  if (I.isIntDivRem())
    return widenDivision(I);
  // A cmpxchg gives only the part that is read.
  if (isa<ExtractValueInst>(I))
    return Values.vectorOf(I.getOperand(0));
  // A gather takes signed indices of 32 bits.
  if (isa<ZExtInst>(I) && I.hasNonNeg() && I.getType()->isIntegerTy(64))
    return B.CreateSExt(Values.vectorOf(I.getOperand(0)),
                        Values.vectorTypeOf(I.getType()));

  if (auto *Call = dyn_cast<CallInst>(&I)) {
    const Intrinsic::ID Id = Call->getIntrinsicID();
    if (!isTriviallyVectorizable(Id))
      return inEachLane(I);
    SmallVector<Value *> Args;
    for (Use &Arg : Call->args()) {
      const bool StaysScalar =
          isVectorIntrinsicWithScalarOpAtArg(Id, Arg.getOperandNo(), nullptr);
      if (StaysScalar && Lanes.varies(*Arg))
        return inEachLane(I);
      Args.push_back(StaysScalar ? Values.firstOf(Arg) : Values.vectorOf(Arg));
    }
    return B.CreateIntrinsic(Values.vectorTypeOf(I.getType()), Id, Args,
                             isa<FPMathOperator>(I) ? &I : nullptr);
  }
  if (!isa<BinaryOperator, UnaryOperator, CastInst, CmpInst, SelectInst,
           FreezeInst, GetElementPtrInst>(I))
    return inEachLane(I);
  Instruction *Wide = Values.copy(I, [&](Value *Operand) {
    return isa<GetElementPtrInst>(I) ? Values.heldOf(Operand)
                                     : Values.vectorOf(Operand);
  });
  Wide->mutateType(Values.vectorTypeOf(I.getType()));
  return Wide;
}

void Widener::widen(Instruction &I) {
  B.SetCurrentDebugLocation(I.getDebugLoc());
  if (isTrap(I))
    return failIf(B.getTrue(), host_runtime::Trapped);
  const std::optional<Stride> Step = Values.Steps.of(I);
  if (Step && Lanes.varies(I)) {
    Values.defineStrided(I);
    if (Step->IsCertain)
      return;
  }
  Value *Held = nullptr;
  if (const std::optional<Op> Which = operationOf(I))
    Held = widenOperation(cast<CallInst>(I), *Which);
  else if (!Lanes.varies(I))
    Held =
        Values.copy(I, [&](Value *Operand) { return Values.firstOf(Operand); });
  else if (isa<LoadInst, StoreInst>(I))
    Held = widenAccess(I);
  else
    Held = widenComputation(I);
  Values.setHeld(I, Held);
}

/// Mostly all lanes are active, and accesses without a mask are much quicker.
void Widener::widenForWholeWarps(ArrayRef<Instruction *> Range) {
  // The indices come first, so that one test covers their strides too.
  SmallSetVector<Instruction *, 16> Twice;
  for (Instruction *I : Range)
    if (Values.Steps.of(*I) && !I->mayReadOrWriteMemory() &&
        !I->mayHaveSideEffects() && none_of(I->operands(), [&](Value *Operand) {
          return Twice.contains(dyn_cast<Instruction>(Operand));
        }))
      widen(*I);
    else
      Twice.insert(I);

  Value *Active = Values.Active;
  Value *IsUsual = B.CreateICmpEQ(Active, Values.allLanes());
  SmallPtrSet<Value *, 8> Tests = {B.getTrue()};
  for (Instruction *I : Twice)
    if (Value *Address = getLoadStorePointerOperand(I);
        hasRegularAddress(*I) &&
        !Twice.contains(dyn_cast<Instruction>(Address))) {
      Checked.insert(Address);
      if (Tests.insert(Values.holds(Address)).second)
        IsUsual = B.CreateAnd(IsUsual, Values.holds(Address));
    }
  Values.inBothCases(IsUsual, Twice.getArrayRef(), [&](bool IsWhole) {
    Values.Active = IsWhole ? Values.allLanes() : Active;
    for (Instruction *I : Twice)
      widen(*I);
    Checked.clear();
  });
}

void Widener::widen(BasicBlock &Block) {
  // With more between two accesses, a second copy costs more than a second
  // test.
  constexpr size_t MaxGap = 24;
  const auto All = to_vector(make_pointer_range(
      make_range(Block.getFirstNonPHIIt(), std::prev(Block.end()))));
  for (size_t First = 0, End = 0; First < All.size(); First = End) {
    End = First + 1;
    if (!hasRegularAddress(*All[First])) {
      widen(*All[First]);
      continue;
    }
    for (size_t Next = End; Next < All.size() && Next - End <= MaxGap &&
                            !isBarrier(*All[Next]) && !isTrap(*All[Next]);
         ++Next)
      if (hasRegularAddress(*All[Next]))
        End = Next + 1;
    widenForWholeWarps(ArrayRef(All).slice(First, End - First));
  }
}

} // namespace offload::compiler::host
