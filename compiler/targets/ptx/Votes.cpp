// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A block has the mask of its leader, unless some lanes may pass it by. For an
// arm of a branch, the lanes vote before they part. Where ways join, those that
// come vote for it, and the others against it on their way past.

#include "targets/ptx/Votes.h"

#include "neutral/Divergence.h"
#include "neutral/Operations.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace offload::compiler::ptx {
namespace {

/// Only from a kernel do lanes that return drop out.
Divergence divergenceOf(Function &F) {
  if (isKernel(F))
    return {F, Together::AsWarp};
  return {F, Together::AsGroup,
          to_vector_of<const Value *>(make_pointer_range(F.args()))};
}

Value *vote(IRBuilder<> &B, Value *Mask, Value *Choice) {
  return createCall(B, Op::Ballot, {Mask, Choice});
}

Value *goesTo(IRBuilder<> &B, Instruction &Terminator, const BasicBlock &To) {
  Value *Condition = conditionOf(Terminator);
  const bool IsFirst = Terminator.getSuccessor(0) == &To;
  auto *Choice = dyn_cast<SwitchInst>(&Terminator);
  if (!Choice)
    return IsFirst ? Condition : B.CreateNot(Condition);
  // The first is the default.
  Value *Matches = B.getFalse();
  for (const auto &Case : Choice->cases())
    if ((Case.getCaseSuccessor() == &To) != IsFirst)
      Matches =
          B.CreateOr(B.CreateICmpEQ(Condition, Case.getCaseValue()), Matches);
  return IsFirst ? B.CreateNot(Matches) : Matches;
}

class Votes {
public:
  explicit Votes(Function &F) : IsKernel(isKernel(F)), Lanes(divergenceOf(F)) {}

  /// The lane operations whose masks may name lanes that wait at a vote.
  SmallVector<CallInst *> operationsAtRisk(ArrayRef<CallInst *> Asking) const;
  void need(BasicBlock *Block);
  /// For the blocks that need a mask.
  void insert(Value *Entering);
  /// It may still name lanes that have ended.
  Value *maskAt(const Instruction &I) const { return Masks.at(I.getParent()); }

private:
  /// A branch, or a return if the second is null.
  using Edge = std::pair<BasicBlock *, BasicBlock *>;

  unsigned positionOf(const BasicBlock *Block) const {
    return Lanes.Order.positionOf(Block);
  }
  bool isArm(const BasicBlock &Block) const;
  SmallVector<Edge> edgesPast(const BasicBlock &Block) const;
  Value *maskOnEdge(BasicBlock &From, BasicBlock &To);

