// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "neutral/Meetings.h"

#include "base/Backend.h"
#include "neutral/Flattening.h"
#include "neutral/Gathering.h"
#include "neutral/Operations.h"
#include "neutral/Waiting.h"

#include "llvm/Analysis/PostDominators.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

#include <map>

using namespace llvm;

namespace offload::compiler {
namespace {

Value *load(IRBuilder<> &B, AllocaInst *Variable) {
  return B.CreateLoad(Variable->getAllocatedType(), Variable);
}

Value *ballot(IRBuilder<> &B, Value *Lanes, Value *Vote) {
  return createCall(B, Op::Ballot, {Lanes, Vote});
}

bool alwaysStops(const Instruction &I) {
  return isBarrier(I) || operationOf(I) == Op::Yield;
}

/// The lane operations that may miss a lane. Those that have just been together
/// stay so up to the next stop, unless they met from two places.
SmallVector<Instruction *> findUncertainOperations(Function &Kernel) {
  const Divergence Lanes(Kernel, Together::InStep);
  const PostDominatorTree PostDominators(Kernel);
  // The last arm seems run by all if the lanes of the others return.
  const auto IsInBranch = [&](const Instruction &I) {
    return !Lanes.isRunByAll(*I.getParent()) ||
           !PostDominators.dominates(I.getParent(), &Kernel.getEntryBlock());
  };
  // Behind the ballots that may themselves be split.
  const auto FirstMaskOf = [&](const Value *V) {
    do
      V = maskOf(*cast<Instruction>(V), Lanes.Order.Dominators);
    while (isLaneOperation(*V) && IsInBranch(*cast<Instruction>(V)));
    return V;
  };
  SmallPtrSet<const Value *, 4> Split;
  for (const Instruction *Operation : findSplitLaneOperations(Kernel))
    Split.insert(FirstMaskOf(Operation));
  const auto IsSplit = [&](const Instruction &I) {
    return Split.contains(FirstMaskOf(&I)) && IsInBranch(I);
  };
  // For each mask, since where.
  DenseMap<const Value *, const Instruction *> Whole;
  const auto IsCertain = [&](const Instruction &I) {
    const Instruction *Since = Whole.lookup(maskOf(I, Lanes.Order.Dominators));
    return Since && !IsSplit(I) && Lanes.Order.Dominators.dominates(Since, &I);
  };
  const auto MayStop = [&](const BasicBlock *Block) {
    return any_of(*Block, [&](const Instruction &I) {
      return alwaysStops(I) || (isLaneOperation(I) && !IsCertain(I));
    });
  };
  SmallVector<Instruction *> Found;
  for (BasicBlock *Block : Lanes.Order.Blocks) {
    if (const Loop *L = Lanes.Order.Loops.getLoopFor(Block);
        L && L->getHeader() == Block && any_of(L->blocks(), MayStop))
      Whole.clear();
    for (Instruction &I : *Block) {
      if (alwaysStops(I)) {
        Whole.clear();
      } else if (operationOf(I) == Op::ActiveLanes ||
                 (isLaneOperation(I) && IsCertain(I))) {
        Whole[&I] = &I;
      } else if (isLaneOperation(I)) {
        Found.push_back(&I);
        Whole.clear();
        if (!IsSplit(I))
          Whole = {{maskOf(I, Lanes.Order.Dominators), &I}, {&I, &I}};
      }
    }
  }
  return Found;
}

/// Gives a copy that runs instead if one of the lanes here misses another.
Instruction &copyIfIncomplete(Instruction &Operation, AllocaInst *Alive) {
  IRBuilder<> B(&Operation);
  Value *Here = createCall(B, Op::ActiveLanes);
  Value *Missing =
      B.CreateAnd({Operation.getOperand(0), load(B, Alive), B.CreateNot(Here)});
  return copyIf(B.CreateIsNotNull(ballot(B, Here, B.CreateIsNotNull(Missing))),
                Operation);
}

/// Whether all living lanes of the mask have brought the same kind and mask.
/// Each compares its own with those of the mask's first lane.
Value *isComplete(IRBuilder<> &B, Value *Alive, Value *Kind, Value *Mask) {
  constexpr unsigned BitsOfALane = 6;
  Value *Named = B.CreateAnd(Mask, Alive);
  Value *First = B.CreateTrunc(
      B.CreateBinaryIntrinsic(
          Intrinsic::cttz, B.CreateSelect(B.CreateIsNull(Named), Alive, Named),
          B.getFalse()),
      B.getInt32Ty());
  Value *Agrees = B.getTrue();
  for (Value *Wide : {Kind, Mask, B.CreateLShr(Mask, 32)}) {
    Value *Own = B.CreateTrunc(Wide, B.getInt32Ty());
    Agrees = B.CreateAnd(
        B.CreateICmpEQ(Own, createCall(B, Op::Shuffle, {Alive, Own, First})),
        Agrees);
  }
  Value *Peers = ballot(B, Alive, Agrees);
  for (unsigned Bit : seq(BitsOfALane)) {
    Value *IsSet = B.CreateIsNotNull(B.CreateAnd(First, 1U << Bit));
    Value *Set = ballot(B, Alive, IsSet);
    Peers = B.CreateAnd(Peers, B.CreateSelect(IsSet, Set, B.CreateNot(Set)));
  }
  return B.CreateICmpEQ(B.CreateAnd(Named, Peers), Named);
}

class Meetings {
public:
  Meetings(Function &Kernel, InstructionTest IsStop, AllocaInst *Living)
      : Rounds(Kernel, IsStop), B(Kernel.getContext()), Living(Living),
        Kind(Rounds.addVariable(B.getInt32Ty())),
        Mask(Rounds.addVariable(B.getInt64Ty())),
        Sum(callsOf(Kernel, Op::BarrierSum).empty()
                ? nullptr
                : Rounds.addVariable(B.getInt32Ty())) {}

