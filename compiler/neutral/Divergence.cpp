// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The blocks at which others wait pass along the order as in Moll and Hack's
// "Partial Control-Flow Linearization" (PLDI 2018).

#include "neutral/Divergence.h"

#include "neutral/Operations.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace offload::compiler {
namespace {

/// A barrier waits for those that end without one. So they run first where the
/// order is ours, and otherwise we must expect them to run last.
BlockOrder orderFor(Function &F, Together Scope) {
  SmallSetVector<const BasicBlock *, 16> BeforeBarriers;
  for (BasicBlock &Block : F)
    if (any_of(Block, isBarrier))
      BeforeBarriers.insert(&Block);
  for (size_t Next = 0; Next < BeforeBarriers.size(); ++Next)
    BeforeBarriers.insert_range(predecessors(BeforeBarriers[Next]));
  return BlockOrder(F, [&](const BasicBlock &Block) {
    if (BeforeBarriers.contains(&Block))
      return 0;
    if (Scope != Together::InStep)
      return 1;
    return Block.getSinglePredecessor() ? -1 : 0;
  });
}

bool mayAcquire(const Instruction &I) {
  if (const auto *Call = dyn_cast<CallInst>(&I))
    return !operationOf(I) && !isa<IntrinsicInst>(I) &&
           Call->mayWriteToMemory();
  if (const auto *Update = dyn_cast<AtomicRMWInst>(&I))
    return isAcquireOrStronger(Update->getOrdering());
  return isa<FenceInst, AtomicCmpXchgInst>(I) ||
         (isa<LoadInst>(I) && !cast<LoadInst>(I).isSimple());
}

bool readsConstant(const LoadInst &Load) {
  const Value *Object = getUnderlyingObject(Load.getPointerOperand());
  const auto *Param = dyn_cast<Argument>(Object);
  const auto *Variable = dyn_cast<GlobalVariable>(Object);
  return (Param && Param->hasPointeeInMemoryValueAttr()) ||
         (Variable && Variable->isConstant());
}

const Instruction *lastOf(const BasicBlock &End) {
  const BasicBlock *Next = End.getSingleSuccessor();
  return Next ? lastOf(*Next) : End.getTerminator();
}

void insertPosition(Divergence::BlockSet &Set, unsigned Position) {
  if (auto *Place = lower_bound(Set, Position);
      Place == Set.end() || *Place != Position)
    Set.insert(Place, Position);
}

} // namespace

Value *conditionOf(const Instruction &Terminator) {
  if (const auto *Branch = dyn_cast<BranchInst>(&Terminator))
    return Branch->isConditional() ? Branch->getCondition() : nullptr;
  return isa<SwitchInst>(Terminator) ? Terminator.getOperand(0) : nullptr;
}

Divergence::Divergence(Function &F, Together Scope,
                       ArrayRef<const Value *> Differing)
    : Order(orderFor(F, Scope)), Scope(Scope),
      Acquires(Scope != Together::InStep &&
               any_of(instructions(F), mayAcquire)),
      Varying(from_range, Differing), Waiting(Order.Blocks.size()) {
  findEnds();
  for (const Argument &Param : F.args())
    if (Param.hasPointeeInMemoryValueAttr() && !isOnlyRead(Param))
      Varying.insert(&Param);
  do {
    HasChanged = false;
    for (BasicBlock *Block : Order.Blocks)
      if (!isEnd(*Block))
        visit(*Block);
  } while (HasChanged);
}

void Divergence::findEnds() {
  for (BasicBlock *Block : reverse(Order.Blocks)) {
    const auto Effect = find_if(*Block, [](const Instruction &I) {
      return I.isTerminator() ||
             (I.mayHaveSideEffects() && !I.isLifetimeStartOrEnd());
    });
    const BasicBlock *Next = Block->getSingleSuccessor();
    const bool Leaves = isTrap(*Effect) || isa<ReturnInst>(*Effect);
    if ((Leaves && Scope != Together::AsGroup) ||
        isa<UnreachableInst>(*Effect) ||
        (Effect->isTerminator() && Next && isEnd(*Next)))
      Ends.insert(Block);
  }
}

void Divergence::insert(BlockSet &Set, const BasicBlock &Block) const {
  if (!isEnd(Block))
    insertPosition(Set, Order.positionOf(&Block));
}

