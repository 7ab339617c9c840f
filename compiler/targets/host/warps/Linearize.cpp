// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The warp goes through the blocks in their order. It follows a branch on which
// its lanes are sure to agree. At any other it notes which lanes go where, and
// goes on with the first block at which lanes may wait.

#include "targets/host/warps/Stages.h"
#include "targets/host/warps/Widener.h"

#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/SSAUpdater.h"

using namespace llvm;

namespace offload::compiler::host {
namespace {

using namespace host_runtime;

bool endsInTrap(const BasicBlock *End) {
  for (; End; End = End->getSingleSuccessor())
    if (any_of(*End, isTrap))
      return true;
  return false;
}

/// LLVM's usual way takes time for the whole function with each variable.
void promote(AllocaInst &Variable) {
  const auto Accesses = map_to_vector(
      Variable.users(), [](User *Each) { return cast<Instruction>(Each); });
  SSAUpdater Updater;
  LoadAndStorePromoter(to_vector_of<const Instruction *>(Accesses), Updater)
      .run(Accesses);
  Variable.eraseFromParent();
}

class Linearizer {
public:
  Linearizer(Function &Item, Function &Warp, Layout Kind, unsigned Width,
             VectorUnit Unit)
      : B(BasicBlock::Create(Item.getContext(), "", &Warp)),
        Lanes(Item, Together::InStep),
        Steps(Lanes, Width, Kind != Layout::Linear),
        Values(B, Lanes, Steps, Width, Unit), Instructions(Item, Values),
        Blocks(Lanes.Order.Blocks.size()) {
    for (auto [From, To] : zip_equal(Item.args(), Warp.args()))
      Values.setFirst(From, &To);
    for (BasicBlock *Block : Lanes.Order.Blocks)
      if (!Lanes.isEnd(*Block))
        prepare(*Block);
    Done = BasicBlock::Create(Item.getContext(), "", &Warp);
    ReturnInst::Create(Item.getContext(), B.getInt32(Returned), Done);
  }

  /// Gives whether the lanes scatter.
  bool run() {
    Function &Warp = *Done->getParent();
    BasicBlock &Entry = *Lanes.Order.Blocks.front();
    Values.Active = Warp.getArg(LanesParam);
    follow(nullptr, Entry, {});
    for (BasicBlock *Block : Lanes.Order.Blocks)
      if (!Lanes.isEnd(*Block))
        write(*Block);
    removeUnreachableBlocks(Warp);
    if (Instructions.Missed)
      Variables.push_back(Instructions.Missed);
    for (AllocaInst *Variable : Variables)
      if (Variable->use_empty())
        Variable->eraseFromParent();
      else
        promote(*Variable);
    return Instructions.Scatters;
  }

private:
  struct WideBlock {
    BasicBlock *Entry = nullptr;
    /// The lanes that have come to it.
    AllocaInst *Arrived = nullptr;
    Value *Active = nullptr;
    bool MayBeEmpty = false;
    /// The variables of the blocks that it leads, which it clears.
    SmallVector<AllocaInst *> Cleared;
  };

  WideBlock &wideOf(const BasicBlock &Block) {
    return Blocks[Lanes.Order.positionOf(&Block)];
  }

  void prepare(BasicBlock &Block) {
    WideBlock &Own = wideOf(Block);
    const size_t First = Variables.size();
    Own.Entry =
        BasicBlock::Create(B.getContext(), "", B.GetInsertBlock()->getParent());
    Own.Arrived = Variables.emplace_back(addVariable(B, B.getInt32Ty()));
    for (PHINode &Merged : Block.phis())
      Merging[&Merged] = Variables.emplace_back(addVariable(
          B, Lanes.varies(Merged) ? Values.vectorTypeOf(Merged.getType())
                                  : Merged.getType()));
    if (!Block.isEntryBlock())
      append_range(wideOf(*Lanes.Order.leaderOf(&Block)).Cleared,
                   ArrayRef(Variables).drop_front(First));
  }

  Value *load(AllocaInst *Variable) {
    return B.CreateLoad(Variable->getAllocatedType(), Variable);
  }

  /// Notes that the lanes \p Taking go from one block to another.
  void send(BasicBlock *From, BasicBlock &To, Value *Taking) {
    if (Lanes.isEnd(To)) {
      if (endsInTrap(&To))
        Instructions.failIf(B.CreateIsNotNull(Taking), Trapped);
      return;
    }
    const bool Joins = From && binary_search(Lanes.waitingDuring(*From),
                                             Lanes.Order.positionOf(&To));
    AllocaInst *Arrived = wideOf(To).Arrived;
    B.CreateStore(Joins ? B.CreateOr(load(Arrived), Taking) : Taking, Arrived);
    for (PHINode &Merged : To.phis()) {
      Value *Given = Merged.getIncomingValueForBlock(From);
      Given =
          Lanes.varies(Merged) ? Values.vectorOf(Given) : Values.firstOf(Given);
      if (Joins)
        Given = B.CreateSelect(Values.truthsOf(Taking), Given,
                               load(Merging[&Merged]));
      B.CreateStore(Given, Merging[&Merged]);
    }
  }

  /// The first of these blocks, at which there may be no lanes unless it is
  /// \p Reached.
  BasicBlock *firstOf(const Divergence::BlockSet &Waiting,
                      const BasicBlock *Reached = nullptr) {
    if (Waiting.empty())
      return Done;
    WideBlock &Next = Blocks[Waiting.front()];
    Next.MayBeEmpty |= Lanes.Order.Blocks[Waiting.front()] != Reached;
    return Next.Entry;
  }

  bool isBackEdge(const BasicBlock *From, const BasicBlock &To) const {
    return From && Lanes.Order.positionOf(&To) <= Lanes.Order.positionOf(From);
  }

