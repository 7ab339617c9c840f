// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "targets/host/warps/Stages.h"

#include "llvm/Analysis/PostDominators.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"

#include <map>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace offload::compiler::host {
namespace {

/// Each lane has a copy, in the frame of its warp.
constexpr uint64_t MaxVariablesSize = 16 << 10;

Value *withoutBitCasts(Value *V) {
  while (match(V, m_BitCast(m_Value(V)))) {
  }
  return V;
}

/// Whether it expects what it found the last time, and leaves the loop once
/// that holds. It fails only if another has succeeded, so it waits for nobody.
bool isRetry(const Instruction &Read, const Loop &L) {
  const auto *Swap = dyn_cast<AtomicCmpXchgInst>(&Read);
  const auto *Expected =
      Swap ? dyn_cast<PHINode>(withoutBitCasts(Swap->getOperand(1))) : nullptr;
  if (!Expected || Expected->getParent() != L.getHeader() ||
      Swap->getParent() != L.getHeader())
    return false;
  const auto Found = m_ExtractValue<0>(m_Specific(Swap));
  const auto *Branch = dyn_cast<BranchInst>(L.getHeader()->getTerminator());
  if (!Branch || !Branch->isConditional() ||
      !match(
          withoutBitCasts(Expected->getIncomingValueForBlock(L.getLoopLatch())),
          Found))
    return false;
  CmpPredicate Predicate = ICmpInst::ICMP_EQ;
  return (match(Branch->getCondition(), m_ExtractValue<1>(m_Specific(Swap))) ||
          match(Branch->getCondition(),
                m_c_ICmp(Predicate, Found, m_Specific(Swap->getOperand(1))))) &&
         ICmpInst::isEquality(Predicate) &&
         !L.contains(Branch->getSuccessor(Predicate == ICmpInst::ICMP_NE));
}

/// An atomic or volatile read on which it may depend when the loop ends.
const Instruction *findAwaitedRead(const Loop &L, const BlockOrder &Order) {
  SmallSetVector<const Instruction *, 16> Deciding;
  bool HasAllBranches = false;
  // Such a loop ends in any case, but what it has found may be awaited.
  const auto IsInInnerRetry = [&](const BasicBlock *Block) {
    const Loop &Inner = *Order.Loops.getLoopFor(Block);
    return &Inner != &L &&
           any_of(*Inner.getHeader(),
                  [&](const Instruction &I) { return isRetry(I, Inner); });
  };
  const auto AddAllBranches = [&] {
    if (!std::exchange(HasAllBranches, true))
      for (const BasicBlock *Block : L.blocks())
        for (const Instruction &I : *Block)
          if (isa<StoreInst>(I) || (I.isTerminator() && !IsInInnerRetry(Block)))
            Deciding.insert(&I);
  };
  for (const BasicBlock *Block : L.blocks())
    if (L.isLoopExiting(Block)) {
      Deciding.insert(Block->getTerminator());
      if (!Order.Dominators.dominates(Block, L.getLoopLatch()))
        AddAllBranches();
    }
  for (size_t Next = 0; Next < Deciding.size(); ++Next) {
    const Instruction &I = *Deciding[Next];
    if ((I.isAtomic() || I.isVolatile()) && !isa<StoreInst>(I) &&
        spaceOf(I.getOperand(0)) != Private && !isRetry(I, L))
      return &I;
    if (isa<LoadInst>(I) || (isa<PHINode>(I) && I.getParent() != L.getHeader()))
      AddAllBranches();
    for (const Value *Operand : I.operands())
      if (const auto *Earlier = dyn_cast<Instruction>(Operand);
          Earlier && L.contains(Earlier))
        Deciding.insert(Earlier);
  }
  return nullptr;
}

/// On NVIDIA's GPUs, the lanes of one mask may meet from two arms of a branch.
const Instruction *findSplitLaneOperation(Function &Item) {
  const Divergence Lanes(Item, Together::InStep);
  const DominatorTree &Dominators = Lanes.Order.Dominators;
  const PostDominatorTree PostDominators(Item);
  // As behind `&&`, or in two branches that follow each other.
  const auto AreApart = [&](const BasicBlock *Other, const BasicBlock *Block) {
    if (Dominators.dominates(Other, Block))
      return false;
    const BasicBlock *Fork =
        Dominators.findNearestCommonDominator(Other, Block);
    return !PostDominators.dominates(Block, Fork) &&
           any_of(Lanes.waitingDuring(*Other), [&](unsigned Position) {
             return !binary_search(Lanes.waitingDuring(*Fork), Position);
           });
  };
  const auto AreArms = [&](const BasicBlock *Other, const BasicBlock *Block) {
    const BasicBlock *Fork =
        Dominators.findNearestCommonDominator(Other, Block);
    const auto IsInArm = [&](const BasicBlock *Inside) {
      return any_of(successors(Fork), [&](const BasicBlock *Arm) {
        return Arm->getUniquePredecessor() && Dominators.dominates(Arm, Inside);
      });
    };
    return Lanes.varies(*Fork->getTerminator()) && IsInArm(Other) &&
           IsInArm(Block);
  };
  std::map<std::pair<Op, Value *>, std::pair<const BasicBlock *, unsigned>>
      Latest;
  // Lanes do not meet across a barrier that all of them pass.
  unsigned Phase = 0;
  for (const BasicBlock *Block : Lanes.Order.Blocks)
    for (const Instruction &I : *Block) {
      Phase += isBarrier(I) && Lanes.isRunByAll(*Block);
      const std::optional<Op> Which = operationOf(I);
      if (!Which || !hasMask(*Which))
        continue;
      const auto [Earlier, EarlierPhase] =
          std::exchange(Latest[{*Which, I.getOperand(0)}], {Block, Phase});
      if (Earlier && (AreArms(Earlier, Block) ||
                      (EarlierPhase == Phase && AreApart(Earlier, Block))))
        return &I;
    }
  return nullptr;
}

} // namespace

Error checkForWarps(Function &Item) {
  uint64_t VariablesSize = 0;
  for (const Instruction &I : instructions(Item)) {
    if (const auto *Variable = dyn_cast<AllocaInst>(&I)) {
      if (!Variable->isStaticAlloca())
        return refuse(I, "it has a variable whose size is not a constant");
      VariablesSize += *Variable->getAllocationSize(Item.getDataLayout());
      if (VariablesSize > MaxVariablesSize ||
          Variable->getAlign() > FrameAlignment)
        return refuse(I, "its variables take more than " +
                             Twine(MaxVariablesSize) +
                             " bytes, or are aligned to more than " +
                             Twine(FrameAlignment));
    }
    const auto *Call = dyn_cast<CallInst>(&I);
    if (Call && (!Call->getCalledFunction() ||
                 !Call->getCalledFunction()->isDeclaration()))
      return refuse(I, "it makes a call that cannot be inlined");
    if (operationOf(I) == Op::Yield)
      return refuse(I, "it waits for other work-items in a loop");
  }
  const BlockOrder Order(Item);
  for (const Loop *L : Order.Loops.getLoopsInPreorder())
    if (const Instruction *Read = findAwaitedRead(*L, Order))
      return refuse(*Read, "it may wait for other work-items in a loop");
  if (const Instruction *Call = findSplitLaneOperation(Item))
    return refuse(*Call, "lanes may meet from two arms of a branch");
  return Error::success();
}

} // namespace offload::compiler::host
