// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "neutral/Barriers.h"

#include "base/Interruptions.h"
#include "neutral/Operations.h"

#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;

namespace offload::compiler {
namespace {

/// Where a work-item goes on. Behind the first barrier is FirstBarrier.
enum Stage : uint32_t { Beginning, Ended, FirstBarrier };

/// What each work-item that goes on adds to the group's sum. The sums of the
/// source count votes, and so stay below it.
constexpr uint32_t Alive = 1 << 16;

SmallVector<Instruction *> barriersOf(Function &F) {
  return to_vector(
      make_pointer_range(make_filter_range(instructions(F), isBarrier)));
}

/// Leaves the variables in a first block of their own, and gives the second.
BasicBlock *separateVariables(Function &F) {
  BasicBlock &Entry = F.getEntryBlock();
  for (Instruction &I : make_early_inc_range(Entry))
    if (auto *Variable = dyn_cast<AllocaInst>(&I);
        Variable && Variable->isStaticAlloca() && &I != &Entry.front())
      I.moveBefore(Entry.begin());
  return Entry.splitBasicBlock(Entry.getFirstNonPHIOrDbgOrAlloca());
}

/// Those that have ended leave only here, so what they did comes before the
/// barrier. Gives the group's sum, if one is needed.
Value *meet(IRBuilder<> &B, Value *Next, Value *Vote, Together Scope,
            BasicBlock *Dispatch) {
  Function *F = Dispatch->getParent();
  BasicBlock *Done = BasicBlock::Create(B.getContext(), "", F);
  ReturnInst::Create(B.getContext(), Done);
  Value *GoesOn = B.CreateICmpNE(Next, B.getInt32(Ended));
  if (Scope == Together::AsGroup) {
    Value *Own = B.CreateSelect(GoesOn, B.getInt32(Alive), B.getInt32(0));
    Value *Sum =
        createCall(B, Op::BarrierSum, Vote ? B.CreateAdd(Own, Vote) : Own);
    Value *Votes = B.CreateAnd(Sum, Alive - 1);
    B.CreateCondBr(B.CreateICmpUGE(Sum, B.getInt32(Alive)), Dispatch, Done);
    return Votes;
  }
  // No optimiser may copy this call, so none takes a short cut past it.
  createCall(B, Op::ActiveLanes);
  BasicBlock *Wait = BasicBlock::Create(B.getContext(), "", F);
  B.CreateCondBr(GoesOn, Wait, Done);
  B.SetInsertPoint(Wait);
  Value *Sum =
      Vote ? createCall(B, Op::BarrierSum, Vote) : createCall(B, Op::Barrier);
  B.CreateBr(Dispatch);
  return Sum;
}

void gatherBarriers(Function &F, Together Scope) {
  // Variables now live from one turn of the new loop to the next.
  for (Instruction *I : allOf(F))
    if (I->isLifetimeStartOrEnd())
      I->eraseFromParent();
  BasicBlock *Start = separateVariables(F);
  const SmallVector<Instruction *> Barriers = barriersOf(F);
  const SmallVector<ReturnInst *> Returns = allOf<ReturnInst>(F);
  const bool Sums = !callsOf(F, Op::BarrierSum).empty();
  Interruptions Cuts(F, Barriers);

  IRBuilder<> B(F.getEntryBlock().getTerminator());
  AllocaInst *Next = addVariable(B, B.getInt32Ty());
  AllocaInst *Votes = addVariable(B, B.getInt32Ty());
  B.CreateStore(B.getInt32(Beginning), Next);
  BasicBlock *Dispatch = BasicBlock::Create(F.getContext(), "", &F, Start);
  BasicBlock *Meeting = BasicBlock::Create(F.getContext(), "", &F);
  F.getEntryBlock().getTerminator()->setSuccessor(0, Dispatch);
  B.SetInsertPoint(Dispatch);
  SwitchInst *Choice =
      B.CreateSwitch(B.CreateLoad(B.getInt32Ty(), Next), Start);

  const auto GoToMeeting = [&](BasicBlock *From, uint32_t Stage, Value *Vote) {
    B.SetInsertPoint(From->getTerminator());
    B.CreateStore(B.getInt32(Stage), Next);
    B.CreateStore(Vote, Votes);
    ReplaceInstWithInst(From->getTerminator(), BranchInst::Create(Meeting));
  };
  for (ReturnInst *Return : Returns)
    GoToMeeting(Return->getParent(), Ended, B.getInt32(0));
  for (auto [Index, Barrier, Point] : enumerate(Barriers, Cuts.Points)) {
    const bool IsSum = operationOf(*Barrier) == Op::BarrierSum;
    Choice->addCase(B.getInt32(FirstBarrier + Index), Point.After);
    GoToMeeting(Point.Before, FirstBarrier + Index,
                IsSum ? Barrier->getOperand(0) : B.getInt32(0));
    B.SetInsertPoint(Point.After, Point.After->begin());
    replace(*Barrier, IsSum ? B.CreateLoad(B.getInt32Ty(), Votes) : nullptr);
  }
  if (Scope == Together::AsGroup)
    Choice->addCase(B.getInt32(Ended), Meeting);

  B.SetInsertPoint(Meeting);
  Value *Stage = B.CreateLoad(B.getInt32Ty(), Next);
  Value *Sum =
      meet(B, Stage, Sums ? B.CreateLoad(B.getInt32Ty(), Votes) : nullptr,
           Scope, Dispatch);
  if (Sums) {
    B.SetInsertPoint(B.GetInsertBlock()->getTerminator());
    // Those that have ended add nothing to the next sum.
    B.CreateStore(B.CreateSelect(B.CreateICmpEQ(Stage, B.getInt32(Ended)),
                                 B.getInt32(0), Sum),
                  Votes);
  }

  SmallVector<AllocaInst *> Variables = Cuts.keepValues();
  append_values(Variables, Next, Votes);
  DominatorTree Dominators(F);
  PromoteMemToReg(Variables, Dominators);
}

} // namespace

bool hasDivergentBarrier(Function &Kernel, Together Scope) {
  const SmallVector<Instruction *> Barriers = barriersOf(Kernel);
  if (Barriers.empty())
    return false;
  const Divergence Lanes(Kernel, Scope);
  return any_of(Barriers, [&](const Instruction *Barrier) {
    return !Lanes.isRunByAll(*Barrier->getParent());
  });
}

void makeBarriersConvergent(Function &Kernel, Together Scope) {
  normalizeLoops(Kernel);
  if (!hasDivergentBarrier(Kernel, Scope))
    return;
  gatherBarriers(Kernel, Scope);
  normalizeLoops(Kernel);
}

} // namespace offload::compiler
