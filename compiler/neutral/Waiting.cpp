// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "neutral/Waiting.h"

#include "neutral/Operations.h"

#include "llvm/IR/PatternMatch.h"

#include <map>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace offload::compiler {
namespace {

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

} // namespace

bool polls(const Instruction &I) {
  return (I.isAtomic() || I.isVolatile()) && !isa<StoreInst, FenceInst>(I) &&
         spaceOf(I.getOperand(0)) != Private;
}

const Instruction *findAwaitedRead(const Loop &L, const BlockOrder &Order,
                                   InstructionTest AlsoPolls) {
  const auto IsPollingCall = [&](const Instruction &I) {
    return AlsoPolls && AlsoPolls(I);
  };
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
          if (isa<StoreInst>(I) || IsPollingCall(I) ||
              (I.isTerminator() && !IsInInnerRetry(Block)))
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
    if (IsPollingCall(I) || (polls(I) && !isRetry(I, L)))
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

const Value *maskOf(const Instruction &Operation,
                    const DominatorTree &Dominators) {
  const Value *Mask = Operation.getOperand(0);
  if (!isa<Constant>(Mask))
    return Mask;
  for (const DomTreeNode *Node = Dominators[Operation.getParent()]; Node;
       Node = Node->getIDom()) {
    const BasicBlock *Block = Node->getBlock(),
                     *Before = Block->getSinglePredecessor();
    CmpPredicate Predicate;
    Value *Tested = nullptr;
    BasicBlock *IfTrue = nullptr, *IfFalse = nullptr;
    if (Before &&
        match(Before->getTerminator(),
              m_Br(m_ICmp(Predicate, m_Value(Tested), m_Specific(Mask)), IfTrue,
                   IfFalse)) &&
        ICmpInst::isEquality(Predicate) &&
        Block == (Predicate == ICmpInst::ICMP_EQ ? IfTrue : IfFalse) &&
        operationOf(*Tested) == Op::Ballot)
      return Tested;
  }
  return Mask;
}

bool namesOnlyPresentLanes(const Instruction &Operation,
                           const Divergence &Lanes,
                           const PostDominatorTree &PostDominators) {
  const DominatorTree &Dominators = Lanes.Order.Dominators;
  const BasicBlock *Here = Operation.getParent();
  const auto AllComeFrom = [&](const BasicBlock *Vote) {
    // None waits during the last arm, if the lanes of the others return.
    for (const BasicBlock *Block = Here; !Dominators.dominates(Block, Vote);) {
      Block = Dominators[Block]->getIDom()->getBlock();
      if (Lanes.varies(*Block->getTerminator()) &&
          !PostDominators.dominates(Here, Block))
        return false;
    }
    return includes(Lanes.waitingDuring(*Vote), Lanes.waitingDuring(*Here));
  };
  // The answer is no for a circle of phis.
  DenseMap<const Value *, bool> Answers;
  const std::function<bool(const Value *)> IsOwn = [&](const Value *Mask) {
    const auto *I = dyn_cast<Instruction>(Mask);
    if (!I)
      return match(Mask, m_CombineOr(m_Zero(), m_Undef()));
    if (const auto [Known, IsNew] = Answers.try_emplace(I, false); !IsNew)
      return Known->second;
    const std::optional<Op> Which = operationOf(*I);
    bool Answer = false;
    if (Which == Op::ActiveLanes || Which == Op::Ballot || Which == Op::Match)
      Answer = AllComeFrom(I->getParent());
    else if (I->getOpcode() == Instruction::And)
      Answer = any_of(I->operand_values(), IsOwn);
    else if (isa<ZExtInst, TruncInst, PHINode, SelectInst, FreezeInst>(I))
      Answer =
          all_of(drop_begin(I->operand_values(), isa<SelectInst>(I)), IsOwn);
    return Answers[I] = Answer;
  };
  return IsOwn(maskOf(Operation, Dominators));
}

SmallVector<const Instruction *> findSplitLaneOperations(Function &F) {
  const Divergence Lanes(F, Together::InStep);
  const DominatorTree &Dominators = Lanes.Order.Dominators;
  const PostDominatorTree PostDominators(F);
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
  // For each kind, by mask. One that is no constant and may name absent lanes
  // may be equal to any other.
  enum Group { Same, Unknown, Any };
  std::map<std::tuple<Op, Group, const Value *>,
           std::pair<const Instruction *, unsigned>>
      Latest;
  // Lanes do not meet across a barrier that all of them pass.
  unsigned Phase = 0;
  SmallVector<const Instruction *> Found;
  for (const BasicBlock *Block : Lanes.Order.Blocks)
    for (const Instruction &I : *Block) {
      Phase += isBarrier(I) && Lanes.isRunByAll(*Block);
      const std::optional<Op> Which = operationOf(I);
      if (!Which || !hasMask(*Which))
        continue;
      const Value *Mask = maskOf(I, Dominators);
      const auto Compare = [&](Group Kind, const Value *Key) {
        const auto [Earlier, EarlierPhase] = Latest[{*Which, Kind, Key}];
        if (Earlier &&
            (AreArms(Earlier->getParent(), Block) ||
             (EarlierPhase == Phase && AreApart(Earlier->getParent(), Block))))
          append_values(Found, &I, Earlier);
      };
      const bool IsUnknown = !isa<Constant>(Mask) &&
                             !namesOnlyPresentLanes(I, Lanes, PostDominators);
      Compare(Same, Mask);
      Compare(IsUnknown ? Any : Unknown, nullptr);
      Latest[{*Which, Same, Mask}] =
          Latest[{*Which, Any, nullptr}] = {&I, Phase};
      if (IsUnknown)
        Latest[{*Which, Unknown, nullptr}] = {&I, Phase};
    }
  return Found;
}

} // namespace offload::compiler
