// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "neutral/Destinations.h"
#include "neutral/Steps.h"

#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace offload::compiler {
namespace {

/// clang leads all computed gotos of a function through one jump. That makes
/// loops which the source lacks, and in which lanes would no longer meet.
void separateGotos(IndirectBrInst &Shared) {
  BasicBlock *Block = Shared.getParent();
  auto *Address = dyn_cast<PHINode>(Shared.getAddress());
  if (Address != &Block->front() || Address->getNextNode() != &Shared ||
      !Address->hasOneUse() || !Block->canSplitPredecessors())
    return;
  // Those with the same labels, as in an interpreter, stay one loop.
  SmallVector<std::pair<Destinations, SmallVector<BasicBlock *>>> Groups;
  for (auto [Given, From] :
       zip_equal(Address->incoming_values(), Address->blocks())) {
    std::optional<Destinations> Labels = destinationsOf(*Given);
    if (!Labels || !From->getSingleSuccessor() ||
        !isa<BranchInst>(From->getTerminator()))
      continue;
    auto *Group = find_if(
        Groups, [&](const auto &Each) { return Each.first == *Labels; });
    if (Group == Groups.end())
      Groups.emplace_back(std::move(*Labels), SmallVector{From});
    else
      Group->second.push_back(From);
  }
  for (const auto &[Labels, Gotos] : Groups) {
    BasicBlock *Own = SplitBlockPredecessors(Block, Gotos, "");
    auto *Jump = IndirectBrInst::Create(
        Address->removeIncomingValue(Own, /*DeletePHIIfEmpty=*/false), 0);
    ReplaceInstWithInst(Own->getTerminator(), Jump);
    for (BasicBlock *Label : Shared.successors())
      if (Labels.contains(BlockAddress::lookup(Label))) {
        Jump->addDestination(Label);
        for (PHINode &Merged : Label->phis())
          Merged.addIncoming(Merged.getIncomingValueForBlock(Block), Own);
      }
  }
  if (pred_empty(Block))
    DeleteDeadBlock(Block);
}

} // namespace

void lowerComputedGotos(Function &F) {
  for (IndirectBrInst *Jump : allOf<IndirectBrInst>(F))
    separateGotos(*Jump);
  IRBuilder<> B(F.getContext());
  DenseMap<BasicBlock *, ConstantInt *> Numbers;
  for (BasicBlock &Block : F)
    if (BlockAddress *Address = BlockAddress::lookup(&Block)) {
      ConstantInt *Number = B.getInt64(Numbers.size() + 1);
      Numbers[&Block] = Number;
      Address->replaceAllUsesWith(
          ConstantExpr::getIntToPtr(Number, Address->getType()));
      Address->destroyConstant();
    }

  for (IndirectBrInst *Jump : allOf<IndirectBrInst>(F)) {
    BasicBlock *From = Jump->getParent();
    B.SetInsertPoint(BasicBlock::Create(F.getContext(), "", &F));
    BasicBlock *Nowhere = B.CreateUnreachable()->getParent();
    B.SetInsertPoint(Jump);
    SwitchInst *Choice = B.CreateSwitch(
        B.CreatePtrToInt(Jump->getAddress(), B.getInt64Ty()), Nowhere);
    SmallPtrSet<BasicBlock *, 8> Seen;
    for (BasicBlock *Label : Jump->successors())
      if (Numbers.contains(Label) && Seen.insert(Label).second)
        Choice->addCase(Numbers[Label], Label);
      else
        Label->removePredecessor(From, /*KeepOneInputPHIs=*/true);
    Jump->eraseFromParent();
  }
}

} // namespace offload::compiler
