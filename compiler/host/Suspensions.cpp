// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Turns a body with barriers or lane operations into a state machine. What a
// work-item needs after a suspension lives in a frame of its own.

#include "host/Stages.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace offload::compiler {
namespace {

bool isConvergence(const Instruction &I) {
  return isCallOf(I, OFFLOAD_CONVERGE);
}

bool isSuspension(const Instruction &I) {
  return isCallOf(I, OFFLOAD_SUSPEND) || isConvergence(I);
}

void lowerExchangesToSuspensions(Function &Body) {
  Function *InTurns = Body.getParent()->getFunction(OFFLOAD_EXCHANGE_IN_TURNS);
  for (CallInst *Exchange : callsIn(Body, OFFLOAD_EXCHANGE)) {
    SmallVector<Value *> Args = {Body.getArg(ItemParam)};
    append_range(Args, Exchange->args());
    replaceByInlined(*Exchange, *InTurns, Args);
  }
}

/// Where a loop asks which lanes are active, those that skip the question must
/// not run ahead into the next iteration.
void convergeAtLatches(Function &Body) {
  DominatorTree Dominators(Body);
  LoopInfo Loops(Dominators);
  for (Loop *L : Loops.getLoopsInPreorder()) {
    if (none_of(L->blocks(), [](BasicBlock *Block) {
          return any_of(*Block, isConvergence);
        }))
      continue;
    SmallVector<BasicBlock *> Latches;
    L->getLoopLatches(Latches);
    BasicBlock *Latch = SplitBlockPredecessors(
        L->getHeader(),
        SmallSetVector<BasicBlock *, 4>(from_range, Latches).getArrayRef(),
        ".latch");
    IRBuilder<>(Latch->getTerminator())
        .CreateCall(Body.getParent()->getFunction(OFFLOAD_CONVERGE));
  }
}

/// Adds the blocks of \p Outer, or of the function, so that each follows its
/// predecessors and each loop is in one piece.
void addInProgramOrder(ArrayRef<BasicBlock *> Topological,
                       const LoopInfo &Loops, const Loop *Outer,
                       SetVector<BasicBlock *> &Order) {
  for (BasicBlock *Block : Topological) {
    if ((Outer && !Outer->contains(Block)) || !Order.insert(Block))
      continue;
    if (const Loop *Inner = Loops.getLoopFor(Block); Inner != Outer)
      addInProgramOrder(Topological, Loops, Inner, Order);
  }
}

SmallVector<Instruction *> suspensionsInProgramOrder(Function &Body) {
  DominatorTree Dominators(Body);
  LoopInfo Loops(Dominators);
  SetVector<BasicBlock *> Order;
  addInProgramOrder(to_vector(ReversePostOrderTraversal<Function *>(&Body)),
                    Loops, nullptr, Order);
  SmallVector<Instruction *> Suspensions;
  for (BasicBlock *Block : Order)
    for (Instruction &I : *Block)
      if (isSuspension(I))
        Suspensions.push_back(&I);
  return Suspensions;
}

void addResumePoints(Function &Body) {
  SmallVector<Instruction *> Suspensions = suspensionsInProgramOrder(Body);
  Instruction *Branch = Body.getEntryBlock().getTerminator();
  SwitchInst *Dispatch = IRBuilder<>(Branch).CreateSwitch(
      Body.getArg(ResumePointParam), Branch->getSuccessor(0));
  Branch->eraseFromParent();

  uint32_t Point = host_runtime::FirstResumePoint;
  for (Instruction *Suspension : Suspensions) {
    BasicBlock *Before = Suspension->getParent();
    BasicBlock *After = Before->splitBasicBlock(Suspension->getNextNode());
    ConstantInt *Number = IRBuilder<>(Suspension).getInt32(Point++);
    ReplaceInstWithInst(Before->getTerminator(),
                        ReturnInst::Create(Body.getContext(), Number));
    Suspension->eraseFromParent();
    Dispatch->addCase(Number, After);
  }
}

/// A value crosses a suspension if it no longer dominates one of its uses.
void spillCrossingValues(Function &Body) {
  DominatorTree Dominators(Body);
  SmallVector<Instruction *> Crossing;
  for (Instruction &I : instructions(Body))
    if (any_of(I.uses(), [&](Use &U) { return !Dominators.dominates(&I, U); }))
      Crossing.push_back(&I);
  for (Instruction *I : Crossing)
    DemoteRegToStack(*I);
}

Error moveVariablesToFrame(HostKernel &Kernel) {
  Function &Body = *Kernel.Code;
  SmallVector<AllocaInst *> Variables;
  for (Instruction &I : make_early_inc_range(instructions(Body))) {
    if (I.isLifetimeStartOrEnd())
      I.eraseFromParent();
    else if (auto *Variable = dyn_cast<AllocaInst>(&I))
      Variables.push_back(Variable);
  }

  uint64_t Size = 0;
  Align Alignment;
  for (AllocaInst *Variable : Variables) {
    if (!Variable->isStaticAlloca())
      return createStringError("the kernel '" + Kernel.Name +
                               "' waits for other work-items, so it must not "
                               "call alloca");
    Size = alignTo(Size, Variable->getAlign());
    Alignment = std::max(Alignment, Variable->getAlign());
    IRBuilder<> B(Variable);
    Variable->replaceAllUsesWith(
        B.CreatePtrAdd(Body.getArg(FrameParam), B.getInt64(Size)));
    Size += *Variable->getAllocationSize(Body.getDataLayout());
    Variable->eraseFromParent();
  }
  Size = alignTo(Size, Alignment);
  if (Size > host_abi::MaxPrivateMemory ||
      Alignment > host_abi::MemoryAlignment)
    return createStringError(
        "the variables of '" + Kernel.Name + "' take " + Twine(Size) +
        " bytes aligned to " + Twine(Alignment.value()) +
        ", but the limits are " + Twine(host_abi::MaxPrivateMemory) + " and " +
        Twine(host_abi::MemoryAlignment));
  Kernel.FrameSize = Size;
  return Error::success();
}

} // namespace

Error splitAtSuspensions(HostKernel &Kernel) {
  Function &Body = *Kernel.Code;
  lowerExchangesToSuspensions(Body);
  EliminateUnreachableBlocks(Body);
  Kernel.Suspends = any_of(instructions(Body), isSuspension);
  if (!Kernel.Suspends)
    return Error::success();
  convergeAtLatches(Body);
  addResumePoints(Body);
  spillCrossingValues(Body);
  return moveVariablesToFrame(Kernel);
}

} // namespace offload::compiler