  void write() {
    for (const Gathering::Stop &Each : Rounds.Stops)
      handOver(Each);
    letEndedLanesGo();
    meet();
    Rounds.finish();
  }

private:
  /// The variables for one kind of lane operation.
  struct Slots {
    SmallVector<AllocaInst *, 3> Operands;
    AllocaInst *Result = nullptr;
  };

  const Slots &slotsFor(CallInst &Call);
  void handOver(const Gathering::Stop &Each);
  void letEndedLanesGo();
  void meet();
  void onlyIf(Value *Condition, function_ref<void()> Write);
  Value *isAt(Op Which) {
    return B.CreateICmpEQ(load(B, Kind), B.getInt32(unsigned(Which)));
  }

  Gathering Rounds;
  IRBuilder<> B;
  AllocaInst *const Living;
  AllocaInst *const Kind;
  AllocaInst *const Mask;
  /// A lane's part and then the whole, if any barrier has a sum.
  AllocaInst *const Sum;
  bool HasBarriers = false;
  std::map<Op, Slots> Operations;
};

const Meetings::Slots &Meetings::slotsFor(CallInst &Call) {
  Slots &Own = Operations[*operationOf(Call)];
  if (Own.Operands.empty()) {
    Own.Operands.push_back(Mask);
    for (Value *Operand : drop_begin(Call.args()))
      Own.Operands.push_back(Rounds.addVariable(Operand->getType()));
    if (!Call.getType()->isVoidTy())
      Own.Result = Rounds.addVariable(Call.getType());
  }
  return Own;
}

void Meetings::handOver(const Gathering::Stop &Each) {
  auto &Call = *cast<CallInst>(Each.At);
  const Op Which = isBarrier(Call) ? Op::Barrier : *operationOf(Call);
  B.SetInsertPoint(&Call);
  B.CreateStore(B.getInt32(unsigned(Which)), Kind);
  if (Which == Op::Yield)
    return;
  AllocaInst *Result = Sum;
  if (Which == Op::Barrier) {
    HasBarriers = true;
    if (Sum)
      B.CreateStore(Call.arg_empty() ? B.getInt32(0) : Call.getOperand(0), Sum);
  } else {
    const Slots &Own = slotsFor(Call);
    for (auto [Operand, Slot] : zip_equal(Call.args(), Own.Operands))
      B.CreateStore(Operand, Slot);
    Result = Own.Result;
  }
  B.SetInsertPoint(Each.After, Each.After->begin());
  replace(Call, Call.use_empty() ? nullptr : load(B, Result));
}

void Meetings::onlyIf(Value *Condition, function_ref<void()> Write) {
  Instruction *Next = &*B.GetInsertPoint();
  B.SetInsertPoint(SplitBlockAndInsertIfThen(Condition, Next, false));
  Write();
  B.SetInsertPoint(Next);
}

void Meetings::letEndedLanesGo() {
  B.SetInsertPoint(BranchInst::Create(Rounds.NextRound, Rounds.Meeting));
  // No optimiser may copy this call, so none takes a short cut past it.
  createCall(B, Op::ActiveLanes);
  Instruction *Next = &*B.GetInsertPoint();
  returnInstead(*SplitBlockAndInsertIfThen(
      B.CreateICmpEQ(load(B, Rounds.Where), B.getInt32(Gathering::Ended)), Next,
      /*Unreachable=*/true));
  B.SetInsertPoint(Next);
}

void Meetings::meet() {
  Value *Alive = createCall(B, Op::ActiveLanes);
  B.CreateStore(Alive, Living);
  Value *Stage = B.CreateAnd(load(B, Rounds.Where), ~uint32_t{Gathering::Held});
  B.CreateStore(Stage, Rounds.Where);
  Value *AtBarrier = isAt(Op::Barrier);
  Value *AllAtBarrier = B.CreateICmpEQ(ballot(B, Alive, AtBarrier), Alive);
  if (HasBarriers)
    onlyIf(AllAtBarrier, [&] {
      if (Sum)
        B.CreateStore(createCall(B, Op::BarrierSum, load(B, Sum)), Sum);
      else
        createCall(B, Op::Barrier);
    });
  onlyIf(B.CreateNot(AllAtBarrier), [&] {
    Value *Complete = isComplete(B, Alive, load(B, Kind), load(B, Mask));
    Value *IsFree = B.CreateNot(AtBarrier);
    Value *Ready = B.CreateOr(isAt(Op::Yield), B.CreateAnd(IsFree, Complete));
    // If none is, a mask names lanes that never come, and must do without.
    Value *Goes =
        B.CreateSelect(B.CreateIsNull(ballot(B, Alive, Ready)), IsFree, Ready);
    B.CreateStore(
        B.CreateSelect(Goes, Stage, B.CreateOr(Stage, Gathering::Held)),
        Rounds.Where);
    for (const auto &[Which, Own] : Operations)
      onlyIf(B.CreateAnd(Goes, isAt(Which)), [&] {
        Value *Result = createCall(
            B, Which, map_to_vector(Own.Operands, [&](AllocaInst *Slot) {
              return load(B, Slot);
            }));
        if (Own.Result)
          B.CreateStore(Result, Own.Result);
      });
  });
}

/// Gives the kernel and then its copies of recursive functions.
FunctionSet inlineLaneOperations(Function &Kernel) {
  FunctionSet Parts = flatten(Kernel, isLaneOperation);
  for (Function *Part : Parts) {
    // Or all variables would seem to differ between lanes.
    runPasses(*Part, "sroa");
    normalizeLoops(*Part);
  }
  return Parts;
}

/// Meetings are held in the kernel, so no lane can wait inside a call.
Error checkRecursiveFunction(Function &F) {
  const Divergence Lanes(F, Together::InStep);
  const PostDominatorTree PostDominators(F);
  for (const BasicBlock *Block : Lanes.Order.Blocks)
    for (const Instruction &I : *Block)
      if (isLaneOperation(I) &&
          !namesOnlyPresentLanes(I, Lanes, PostDominators))
        return refuse(I,
                      "in a function that may be recursive, a lane operation "
                      "needs its mask from __gpu_lane_mask() in the same "
                      "branch");
  return Error::success();
}

} // namespace

void holdMeetings(Function &Kernel) {
  const SmallVector<Instruction *> Uncertain = findUncertainOperations(Kernel);
  IRBuilder<> B(Kernel.getContext());
  B.SetInsertPointPastAllocas(&Kernel);
  // As of the last meeting.
  AllocaInst *Alive = addVariable(B, B.getInt64Ty());
  B.CreateStore(createCall(B, Op::ActiveLanes), Alive);
  SmallPtrSet<const Instruction *, 16> Stops;
  for (Instruction *Operation : Uncertain)
    Stops.insert(&copyIfIncomplete(*Operation, Alive));
  normalizeLoops(Kernel);
  Meetings(
      Kernel,
      [&](const Instruction &I) {
        return alwaysStops(I) || Stops.contains(&I);
      },
      Alive)
      .write();
  DominatorTree Dominators(Kernel);
  PromoteMemToReg(Alive, Dominators);
  // LLVM's inference of address spaces crashes on a circle of undefined phis.
  runPasses(Kernel, "sccp");
  normalizeLoops(Kernel);
}

Expected<bool> holdMeetingsIfSplit(Function &Kernel) {
  if (!mayRun(Kernel, isLaneOperation))
    return false;
  Function &Trial = copyOf(Kernel);
  const FunctionSet Parts = inlineLaneOperations(Trial);
  for (Function *Recursive : drop_begin(Parts))
    if (Error Err = checkRecursiveFunction(*Recursive))
      return Err;
  const bool IsSplit = !findSplitLaneOperations(Trial).empty();
  for (Function *Part : Parts)
    Part->dropAllReferences();
  for (Function *Part : Parts)
    Part->eraseFromParent();
  if (IsSplit) {
    inlineLaneOperations(Kernel);
    holdMeetings(Kernel);
  }
  return IsSplit;
}

} // namespace offload::compiler
