// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "host/split/Uniformity.h"

#include "host/Calls.h"
#include "host/split/GroupFields.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace offload::compiler {
namespace {

using host_runtime::WaitKind;

bool isWait(const Instruction &I) {
  return isCallOf(I, OFFLOAD_EXCHANGE) || isCallOf(I, OFFLOAD_BARRIER);
}

bool isSumOfGroup(const Instruction &I) {
  return isWait(I) && kindOf(cast<CallInst>(I)) == WaitKind::Barrier;
}

/// Whatever its operands are.
bool mayDiffer(const Instruction &I) {
  if (const auto *Load = dyn_cast<LoadInst>(&I))
    return !Load->isSimple();
  if (const auto *Call = dyn_cast<CallBase>(&I))
    return Call->getIntrinsicID() == Intrinsic::threadlocal_address ||
           (!Call->doesNotAccessMemory() && !isSumOfGroup(I));
  return isa<AllocaInst>(I) || I.mayReadOrWriteMemory();
}

/// The optimiser may have taken a load out of a branch, so that all make it
/// while the one work-item that needs it also writes there. It does so with
/// variables, and otherwise the load loses its type's metadata.
bool mayBeSpeculative(const LoadInst &Load) {
  const Value *Address = Load.getPointerOperand();
  const Value *Base = getUnderlyingObject(Address, 0);
  const auto *Variable = dyn_cast<GlobalVariable>(Base);
  if (isa<Argument>(Base) || (Variable && Variable->isConstant()))
    return false;
  int64_t Offset = 0;
  return !Load.hasMetadata(LLVMContext::MD_tbaa) ||
         ((Variable || isGroupMemory(*Base)) &&
          GetPointerBaseWithConstantOffset(Address, Offset,
                                           Load.getDataLayout()) == Base);
}

} // namespace

WaitKind kindOf(const CallInst &Wait) {
  return WaitKind(cast<ConstantInt>(Wait.getArgOperand(0))->getZExtValue());
}

GroupUniformity::GroupUniformity(Function &F) {
  findTraps(F);
  findPostDominators(F);
  for (ItemArg Id : {ItemArg::X, ItemArg::Y, ItemArg::Z})
    markVarying(*argOf(F, Id));
  for (Instruction &I : instructions(F))
    if (mayDiffer(I))
      markVarying(I);

  while (!Open.empty()) {
    const Value *Changed = Open.pop_back_val();
    if (const auto *I = dyn_cast<Instruction>(Changed); I && I->isTerminator())
      markDivergentFrom(*I->getParent());
    for (const User *Each : Changed->users())
      if (!isSumOfGroup(*cast<Instruction>(Each)))
        markVarying(*Each);
  }
  findSpeculative(F);
}

void GroupUniformity::findSpeculative(Function &F) {
  for (Instruction &I : instructions(F))
    if (auto *Load = dyn_cast<LoadInst>(&I); Load && mayBeSpeculative(*Load))
      Open.push_back(Load);
  while (!Open.empty())
    if (const auto *I = cast<Instruction>(Open.pop_back_val());
        !isSumOfGroup(*I) && Speculative.insert(I).second)
      append_range(Open, I->users());
}

void GroupUniformity::findTraps(Function &F) {
  for (BasicBlock *Block : post_order(&F))
    if (!isa<ReturnInst>(Block->getTerminator()) && none_of(*Block, isWait) &&
        all_of(successors(Block),
               [&](BasicBlock *Next) { return Trapping.contains(Next); }))
      Trapping.insert(Block);
}

SmallVector<BasicBlock *, 2>
GroupUniformity::waysOn(const BasicBlock &Block) const {
  SmallSetVector<BasicBlock *, 2> Ways;
  for (const BasicBlock *Next : successors(&Block))
    if (!Trapping.contains(Next))
      Ways.insert(const_cast<BasicBlock *>(Next));
  return SmallVector<BasicBlock *, 2>(Ways.getArrayRef());
}

/// As if the edges to traps were not there.
void GroupUniformity::findPostDominators(Function &F) {
  SmallVector<std::tuple<Instruction *, unsigned, BasicBlock *>> Bent;
  for (BasicBlock &Block : F) {
    auto Ways = waysOn(Block);
    Instruction *Exit = Block.getTerminator();
    for (unsigned I = 0; !Ways.empty() && I < Exit->getNumSuccessors(); ++I)
      if (Trapping.contains(Exit->getSuccessor(I))) {
        Bent.emplace_back(Exit, I, Exit->getSuccessor(I));
        Exit->setSuccessor(I, Ways.front());
      }
  }
  PostDominators.recalculate(F);
  for (auto [Exit, I, Trap] : Bent)
    Exit->setSuccessor(I, Trap);
}

void GroupUniformity::markVarying(const Value &V) {
  if (Varying.insert(&V).second)
    Open.push_back(&V);
}

/// Everything up to where the ways meet again. That takes in a whole loop which
/// work-items leave at different times.
void GroupUniformity::markDivergentFrom(const BasicBlock &Fork) {
  auto Ahead = waysOn(Fork);
  if (Ahead.size() < 2)
    return;
  const BasicBlock *Meeting = PostDominators[&Fork]->getIDom()->getBlock();
  if (Meeting)
    for (const PHINode &Merged : Meeting->phis())
      markVarying(Merged);
  DenseSet<const BasicBlock *> Seen = {Meeting};
  while (!Ahead.empty()) {
    const BasicBlock *Block = Ahead.pop_back_val();
    if (!Seen.insert(Block).second)
      continue;
    append_range(Ahead, waysOn(*Block));
    if (Divergent.insert(Block).second)
      for (const Instruction &I : *Block)
        if (!I.isTerminator())
          markVarying(I);
  }
}

} // namespace offload::compiler
