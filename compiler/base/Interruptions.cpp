// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "base/Interruptions.h"

#include "base/IR.h"

#include "llvm/Analysis/ValueTracking.h"

#include <map>

using namespace llvm;

namespace offload::compiler {
namespace {

/// A phi uses its value at the end of the block that it comes from.
Instruction *placeOf(const Use &U) {
  auto *Merged = dyn_cast<PHINode>(U.getUser());
  return Merged ? Merged->getIncomingBlock(U)->getTerminator()
                : cast<Instruction>(U.getUser());
}

const BasicBlock *blockOfValue(const Use &U) {
  return cast<Instruction>(U.get())->getParent();
}

/// The most instructions that compute a value again, instead of keeping it.
constexpr unsigned MaxRecomputed = 10;

/// Those that follow from what the function has at its start, and addresses at
/// a fixed distance from another.
DenseSet<const Instruction *> findCheapValues(ArrayRef<BasicBlock *> Blocks) {
  DenseMap<const Value *, unsigned> Costs;
  DenseSet<const Instruction *> Cheap;
  for (const BasicBlock *Block : drop_begin(Blocks))
    for (const Instruction &I : *Block) {
      if (I.mayReadOrWriteMemory() || isa<PHINode, FreezeInst>(I) ||
          I.isIntDivRem() || !isSafeToSpeculativelyExecute(&I))
        continue;
      unsigned Cost = 1;
      for (const Value *Operand : I.operands())
        if (const auto *Earlier = dyn_cast<Instruction>(Operand);
            Earlier && !Earlier->getParent()->isEntryBlock())
          Cost += Costs.lookup_or(Earlier, MaxRecomputed);
      const auto *Step = dyn_cast<GetElementPtrInst>(&I);
      if (Cost <= MaxRecomputed)
        Costs[&I] = Cost;
      if (Cost <= MaxRecomputed || (Step && Step->hasAllConstantIndices()))
        Cheap.insert(&I);
    }
  return Cheap;
}

} // namespace

Interruptions::Interruptions(Function &F, ArrayRef<Instruction *> At) : F(F) {
  // From the back, so that a long block is not moved again for each.
  Points.resize(At.size());
  for (auto [I, Each] : reverse(zip_equal(At, Points)))
    Each.After = I->getParent()->splitBasicBlock(I->getNextNode());
  Order.emplace(F);
  for (auto [I, Each] : zip_equal(At, Points)) {
    Each.Before = I->getParent();
    for (Loop *L = Order->Loops.getLoopFor(Each.Before); L;
         L = L->getParentLoop())
      Interrupted.insert(L);
  }
}

/// Once for each block, and ahead of the loops that are not interrupted.
void Interruptions::supply(ArrayRef<Use *> Uses,
                           function_ref<Value *(IRBuilder<> &)> Make) const {
  SmallDenseMap<BasicBlock *, Value *> Made;
  for (Use *U : Uses) {
    BasicBlock *Block = placeOf(*U)->getParent();
    for (Loop *L = Order->Loops.getLoopFor(Block);
         L && !Interrupted.contains(L); L = L->getParentLoop())
      Block = L->getLoopPreheader();
    Value *&Own = Made[Block];
    if (!Own) {
      IRBuilder<> B(Block, Block->getFirstInsertionPt());
      Own = Make(B);
    }
    U->set(Own);
  }
}

/// A loop needs a value from outside until its end.
unsigned Interruptions::lastPositionOf(const Use &U) const {
  const BasicBlock *Block = placeOf(U)->getParent();
  unsigned Last = Order->positionOf(Block);
  for (Loop *L = Order->Loops.getLoopFor(Block);
       L && !L->contains(blockOfValue(U)); L = L->getParentLoop())
    Last = Order->positionOf(L->getHeader()) + L->getNumBlocks() - 1;
  return Last;
}

SmallVector<AllocaInst *> Interruptions::keepValues() {
  const DominatorTree Dominators(F);
  Dominators.updateDFSNumbers();
  const DenseSet<const Instruction *> Cheap = findCheapValues(Order->Blocks);
  // From the back, since what is computed again needs its operands there.
  SmallVector<std::pair<Instruction *, SmallVector<Use *, 2>>> Crossing;
  for (BasicBlock *Block : reverse(Order->Blocks))
    for (Instruction &I : reverse(*Block)) {
      SmallVector<Use *, 2> Lost;
      for (Use &U : I.uses())
        if (!Dominators.dominates(Block, placeOf(U)->getParent()))
          Lost.push_back(&U);
      if (Cheap.contains(&I))
        supply(Lost, [&](IRBuilder<> &B) { return B.Insert(I.clone()); });
      else if (!Lost.empty())
        Crossing.emplace_back(&I, std::move(Lost));
    }

  SmallVector<AllocaInst *> Variables;
  /// For each type, by the last position at which they are needed.
  DenseMap<Type *, std::multimap<unsigned, AllocaInst *>> InUse;
  for (auto &[I, Lost] : reverse(Crossing)) {
    IRBuilder<> B(I->getParent(), *I->getInsertionPointAfterDef());
    auto &OfType = InUse[I->getType()];
    AllocaInst *Variable =
        !OfType.empty() &&
                OfType.begin()->first < Order->positionOf(I->getParent())
            ? OfType.extract(OfType.begin()).mapped()
            : Variables.emplace_back(addVariable(B, I->getType()));
    B.CreateStore(I, Variable);

    unsigned Last = 0;
    for (const Use *U : Lost)
      Last = std::max(Last, lastPositionOf(*U));
    supply(Lost, [&](IRBuilder<> &B) {
      return B.CreateLoad(Variable->getAllocatedType(), Variable);
    });
    OfType.emplace(Last, Variable);
  }
  return Variables;
}

} // namespace offload::compiler
