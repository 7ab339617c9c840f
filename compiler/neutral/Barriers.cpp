// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "neutral/Barriers.h"

#include "neutral/Gathering.h"
#include "neutral/Operations.h"

using namespace llvm;

namespace offload::compiler {
namespace {

/// What each work-item that goes on adds to the group's sum. The sums of the
/// source count votes, and so stay below it.
constexpr uint32_t Alive = 1 << 16;

SmallVector<Instruction *> barriersOf(Function &F) {
  return to_vector(
      make_pointer_range(make_filter_range(instructions(F), isBarrier)));
}

/// Those that have ended leave only here, so what they did comes before the
/// barrier. Gives the group's sum, if one is needed.
Value *meet(IRBuilder<> &B, Value *Next, Value *Vote, Together Scope,
            BasicBlock *Dispatch) {
  Function *F = Dispatch->getParent();
  BasicBlock *Done = BasicBlock::Create(B.getContext(), "", F);
  ReturnInst::Create(B.getContext(), Done);
  Value *GoesOn = B.CreateICmpNE(Next, B.getInt32(Gathering::Ended));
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
  const bool Sums = !callsOf(F, Op::BarrierSum).empty();
  Gathering Rounds(F, isBarrier);
  IRBuilder<> B(F.getContext());
  AllocaInst *Votes = Rounds.addVariable(B.getInt32Ty());
  for (auto [Barrier, After] : Rounds.Stops) {
    const bool IsSum = operationOf(*Barrier) == Op::BarrierSum;
    B.SetInsertPoint(Barrier);
    B.CreateStore(IsSum ? Barrier->getOperand(0) : B.getInt32(0), Votes);
    B.SetInsertPoint(After, After->begin());
    replace(*Barrier, IsSum ? B.CreateLoad(B.getInt32Ty(), Votes) : nullptr);
  }

  B.SetInsertPoint(Rounds.Meeting);
  Value *Stage = B.CreateLoad(B.getInt32Ty(), Rounds.Where);
  Value *Vote = nullptr;
  if (Sums)
    Vote = B.CreateSelect(B.CreateICmpEQ(Stage, B.getInt32(Gathering::Ended)),
                          B.getInt32(0), B.CreateLoad(B.getInt32Ty(), Votes));
  Value *Sum = meet(B, Stage, Vote, Scope, Rounds.NextRound);
  if (Sums)
    IRBuilder<>(B.GetInsertBlock()->getTerminator()).CreateStore(Sum, Votes);
  Rounds.finish();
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
  if (hasDivergentBarrier(Kernel, Scope))
    gatherBarriers(Kernel, Scope);
}

} // namespace offload::compiler
