// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "neutral/Steps.h"

using namespace llvm;

namespace offload::compiler {

void lowerComputedGotos(Function &F) {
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
