// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// To compare or subtract two vectors of pointers with one base, LLVM 22's
// instcombine rewrites the steps from that base as vectors, even the scalar
// ones that a plain load still uses. So it is shown integers instead.

#include "targets/host/warps/Stages.h"

#include "llvm/Analysis/Utils/Local.h"
#include "llvm/IR/IRBuilder.h"

using namespace llvm;

namespace offload::compiler::host {
namespace {

Value *addressesOf(IRBuilder<> &Builder, Value &Pointers) {
  const DataLayout &Sizes = Builder.GetInsertBlock()->getDataLayout();
  auto *Words = cast<VectorType>(Sizes.getIntPtrType(Pointers.getType()));
  Value *Base = &Pointers, *Offsets = Constant::getNullValue(Words);
  while (isa<GetElementPtrInst>(Base) && Base->getType()->isVectorTy()) {
    auto *Step = cast<GetElementPtrInst>(Base);
    Offsets = Builder.CreateAdd(
        emitGEPOffset(&Builder, Sizes, Step, /*NoAssumptions=*/true), Offsets);
    Base = Step->getPointerOperand();
  }
  Value *Start =
      Builder.CreatePtrToInt(Base, Sizes.getIntPtrType(Base->getType()));
  if (!Start->getType()->isVectorTy())
    Start = Builder.CreateVectorSplat(Words->getElementCount(), Start);
  return Builder.CreateAdd(Start, Offsets);
}

} // namespace

void compareAddressesAsIntegers(Function &Warp) {
  for (Instruction &I : make_early_inc_range(instructions(Warp))) {
    if (!isa<ICmpInst, PtrToIntInst>(I) || !I.getType()->isVectorTy() ||
        !I.getOperand(0)->getType()->isPtrOrPtrVectorTy())
      continue;
    IRBuilder<> Builder(&I);
    Value *First = addressesOf(Builder, *I.getOperand(0));
    auto *Comparison = dyn_cast<ICmpInst>(&I);
    I.replaceAllUsesWith(
        Comparison ? Builder.CreateICmp(Comparison->getPredicate(), First,
                                        addressesOf(Builder, *I.getOperand(1)))
                   : Builder.CreateZExtOrTrunc(First, I.getType()));
    I.eraseFromParent();
  }
}

} // namespace offload::compiler::host