  const bool IsKernel;
  const Divergence Lanes;
  DenseMap<const BasicBlock *, Value *> Masks;
};

SmallVector<CallInst *>
Votes::operationsAtRisk(ArrayRef<CallInst *> Asking) const {
  unsigned End = IsKernel ? 0 : Lanes.Order.Blocks.size();
  for (const CallInst *Call : Asking) {
    const Loop *L = Lanes.Order.Loops.getLoopFor(Call->getParent());
    End = std::max(End, 1 + positionOf(L ? L->getOutermostLoop()->getLoopLatch()
                                         : Call->getParent()));
  }
  SmallVector<CallInst *> Found;
  for (BasicBlock *Block : ArrayRef(Lanes.Order.Blocks).take_front(End))
    if (!IsKernel || !Lanes.isRunByAll(*Block))
      for (Instruction &I : make_filter_range(*Block, isLaneOperation))
        Found.push_back(cast<CallInst>(&I));
  return Found;
}

void Votes::need(BasicBlock *Block) {
  for (SmallVector<BasicBlock *> Open = {Block}; !Open.empty();) {
    BasicBlock *Next = Open.pop_back_val();
    if (!Masks.try_emplace(Next).second || Next->isEntryBlock())
      continue;
    Open.push_back(Lanes.Order.leaderOf(Next));
    if (const Loop *L = Lanes.Order.Loops.getLoopFor(Next);
        L && L->getHeader() == Next && Lanes.isDivergent(*L))
      Open.push_back(L->getLoopLatch());
  }
}

bool Votes::isArm(const BasicBlock &Block) const {
  return Block.getUniquePredecessor() == Lanes.Order.leaderOf(&Block);
}

/// Those on which lanes that have run its leader pass it by, and do not end.
SmallVector<Votes::Edge> Votes::edgesPast(const BasicBlock &Block) const {
  SmallVector<Edge> Found;
  if (Block.isEntryBlock() || isArm(Block) || Lanes.isRunByAll(Block))
    return Found;
  const unsigned Here = positionOf(&Block);
  for (unsigned At : seq(positionOf(Lanes.Order.leaderOf(&Block)), Here)) {
    BasicBlock *From = Lanes.Order.Blocks[At];
    if (isa<ReturnInst>(From->getTerminator()) && !IsKernel)
      Found.emplace_back(From, nullptr);
    for (BasicBlock *To :
         SmallSetVector<BasicBlock *, 2>(from_range, successors(From)))
      if (positionOf(To) > Here && !Lanes.isEnd(*To))
        Found.emplace_back(From, To);
  }
  return Found;
}

Value *Votes::maskOnEdge(BasicBlock &From, BasicBlock &To) {
  Instruction &Terminator = *From.getTerminator();
  if (!Lanes.varies(Terminator) || From.getUniqueSuccessor())
    return Masks.at(&From);
  IRBuilder<> B(&Terminator);
  return vote(B, Masks.at(&From), goesTo(B, Terminator, To));
}

void Votes::insert(Value *Entering) {
  MapVector<Edge, SmallVector<Value *>> Against;
  SmallVector<PHINode *> AtHeaders;
  for (BasicBlock *Block : Lanes.Order.Blocks) {
    if (!Masks.contains(Block))
      continue;
    Value *&Mask = Masks[Block];
    if (Block->isEntryBlock()) {
      Mask = Entering;
      continue;
    }
    BasicBlock *Leader = Lanes.Order.leaderOf(Block);
    Mask = isArm(*Block) ? maskOnEdge(*Leader, *Block) : Masks.at(Leader);
    IRBuilder<> B(Block, Block->getFirstNonPHIIt());
    if (const Loop *L = Lanes.Order.Loops.getLoopFor(Block);
        L && L->getHeader() == Block) {
      if (Lanes.isDivergent(*L))
        Mask = AtHeaders.emplace_back(B.CreatePHI(B.getInt64Ty(), 2));
    } else if (const SmallVector<Edge> Past = edgesPast(*Block);
               !Past.empty()) {
      for (const Edge &Way : Past)
        Against[Way].push_back(Mask);
      Mask = vote(B, Mask, B.getTrue());
    }
  }
  for (PHINode *Mask : AtHeaders) {
    BasicBlock *Header = Mask->getParent();
    for (BasicBlock *From : predecessors(Header)) {
      const int Known = Mask->getBasicBlockIndex(From);
      Mask->addIncoming(Known >= 0 ? Mask->getIncomingValue(Known)
                                   : maskOnEdge(*From, *Header),
                        From);
    }
  }
  for (const auto &[Way, Voters] : Against) {
    const auto [From, To] = Way;
    BasicBlock *Between = To ? SplitBlockPredecessors(To, From, "") : From;
    IRBuilder<> B(Between->getTerminator());
    for (Value *Mask : Voters)
      vote(B, Mask, B.getFalse());
  }
}

} // namespace

bool asksForLanes(const Instruction &I) {
  return operationOf(I) == Op::ActiveLanes && !I.use_empty();
}

void insertVotes(Function &F, Value *Entering, const FunctionSet &Callees) {
  Votes Plan(F);
  SmallVector<CallInst *> Asking;
  for (CallInst *Call : allOf<CallInst>(F))
    if (asksForLanes(*Call) ||
        Callees.contains(dyn_cast<Function>(Call->getCalledOperand())))
      Asking.push_back(Call);
  const SmallVector<CallInst *> AtRisk = Plan.operationsAtRisk(Asking);
  for (CallInst *Call : concat<CallInst *const>(Asking, AtRisk))
    Plan.need(Call->getParent());
  Plan.insert(Entering);

  for (CallInst *Call : AtRisk)
    Call->setArgOperand(0, IRBuilder<>(Call).CreateAnd(Call->getArgOperand(0),
                                                       Plan.maskAt(*Call)));
  for (CallInst *Call : Asking) {
    IRBuilder<> B(Call);
    if (asksForLanes(*Call))
      replace(*Call, vote(B, Plan.maskAt(*Call), B.getTrue()));
    else
      appendArgument(*Call, Plan.maskAt(*Call));
  }
}

} // namespace offload::compiler::ptx