void Divergence::markVarying(const Value &V) {
  HasChanged |= Varying.insert(&V).second;
}

bool Divergence::mayVary(const Instruction &I) const {
  const auto OperandVaries = [&](unsigned Index) {
    return varies(*I.getOperand(Index));
  };
  if (const std::optional<Op> Which = operationOf(I)) {
    if (*Which <= Op::ItemIdZ || Which == Op::LaneId)
      return true;
    if (Which == Op::IsLocal || Which == Op::IsPrivate)
      return OperandVaries(0);
    if (*Which < Op::ActiveLanes || Which == Op::BarrierSum)
      return false;
    if (Scope != Together::InStep || Which == Op::Match)
      return true;
    if (Which == Op::Shuffle || Which == Op::ShuffleOrZero)
      return OperandVaries(0) || OperandVaries(2);
    return Which == Op::Ballot && OperandVaries(0);
  }
  if (isa<AllocaInst, AtomicRMWInst, AtomicCmpXchgInst>(I) ||
      (isa<LoadInst>(I) && Acquires && !readsConstant(cast<LoadInst>(I))))
    return true;
  if (const auto *Call = dyn_cast<CallInst>(&I)) {
    // Another function may ask which work-item it runs for.
    const Function *Callee = Call->getCalledFunction();
    if (!Callee || !Callee->isDeclaration() || Callee->isTargetIntrinsic() ||
        (!Callee->isIntrinsic() && !Call->doesNotAccessMemory()))
      return true;
  }
  return any_of(I.operands(), [&](const Value *V) { return varies(*V); });
}

void Divergence::visit(BasicBlock &Block) {
  if (const Loop *L = Order.Loops.getLoopFor(&Block);
      L && L->getHeader() == &Block && isDivergent(*L)) {
    SmallVector<BasicBlock *> Exits;
    L->getExitBlocks(Exits);
    for (const BasicBlock *Exit : Exits)
      insert(Waiting[Order.positionOf(&Block)], *Exit);
  }
  for (const Instruction &I : Block)
    if (!varies(I) && mayVary(I))
      markVarying(I);

  const SmallSetVector<BasicBlock *, 2> Ways(from_range, successors(&Block));
  if (Ways.empty() || varies(*Block.getTerminator()))
    passOn(Block, Ways.getArrayRef());
  else
    for (BasicBlock *Way : Ways)
      passOn(Block, Way);
}

/// For work-items that may take all of these ways at once.
void Divergence::passOn(BasicBlock &From, ArrayRef<BasicBlock *> Ways) {
  const unsigned Here = Order.positionOf(&From);
  BlockSet Ahead = Waiting[Here];
  const Loop *Repeated = nullptr;
  for (BasicBlock *Way : Ways) {
    if (Order.positionOf(Way) <= Here) {
      Repeated = Order.Loops.getLoopFor(Way);
      continue;
    }
    if (binary_search(Waiting[Here], Order.positionOf(Way)))
      for (const PHINode &Merged : Way->phis())
        markVarying(Merged);
    insert(Ahead, *Way);
  }
  // Those that return from here may do so after the others have gone on.
  if (Scope != Together::InStep && !Waiting[Here].empty() &&
      Ahead.back() != Order.Blocks.size() &&
      (isa<ReturnInst>(From.getTerminator()) ||
       any_of(Ways, [&](const BasicBlock *Way) {
         return isEnd(*Way) && isa<ReturnInst>(lastOf(*Way));
       })))
    Ahead.push_back(Order.Blocks.size());
  if (Ahead.empty() || Ahead.front() == Order.Blocks.size())
    return;

  const BasicBlock *Next = Order.Blocks[Ahead.front()];
  for (BasicBlock *Way : Ways)
    for (const Loop *L = Order.Loops.getLoopFor(&From);
         L && !L->contains(Way) && !isEnd(*Way); L = L->getParentLoop())
      if (L->contains(Next) || (Repeated && L->contains(Repeated)))
        HasChanged |= DivergentLoops.insert(L).second;
  for (unsigned Position : drop_begin(Ahead))
    insertPosition(Waiting[Ahead.front()], Position);
}

} // namespace offload::compiler
