// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "targets/host/warps/Stages.h"

#include "base/Backend.h"
#include "base/Interruptions.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace offload::compiler::host {
namespace {

using namespace host_runtime;

/// What stays the same for the whole group is read again, and not kept.
void hoistSharedReads(Function &Warp) {
  BasicBlock &Prologue = Warp.getEntryBlock();
  IRBuilder<> B(Prologue.getTerminator());
  DenseMap<std::tuple<Value *, int64_t, Type *>, Value *> Reads;
  for (LoadInst *Load : allOf<LoadInst>(Warp)) {
    int64_t Offset = 0;
    Value *Base = GetPointerBaseWithConstantOffset(
        Load->getPointerOperand(), Offset, Warp.getDataLayout());
    const auto *Param = dyn_cast<Argument>(Base);
    if (!Param || Param->getArgNo() > ArgumentsParam || Offset < 0 ||
        Offset + Warp.getDataLayout().getTypeStoreSize(Load->getType()) >
            Param->getDereferenceableBytes())
      continue;
    Value *&Read = Reads[{Base, Offset, Load->getType()}];
    if (!Read)
      Read = B.CreateAlignedLoad(Load->getType(),
                                 B.CreatePtrAdd(Base, B.getInt64(Offset)),
                                 Load->getAlign());
    replace(*Load, Read);
  }
}

SwitchInst &stepsOf(Function &Warp) {
  return *cast<SwitchInst>(Warp.getEntryBlock().getTerminator());
}

Function &copyForSteps(Function &Warp, unsigned First, unsigned End) {
  Function &Copy = copyOf(Warp);
  SwitchInst &Steps = stepsOf(Copy);
  const auto Kept = map_to_vector(seq(First, End), [&](unsigned Index) {
    const auto Case = Steps.case_begin() + Index;
    return std::pair(Case->getCaseValue(), Case->getCaseSuccessor());
  });
  SwitchInst *Fewer = SwitchInst::Create(Steps.getCondition(),
                                         Steps.getDefaultDest(), Kept.size());
  for (auto [Number, Start] : Kept)
    Fewer->addCase(Number, Start);
  ReplaceInstWithInst(&Steps, Fewer);
  EliminateUnreachableBlocks(Copy);
  runPasses(Copy, "dce");
  return Copy;
}

/// Gives nothing if the halves would have most of the code in common.
SmallVector<Function *> halve(Function &Warp) {
  const unsigned Count = stepsOf(Warp).getNumCases();
  if (Count <= MaxBarriersInPiece + 1)
    return {};
  Function *Halves[] = {&copyForSteps(Warp, 0, Count / 2),
                        &copyForSteps(Warp, Count / 2, Count)};
  const bool Pays = 2 * (Halves[0]->getInstructionCount() +
                         Halves[1]->getInstructionCount()) <
                    3 * Warp.getInstructionCount();
  SmallVector<Function *> Pieces;
  for (Function *Half : Halves) {
    const SmallVector<Function *> Smaller =
        Pays ? halve(*Half) : SmallVector<Function *>();
    append_range(Pieces, Smaller);
    if (Pays && Smaller.empty())
      Pieces.push_back(Half);
    else
      Half->eraseFromParent();
  }
  return Pieces;
}

} // namespace

SmallVector<Function *> splitBySteps(Function &Warp) {
  SmallVector<Function *> Pieces = halve(Warp);
  if (Pieces.empty())
    return {&Warp};
  Warp.deleteBody();
  IRBuilder<> B(startDefinition(Warp));
  BasicBlock *Ended = BasicBlock::Create(Warp.getContext(), "", &Warp);
  SwitchInst *Choice = B.CreateSwitch(Warp.getArg(StepParam), Ended);
  ReturnInst::Create(Warp.getContext(), B.getInt32(Returned), Ended);
  for (Function *Piece : Pieces) {
    B.SetInsertPoint(BasicBlock::Create(Warp.getContext(), "", &Warp));
    B.CreateRet(B.CreateCall(
        Piece, to_vector_of<Value *>(make_pointer_range(Warp.args()))));
    for (const auto &Case : stepsOf(*Piece).cases())
      Choice->addCase(Case.getCaseValue(), B.GetInsertBlock());
  }
  return Pieces;
}

void returnAtBarriers(Function &Warp, uint64_t &Size) {
  BasicBlock &Prologue = Warp.getEntryBlock();
  BasicBlock *First =
      Prologue.splitBasicBlock(Prologue.getFirstNonPHIOrDbgOrAlloca());
  hoistSharedReads(Warp);
  normalizeLoops(Warp);
  const auto Barriers = to_vector_of<Instruction *>(callsOf(Warp, Op::Barrier));
  Interruptions Cuts(Warp, Barriers);

  IRBuilder<> B(BasicBlock::Create(Warp.getContext(), "", &Warp));
  BasicBlock *Ended = B.CreateRet(B.getInt32(Returned))->getParent();
  SwitchInst *Choice =
      SwitchInst::Create(Warp.getArg(StepParam), Ended, Barriers.size() + 1);
  ReplaceInstWithInst(Prologue.getTerminator(), Choice);
  Choice->addCase(B.getInt32(Start), First);
  for (auto [Index, Barrier, Point] : enumerate(Barriers, Cuts.Points)) {
    ConstantInt *Number = B.getInt32(FirstResumePoint + Index);
    Choice->addCase(Number, Point.After);
    ReplaceInstWithInst(Point.Before->getTerminator(),
                        ReturnInst::Create(Warp.getContext(), Number));
    Barrier->eraseFromParent();
  }

  const DataLayout &Layout = Warp.getDataLayout();
  for (AllocaInst *Variable : Cuts.keepValues()) {
    const Align Alignment =
        std::min(Variable->getAlign(), Align(FrameAlignment));
    Size = alignTo(Size, Alignment);
    for (User *Each : to_vector(Variable->users())) {
      auto *Access = cast<Instruction>(Each);
      B.SetInsertPoint(Access);
      Access->replaceUsesOfWith(
          Variable, B.CreatePtrAdd(Warp.getArg(FrameParam), B.getInt64(Size)));
      setLoadStoreAlignment(Access, Alignment);
    }
    Size += *Variable->getAllocationSize(Layout);
    Variable->eraseFromParent();
  }
}

} // namespace offload::compiler::host
