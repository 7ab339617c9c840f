// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// On its way to its stop, and from the next one to the meeting, a work-item
// passes a chain of guards that runs beside the code. With a switch to all
// stops, each would keep a set of lanes alive through the whole kernel, and
// loops would get further entries.

#include "neutral/Gathering.h"

#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;

namespace offload::compiler {
namespace {

/// Leaves the variables in a first block of their own, and gives the second.
BasicBlock *separateVariables(Function &F) {
  BasicBlock &Entry = F.getEntryBlock();
  for (Instruction &I : make_early_inc_range(Entry))
    if (auto *Variable = dyn_cast<AllocaInst>(&I);
        Variable && Variable->isStaticAlloca() && &I != &Entry.front())
      I.moveBefore(Entry.begin());
  return Entry.splitBasicBlock(Entry.getFirstNonPHIOrDbgOrAlloca());
}

/// Leaves only its phis in it. Their uses get copies, which a work-item that
/// comes to go on at a stop passes by.
void separatePhis(BasicBlock &Header) {
  BasicBlock *Body = Header.splitBasicBlock(Header.getFirstNonPHIIt());
  for (PHINode &Merged : Header.phis()) {
    PHINode *Copy = PHINode::Create(Merged.getType(), 1, "", Body->begin());
    Merged.replaceAllUsesWith(Copy);
    Copy->addIncoming(&Merged, &Header);
  }
}

} // namespace

Gathering::Gathering(Function &Kernel,
                     function_ref<bool(const Instruction &)> IsStop)
    : Kernel(Kernel), B(Kernel.getContext()) {
  // Variables now live from one round to the next.
  for (Instruction *I : allOf(Kernel))
    if (I->isLifetimeStartOrEnd())
      I->eraseFromParent();
  NextRound = separateVariables(Kernel);
  const BlockOrder Order(Kernel);
  SmallVector<Instruction *> All;
  SmallSetVector<BasicBlock *, 8> Headers;
  Headers.insert(NextRound);
  for (BasicBlock *Block : Order.Blocks)
    for (Instruction &I : make_filter_range(*Block, IsStop)) {
      All.push_back(&I);
      for (Loop *L = Order.Loops.getLoopFor(Block); L; L = L->getParentLoop())
        Headers.insert(L->getHeader());
    }
  for (BasicBlock *Header : Headers)
    separatePhis(*Header);
  Cuts.emplace(Kernel, All);

  Where = addVariable(B.getInt32Ty());
  Meeting = addBlock();
  for (ReturnInst *Return : allOf<ReturnInst>(Kernel)) {
    IRBuilder<>(Return).CreateStore(B.getInt32(Ended), Where);
    ReplaceInstWithInst(Return, BranchInst::Create(Meeting));
  }
  for (auto [Index, At, Point] : enumerate(All, Cuts->Points)) {
    Stops.push_back({At, Point.After});
    IRBuilder<>(At).CreateStore(B.getInt32((FirstStop + Index) | Arrived),
                                Where);
    IRBuilder<>(Point.After, Point.After->begin())
        .CreateStore(B.getInt32(Running), Where);
  }
  B.SetInsertPoint(NextRound->getTerminator());
  B.CreateStore(
      B.CreateAnd(B.CreateLoad(B.getInt32Ty(), Where), ~uint32_t{Arrived}),
      Where);
  enter(*NextRound, addGuards(nullptr, 0, Stops.size(), Meeting));
}

BasicBlock *Gathering::addBlock() {
  return BasicBlock::Create(B.getContext(), "", &Kernel);
}

AllocaInst *Gathering::addVariable(Type *T) {
  IRBuilder<> AtStart(Kernel.getEntryBlock().getTerminator());
  AllocaInst *Made = Variables.emplace_back(compiler::addVariable(AtStart, T));
  AtStart.CreateStore(Constant::getNullValue(T), Made);
  return Made;
}

/// Sends the work-items that are not running from the header to the guards.
void Gathering::enter(BasicBlock &Header, BasicBlock *Guards) {
  BasicBlock *Body = Header.getSingleSuccessor();
  Header.getTerminator()->eraseFromParent();
  B.SetInsertPoint(&Header);
  B.CreateCondBr(B.CreateIsNull(B.CreateLoad(B.getInt32Ty(), Where)), Body,
                 Guards);
}

/// For the stops of one loop: a guard for each of its own, and for each loop in
/// it. Gives the first. The last leads to \p Behind.
BasicBlock *Gathering::addGuards(const Loop *Within, size_t First, size_t End,
                                 BasicBlock *Behind) {
  const auto InnerLoopOf = [&](size_t Index) -> const Loop * {
    const Loop *L = Cuts->loopOf(Cuts->Points[Index]);
    while (L != Within && L->getParentLoop() != Within)
      L = L->getParentLoop();
    return L == Within ? nullptr : L;
  };
  while (End != First) {
    size_t Start = End - 1;
    const Loop *Inner = InnerLoopOf(Start);
    while (Inner && Start != First && InnerLoopOf(Start - 1) == Inner)
      --Start;
    BasicBlock *Guard = addBlock();
    BasicBlock *Entered = Inner ? Inner->getHeader() : Stops[Start].After;
    if (Inner) {
      for (PHINode &Merged : Entered->phis())
        Merged.addIncoming(PoisonValue::get(Merged.getType()), Guard);
      enter(*Entered, addGuards(Inner, Start, End, Behind));
    } else {
      // Past its own guard, so that the blocks have only one order. In another,
      // AMD's structurizer would keep the values of all stops alive at once.
      Cuts->Points[Start].Before->getTerminator()->setSuccessor(0, Guard);
    }
    B.SetInsertPoint(Guard);
    Value *Offset = B.CreateSub(B.CreateLoad(B.getInt32Ty(), Where),
                                B.getInt32(FirstStop + Start));
    B.CreateCondBr(B.CreateICmpULT(Offset, B.getInt32(End - Start)), Entered,
                   Behind);
    Behind = Guard;
    End = Start;
  }
  return Behind;
}

void Gathering::finish() {
  append_range(Variables, Cuts->keepValues());
  DominatorTree Dominators(Kernel);
  PromoteMemToReg(Variables, Dominators);
  normalizeLoops(Kernel);
}

} // namespace offload::compiler
