// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Most branches compare an index with a bound. The first and the last lane then
// tell that all agree, without a vector.

#include "targets/host/warps/Widener.h"

#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace offload::compiler::host {

/// Gives null unless it compares a value that has a stride with a shared one.
Value *Widener::compareByEnds(ICmpInst &Comparison) {
  Value *Index = Comparison.getOperand(0), *Bound = Comparison.getOperand(1);
  CmpInst::Predicate Predicate = Comparison.getPredicate();
  if (Lanes.varies(*Bound)) {
    std::swap(Index, Bound);
    Predicate = Comparison.getSwappedPredicate();
  }
  const std::optional<Stride> Step = Values.Steps.of(*Index);
  if (!Step || Lanes.varies(*Bound) || !Index->getType()->isIntegerTy() ||
      !isInt<24>(Step->Step) ||
      !isUIntN(Index->getType()->getIntegerBitWidth() - 2,
               std::abs(Step->Step) * Values.Width))
    return nullptr;

  Value *Limit = Values.firstOf(Bound);
  Value *Lowest = Values.firstOf(Index), *Highest = Values.lastOf(Index);
  if (Step->Step < 0)
    std::swap(Lowest, Highest);
  // A condition that the source speculates may be poisonous.
  const auto AllOrElse = [&](Value *Test, bool Result,
                             function_ref<Value *()> Otherwise) {
    return either(
        B.CreateFreeze(B.CreateAnd(Test, Values.holds(Index))),
        [&] { return B.getInt32(Result ? ~0U : 0); }, Otherwise);
  };
  const auto InVector = [&] {
    Value *Indices = Values.vectorOf(Index);
    return Values.bitsOf(
        B.CreateICmp(Predicate, Indices, Values.vectorOf(Bound)));
  };
  if (Comparison.isEquality()) {
    Value *Span = B.CreateSub(Highest, Lowest);
    return AllOrElse(B.CreateICmpUGT(B.CreateSub(Limit, Lowest), Span),
                     Predicate == ICmpInst::ICMP_NE, InVector);
  }
  const bool WantsLow = ICmpInst::isLT(Predicate) || ICmpInst::isLE(Predicate);
  Value *IsMonotonic = Values.isMonotonic(Index, Comparison.isSigned());
  Value *Worst = B.CreateICmp(Predicate, WantsLow ? Highest : Lowest, Limit);
  return AllOrElse(B.CreateAnd(Worst, IsMonotonic), true, [&] {
    Value *Best = B.CreateICmp(Predicate, WantsLow ? Lowest : Highest, Limit);
    return AllOrElse(B.CreateAnd(B.CreateNot(Best), IsMonotonic), false,
                     InVector);
  });
}

Value *Widener::lanesWhere(Value *Condition) {
  if (!Lanes.varies(*Condition))
    return B.CreateSExt(B.CreateFreeze(Values.firstOf(Condition)),
                        B.getInt32Ty());
  Value *Left = nullptr, *Right = nullptr;
  const bool IsAnd =
      match(Condition, m_LogicalAnd(m_Value(Left), m_Value(Right)));
  if ((IsAnd || match(Condition, m_LogicalOr(m_Value(Left), m_Value(Right)))) &&
      Condition->hasOneUse()) {
    Left = lanesWhere(Left);
    return B.CreateBinOp(IsAnd ? Instruction::And : Instruction::Or, Left,
                         lanesWhere(Right));
  }
  if (auto *Comparison = dyn_cast<ICmpInst>(Condition))
    if (Value *Found = compareByEnds(*Comparison))
      return Found;
  return Values.bitsOf(Values.vectorOf(Condition));
}

} // namespace offload::compiler::host