  /// For a way that all active lanes take.
  void follow(BasicBlock *From, BasicBlock &To, Divergence::BlockSet Waiting) {
    send(From, To, Values.Active);
    if (isBackEdge(From, To)) {
      B.CreateBr(wideOf(To).Entry);
      return;
    }
    Lanes.insert(Waiting, To);
    B.CreateBr(firstOf(Waiting, &To));
  }

  void part(BranchInst &Branch, Divergence::BlockSet Waiting) {
    BasicBlock *From = Branch.getParent();
    Value *Ayes = Instructions.lanesWhere(Branch.getCondition());
    Value *Taking[] = {B.CreateAnd(Values.Active, Ayes),
                       B.CreateAnd(Values.Active, B.CreateNot(Ayes))};
    std::optional<unsigned> Back;
    for (unsigned Way : {0, 1}) {
      BasicBlock &To = *Branch.getSuccessor(Way);
      send(From, To, Taking[Way]);
      if (isBackEdge(From, To))
        Back = Way;
      else
        Lanes.insert(Waiting, To);
    }
    if (Back)
      B.CreateCondBr(B.CreateIsNull(Taking[*Back]), firstOf(Waiting),
                     wideOf(*Branch.getSuccessor(*Back)).Entry);
    else
      B.CreateBr(firstOf(Waiting));
  }

  void writeTerminator(BasicBlock &Block) {
    const Divergence::BlockSet &Waiting = Lanes.waitingDuring(Block);
    auto *Branch = dyn_cast<BranchInst>(Block.getTerminator());
    if (!Branch) {
      B.CreateBr(firstOf(Waiting));
    } else if (BasicBlock *Only = Block.getUniqueSuccessor()) {
      follow(&Block, *Only, Waiting);
    } else if (Lanes.varies(*Branch)) {
      part(*Branch, Waiting);
    } else {
      BasicBlock *No = Values.addBlock(), *Yes = Values.addBlock();
      B.CreateCondBr(Values.firstOf(Branch->getCondition()), Yes, No);
      for (auto [Way, Edge] : enumerate(std::array{Yes, No})) {
        B.SetInsertPoint(Edge);
        follow(&Block, *Branch->getSuccessor(Way), Waiting);
      }
    }
  }

  /// Whether some lanes, but not all, may leave for an end or a later position.
  bool partsBefore(const BasicBlock &From, unsigned Last) const {
    const auto IsBeyond = [&](const BasicBlock *To) {
      return Lanes.isEnd(*To) || Lanes.Order.positionOf(To) > Last;
    };
    const Divergence::BlockSet &Waiting = Lanes.waitingDuring(From);
    return !Lanes.isEnd(From) &&
           (succ_empty(&From) || any_of(successors(&From), IsBeyond)) &&
           (Lanes.varies(*From.getTerminator()) ||
            (!Waiting.empty() && Waiting.front() <= Last));
  }

  /// Its leader, if that is sure to have run for the same lanes.
  const BasicBlock *twinOf(const BasicBlock &Block) const {
    if (Block.isEntryBlock())
      return nullptr;
    const BasicBlock *Leader = Lanes.Order.leaderOf(&Block);
    const Loop *L = Lanes.Order.Loops.getLoopFor(&Block);
    const unsigned Own = Lanes.Order.positionOf(&Block);
    const unsigned End =
        L && L->getHeader() == &Block ? Own + L->getNumBlocks() : Own;
    for (unsigned At = Lanes.Order.positionOf(Leader); At < End; ++At)
      if (partsBefore(*Lanes.Order.Blocks[At], std::max(Own, End - 1)))
        return nullptr;
    return Leader;
  }

  void write(BasicBlock &Block) {
    WideBlock &Own = wideOf(Block);
    B.SetInsertPoint(Own.Entry);
    B.SetCurrentDebugLocation(Block.getTerminator()->getDebugLoc());
    const BasicBlock *Twin = twinOf(Block);
    Own.Active = Values.Active =
        Twin ? wideOf(*Twin).Active : load(Own.Arrived);
    if (Own.MayBeEmpty && !Twin) {
      BasicBlock *Body = Values.addBlock();
      B.CreateCondBr(B.CreateIsNull(Values.Active),
                     firstOf(Lanes.waitingDuring(Block)), Body);
      B.SetInsertPoint(Body);
    }
    for (PHINode &Merged : Block.phis())
      Values.setHeld(Merged, load(Merging[&Merged]));
    for (AllocaInst *Variable : Own.Cleared) {
      Type *T = Variable->getAllocatedType();
      B.CreateStore(T == B.getInt32Ty() ? B.getInt32(0)
                                        : (Value *)PoisonValue::get(T),
                    Variable);
    }
    Instructions.widen(Block);
    writeTerminator(Block);
  }

  IRBuilder<> B;
  const Divergence Lanes;
  const Strides Steps;
  LaneValues Values;
  Widener Instructions;
  std::vector<WideBlock> Blocks;
  DenseMap<const PHINode *, AllocaInst *> Merging;
  SmallVector<AllocaInst *> Variables;
  BasicBlock *Done = nullptr;
};

} // namespace

WarpCode vectorize(Function &Item, Layout Kind, unsigned Width,
                   VectorUnit Unit) {
  Function *Warp = Function::Create(
      FunctionType::get(Type::getInt32Ty(Item.getContext()),
                        Item.getFunctionType()->params(), false),
      GlobalValue::InternalLinkage, Item.getName() + "s", Item.getParent());
  Warp->copyAttributesFrom(&Item);
  Warp->setSubprogram(Item.getSubprogram());
  const bool Scatters = Linearizer(Item, *Warp, Kind, Width, Unit).run();
  return {Warp, Scatters};
}

} // namespace offload::compiler::host
