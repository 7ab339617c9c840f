// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "targets/ptx/LaneMasks.h"

#include "base/Backend.h"
#include "neutral/Barriers.h"
#include "neutral/Exits.h"
#include "neutral/Flattening.h"
#include "neutral/Meetings.h"
#include "neutral/Operations.h"
#include "neutral/Waiting.h"
#include "targets/ptx/Votes.h"

#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;

namespace offload::compiler::ptx {
namespace {

/// A loop that may wait lets other lanes run after so many iterations.
constexpr unsigned Patience = 256;

/// Whether nothing tells for whom it may wait.
bool waitsUnseen(const Instruction &I) {
  const auto *Call = dyn_cast<CallInst>(&I);
  if (!Call)
    return false;
  if (const auto *Code = dyn_cast<InlineAsm>(Call->getCalledOperand()))
    return any_of(
        ArrayRef<StringRef>{"sync", "bar", "ld.", "atom."},
        [&](StringRef Part) { return Code->getAsmString().contains(Part); });
  const Function *Callee = Call->getCalledFunction();
  return Callee && Callee->isTargetIntrinsic() && Callee->isConvergent();
}

bool isYield(const Instruction &I) { return operationOf(I) == Op::Yield; }

bool usesLanes(const Instruction &I) {
  return asksForLanes(I) || isLaneOperation(I);
}

/// Up to the first branch or call, the lanes have had no cause to part.
bool asksOnlyAtStart(Function &Kernel) {
  SmallPtrSet<const Instruction *, 4> AtStart;
  for (const Instruction &I : Kernel.getEntryBlock()) {
    if (I.isAtomic() ||
        (isa<CallInst>(I) && !operationOf(I) && !isa<IntrinsicInst>(I)))
      break;
    AtStart.insert(&I);
  }
  return !mayRun(Kernel, [&](const Instruction &I) {
    return asksForLanes(I) && !AtStart.contains(&I);
  });
}

bool callsOneThatRuns(const Instruction &I, InstructionTest IsWanted) {
  const auto *Call = dyn_cast<CallInst>(&I);
  Function *Callee = Call ? Call->getCalledFunction() : nullptr;
  return Callee && mayRun(*Callee, IsWanted);
}

/// The preheader and the latch of each.
SmallVector<std::pair<BasicBlock *, BasicBlock *>> waitingLoopsOf(Function &F) {
  const BlockOrder Order(F);
  SmallVector<std::pair<BasicBlock *, BasicBlock *>> Found;
  for (const Loop *L : Order.Loops.getLoopsInPreorder())
    if (findAwaitedRead(*L, Order, [](const Instruction &I) {
          return callsOneThatRuns(I, polls);
        }))
      Found.emplace_back(L->getLoopPreheader(), L->getLoopLatch());
  return Found;
}

/// A lane that has once run out of patience in a loop has none left for it.
void yieldInWaitingLoops(Function &Kernel) {
  SmallVector<AllocaInst *> Counters;
  SmallVector<std::pair<Value *, Instruction *>> Yields;
  IRBuilder<> B(Kernel.getContext());
  Value *Most = B.getInt32(Patience);
  for (auto [Preheader, Latch] : waitingLoopsOf(Kernel)) {
    B.SetInsertPointPastAllocas(&Kernel);
    AllocaInst *Left = Counters.emplace_back(addVariable(B, B.getInt32Ty()));
    B.CreateStore(Most, Left);
    B.SetInsertPoint(Preheader->getTerminator());
    Value *Before = B.CreateLoad(B.getInt32Ty(), Left);
    B.CreateStore(B.CreateSelect(B.CreateIsNull(Before), Before, Most), Left);
    B.SetInsertPoint(Latch->getTerminator());
    Before = B.CreateLoad(B.getInt32Ty(), Left);
    B.CreateStore(
        B.CreateBinaryIntrinsic(Intrinsic::usub_sat, Before, B.getInt32(1)),
        Left);
    Yields.emplace_back(B.CreateIsNull(Before), Latch->getTerminator());
  }
  for (auto [IsDue, Before] : Yields) {
    B.SetInsertPoint(SplitBlockAndInsertIfThen(IsDue, Before, false));
    createCall(B, Op::Yield);
  }
  DominatorTree Dominators(Kernel);
  PromoteMemToReg(Counters, Dominators);
  normalizeLoops(Kernel);
}

bool hasWaitingLanes(Function &F) {
  return any_of(instructions(F), isYield) || !waitingLoopsOf(F).empty() ||
         !findSplitLaneOperations(F).empty();
}

/// Whether lanes may meet at a lane operation through two different calls.
bool hasSplitCalls(Function &F) {
  const DominatorTree Dominators(F);
  SmallVector<const CallInst *> Calls;
  for (const CallInst *Call : allOf<CallInst>(F)) {
    if (!callsOneThatRuns(*Call, isLaneOperation))
      continue;
    if (any_of(Calls, [&](const CallInst *Other) {
          return Other->getCalledOperand() == Call->getCalledOperand() &&
                 !Dominators.dominates(Other, Call) &&
                 !Dominators.dominates(Call, Other);
        }))
      return true;
    Calls.push_back(Call);
  }
  return false;
}

/// Lanes can stop for a meeting only in the kernel's own body.
bool mayWaitInRecursion(const FunctionSet &Parts, bool NeedsMeetings) {
  return any_of(make_pointee_range(Parts), hasSplitCalls) ||
         any_of(drop_begin(Parts), [&](Function *F) {
           return hasWaitingLanes(*F) ||
                  any_of(instructions(*F), [&](const Instruction &I) {
                    return isBarrier(I) ||
                           (NeedsMeetings && isLaneOperation(I));
                  });
         });
}

void trackLaneMasks(Function &Kernel) {
  const FunctionSet Parts = flatten(Kernel, [](const Instruction &I) {
    return usesLanes(I) || isBarrier(I) || isYield(I) || polls(I);
  });
  returnAtExits(Kernel);
  for (Function *F : Parts) {
    // Or all variables would seem to differ between lanes.
    runPasses(*F, "sroa");
    normalizeLoops(*F);
  }
  const bool NeedsMeetings = hasWaitingLanes(Kernel);
  if (mayWaitInRecursion(Parts, NeedsMeetings))
    return;
  if (NeedsMeetings) {
    yieldInWaitingLoops(Kernel);
    holdMeetings(Kernel);
  } else {
    makeBarriersConvergent(Kernel, Together::AsWarp);
  }

  // Recursive functions take the mask of the lanes that call them.
  FunctionSet Masked;
  Type *MaskType = Type::getInt64Ty(Kernel.getContext());
  for (Function *F : filter_to_vector(drop_begin(Parts), [](Function *F) {
         return mayRun(*F, usesLanes);
       }))
    Masked.insert(&appendParameter(*F, MaskType));
  insertVotes(Kernel, ConstantInt::get(MaskType, UINT32_MAX), Masked);
  for (Function *F : Masked)
    insertVotes(*F, F->getArg(F->arg_size() - 1), Masked);
}

} // namespace

void trackLaneMasks(Module &M, bool IsOptimized) {
  if (!find(M, Op::ActiveLanes))
    return;
  for (Function *Kernel : kernelsOf(M)) {
    if (asksOnlyAtStart(*Kernel) || mayRun(*Kernel, waitsUnseen))
      continue;
    trackLaneMasks(*Kernel);
    // Or the variables that are now registers might not fit a large group.
    if (!IsOptimized && !Kernel->hasFnAttribute("nvvm.maxnreg"))
      Kernel->addFnAttr("nvvm.maxnreg", "64");
  }
}

} // namespace offload::compiler::ptx
