// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "targets/host/Turns.h"

#include "base/BlockOrder.h"
#include "neutral/Program.h"
#include "targets/host/Group.h"

using namespace llvm;

namespace offload::compiler::host {
namespace {

alignas(4) constexpr unsigned char TurnsRuntime[] = {
#include "HostTurns.inc"
};

bool mayWaitOn(Instruction &I) {
  return (I.isAtomic() || I.isVolatile()) &&
         isa<LoadInst, AtomicRMWInst, AtomicCmpXchgInst>(I) && !I.use_empty() &&
         spaceOf(I.getOperand(0)) != Private;
}

/// Numbers the places where lanes meet, in the order in which they come there.
/// Those that skip one in a loop must not run ahead into the next iteration.
void numberConvergences(const BlockOrder &Order, uint32_t &Position) {
  SmallPtrSet<const BasicBlock *, 4> Latches;
  for (BasicBlock *Block : Order.Blocks) {
    const auto Converge = [&](Instruction &Before) {
      IRBuilder<> B(&Before);
      return callNamed(B, OFFLOAD_CONVERGE, B.getInt64Ty(),
                       B.getInt32(Position++));
    };
    for (Instruction &I : make_early_inc_range(*Block)) {
      if (operationOf(I) != Op::ActiveLanes)
        continue;
      replace(I, Converge(I));
      for (Loop *L = Order.Loops.getLoopFor(Block); L; L = L->getParentLoop())
        Latches.insert(L->getLoopLatch());
    }
    if (Latches.contains(Block))
      Converge(*Block->getTerminator());
  }
}

void lowerFunction(Function &F, bool IsKernel, uint32_t &Position) {
  // What was a register on a GPU is memory now, and a call may let others run.
  const auto Forget = [&](AttributeList List) {
    for (Attribute::AttrKind Kind :
         {Attribute::Memory, Attribute::NoSync, Attribute::WillReturn,
          Attribute::Speculatable})
      List = List.removeFnAttribute(F.getContext(), Kind);
    return List;
  };
  F.setAttributes(Forget(F.getAttributes()));
  for (CallInst *Call : allOf<CallInst>(F))
    Call->setAttributes(Forget(Call->getAttributes()));

  normalizeLoops(F);
  const BlockOrder Order(F);
  numberConvergences(Order, Position);
  for (Instruction *I : allOf(F)) {
    IRBuilder<> B(I);
    if (isTrap(*I))
      replace(*I, callNamed(B, OFFLOAD_TRAP, B.getVoidTy()));
    else if (mayWaitOn(*I) &&
             (!IsKernel || Order.Loops.getLoopFor(I->getParent())))
      callNamed(B, OFFLOAD_TICK, B.getVoidTy());
  }
  lowerGroupOperations(F, PrivateMemory::OnStack, [](IRBuilder<> &B) {
    return callNamed(B, OFFLOAD_CURRENT_GROUP, B.getPtrTy());
  });
  finishFunction(F);
}

} // namespace

Function &addEntryInTurns(Kernel &Run) {
  IRBuilder<> B(Run.Code->getContext());
  Function &Item =
      startFunction(B, Run, Run.Name + ".item",
                    FunctionType::get(B.getVoidTy(), B.getPtrTy(), false));
  callWithArguments(B, Run, Item.getArg(0));
  B.CreateRetVoid();

  Function &Entry = startEntry(B, Run, Run.Name + ".turns");
  B.CreateRet(callNamed(B, OFFLOAD_RUN_IN_TURNS, B.getInt32Ty(),
                        {Entry.getArg(0), copyArguments(B, Run), &Item}));
  Run.Record.MemoryPerItem =
      std::max(Run.Record.MemoryPerItem, host_runtime::MemoryPerTurn);
  return Entry;
}

Error lowerForTurns(Module &M, ArrayRef<Function *> Functions) {
  uint32_t Position = 0;
  // Lanes inside a call are behind those that are back in their kernel.
  for (const bool Kernels : {false, true})
    for (Function *F : Functions)
      if (isKernel(*F) == Kernels)
        lowerFunction(*F, Kernels, Position);
  for (Function *Kernel : kernelsOf(M)) {
    Kernel->setCallingConv(CallingConv::C);
    for (CallInst *Call : callsOf(Kernel))
      Call->setCallingConv(CallingConv::C);
  }
  if (Error Err = linkNeeded(M, TurnsRuntime))
    return Err;
  for (Function &F : M)
    if (!F.isDeclaration() &&
        (operationOf(F) || F.getName() == OFFLOAD_CURRENT_GROUP ||
         F.getName() == OFFLOAD_TICK)) {
      F.setMemoryEffects(MemoryEffects::unknown());
      F.addFnAttr(Attribute::AlwaysInline);
    }
  return Error::success();
}

} // namespace offload::compiler::host
