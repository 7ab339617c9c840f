// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "host/split/Reentry.h"

#include "llvm/IR/CFG.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/SSAUpdater.h"

using namespace llvm;

namespace offload::compiler {
namespace {

/// A phi uses its operand at the end of the block that it comes from.
BasicBlock *blockOf(const Use &U) {
  auto *User = cast<Instruction>(U.getUser());
  auto *Merged = dyn_cast<PHINode>(User);
  return Merged ? Merged->getIncomingBlock(U) : User->getParent();
}

} // namespace

Reentry::Reentry(Function &F, ArrayRef<BasicBlock *> Points) {
  for (BasicBlock *Point : Points)
    Live[Point];
  for (Instruction &I : instructions(F)) {
    SmallPtrSet<BasicBlock *, 16> Seen = {I.getParent()};
    auto Behind = to_vector(map_range(I.uses(), blockOf));
    while (!Behind.empty()) {
      BasicBlock *Block = Behind.pop_back_val();
      if (!Seen.insert(Block).second)
        continue;
      append_range(Behind, predecessors(Block));
      if (auto Point = Live.find(Block); Point != Live.end())
        Point->second.push_back(&I);
    }
  }
}

void Reentry::rewriteUses() {
  for (auto &[Original, Others] : Restorations) {
    SSAUpdater Updater;
    Updater.Initialize(Original->getType(), Original->getName());
    Updater.AddAvailableValue(Original->getParent(), Original);
    for (auto [Entrance, Restored] : Others)
      Updater.AddAvailableValue(Entrance, Restored);
    for (Use *U : to_vector(make_pointer_range(Original->uses())))
      if (blockOf(*U) != Original->getParent())
        Updater.RewriteUse(*U);
    Updater.UpdateDebugValues(Original);
  }
}

} // namespace offload::compiler
