// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "base/BlockOrder.h"

#include "base/Backend.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/LoopSimplify.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;

namespace offload::compiler {
namespace {

bool isIrreducible(Function &F) {
  const DominatorTree Dominators(F);
  ReversePostOrderTraversal<Function *> Order(&F);
  return containsIrreducibleCFG<BasicBlock *>(Order, LoopInfo(Dominators));
}

} // namespace

void normalizeLoops(Function &F) {
  removeUnreachableBlocks(F);
  if (isIrreducible(F))
    runPasses(F, "lower-switch,fix-irreducible");
  DominatorTree Dominators(F);
  LoopInfo Loops(Dominators);
  // LLVM's own pass could make two nested loops of one with two latches.
  for (Loop *L : Loops.getLoopsInPreorder()) {
    if (!L->getLoopPreheader())
      InsertPreheaderForLoop(L, &Dominators, &Loops, nullptr, false);
    SmallVector<BasicBlock *> Latches;
    L->getLoopLatches(Latches);
    if (Latches.size() > 1)
      SplitBlockPredecessors(
          L->getHeader(),
          SmallSetVector<BasicBlock *, 4>(from_range, Latches).getArrayRef(),
          ".latch", &Dominators, &Loops);
  }
  for (Loop *L : Loops) {
    for (Loop *Each : L->getLoopsInPreorder())
      formDedicatedExitBlocks(Each, &Dominators, &Loops, nullptr, false);
    formLCSSARecursively(*L, Dominators, &Loops, nullptr);
  }
}

BlockOrder::BlockOrder(Function &F, RankFn RankOf)
    : Dominators(F), Loops(Dominators) {
  // What follows a loop hangs from its header, behind the loop's own blocks.
  struct Child {
    bool IsBehindLoop;
    int Rank;
    size_t Number;
    BasicBlock *Block;

    auto operator<=>(const Child &) const = default;
  };
  DenseMap<BasicBlock *, SmallVector<Child, 2>> Children;
  const ReversePostOrderTraversal<Function *> Topological(&F);
  for (auto [Number, Block] : drop_begin(enumerate(Topological))) {
    const Loop *Left = loopBefore(Block);
    Children[Left ? Left->getHeader()
                  : Dominators[Block]->getIDom()->getBlock()]
        .push_back(
            {Left != nullptr, RankOf ? RankOf(*Block) : 0, Number, Block});
  }
  for (SmallVector<BasicBlock *> Open = {&F.getEntryBlock()}; !Open.empty();) {
    BasicBlock *Block = Open.pop_back_val();
    Positions[Block] = Blocks.size();
    Blocks.push_back(Block);
    SmallVector<Child, 2> &Next = Children[Block];
    llvm::sort(Next);
    for (const Child &Each : reverse(Next))
      Open.push_back(Each.Block);
  }
}

Loop *BlockOrder::loopBefore(const BasicBlock *Block) const {
  Loop *Left = nullptr;
  for (Loop *L = Loops.getLoopFor(Dominators[Block]->getIDom()->getBlock());
       L && !L->contains(Block); L = L->getParentLoop())
    Left = L;
  return Left;
}

BasicBlock *BlockOrder::leaderOf(const BasicBlock *Block) const {
  const Loop *Left = loopBefore(Block);
  return Dominators[Left ? Left->getHeader() : Block]->getIDom()->getBlock();
}

} // namespace offload::compiler
