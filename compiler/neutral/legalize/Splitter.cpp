// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "neutral/legalize/Splitter.h"

#include "llvm/ADT/PostOrderIterator.h"

using namespace llvm;

namespace offload::compiler {

Splitter::Parts Splitter::partsOf(Value *V) const {
  if (!isSplit(*V->getType()))
    return {V};
  auto *Given = dyn_cast<Constant>(V);
  return Given ? splitConstant(*Given) : Known.at(V);
}

Splitter::Parts Splitter::splitMove(Instruction &I) {
  if (isa<FreezeInst>(I))
    return map_to_vector<4>(partsOf(I.getOperand(0)),
                            [&](Value *Part) { return B.CreateFreeze(Part); });
  Parts Chosen;
  for (auto [Yes, No] :
       zip_equal(partsOf(I.getOperand(1)), partsOf(I.getOperand(2))))
    Chosen.push_back(B.CreateSelect(I.getOperand(0), Yes, No));
  return Chosen;
}

void Splitter::run() {
  SmallVector<Instruction *> Affected, Replaced;
  for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(&F))
    for (Instruction &I : *Block)
      if (isSplit(*I.getType()) || any_of(I.operands(), [&](const Value *V) {
            return isSplit(*V->getType());
          }))
        Affected.push_back(&I);

  for (Instruction *I : Affected) {
    B.SetInsertPoint(I);
    std::optional<Parts> Made =
        isa<PHINode>(I) ? map_to_vector<4>(partTypesOf(I->getType()),
                                           [&](Type *T) -> Value * {
                                             return B.CreatePHI(T, 2);
                                           })
                        : split(*I);
    if (!Made)
      continue;
    Replaced.push_back(I);
    if (isSplit(*I->getType()))
      Known[I] = std::move(*Made);
    else if (!I->getType()->isVoidTy())
      I->replaceAllUsesWith(Made->front());
  }

  for (Instruction *I : Replaced)
    if (auto *Merged = dyn_cast<PHINode>(I))
      for (auto [Incoming, From] :
           zip_equal(Merged->incoming_values(), Merged->blocks()))
        for (auto [Part, Given] : zip_equal(Known[I], partsOf(Incoming)))
          cast<PHINode>(Part)->addIncoming(Given, From);
  for (Instruction *I : Replaced)
    replace(*I, I->getType()->isVoidTy() ? nullptr
                                         : PoisonValue::get(I->getType()));
}

} // namespace offload::compiler
