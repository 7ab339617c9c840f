// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// For nvptx64, clang gives every atomic operation the scope of the system. Our
// header makes the scope look variable, so clang writes a switch with a copy of
// the operation for each scope, and that tells which is which.

#include "neutral/Program.h"
#include "neutral/Steps.h"

#include "llvm/Analysis/InstructionSimplify.h"
#include "llvm/IR/Dominators.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace offload::compiler {
namespace {

/// clang's __MEMORY_SCOPE_*.
enum class SourceScope { System, Device, Group, Warp, Single, Cluster };

SyncScope::ID scopeOf(SourceScope Given, LLVMContext &Context) {
  if (Given == SourceScope::Device || Given == SourceScope::Cluster)
    return Context.getOrInsertSyncScopeID(DeviceScope);
  if (Given == SourceScope::System)
    return SyncScope::System;
  return Context.getOrInsertSyncScopeID(GroupScope);
}

void markCases(Value &Scope, const DominatorTree &Dominators) {
  for (User *Each : Scope.users()) {
    if (isa<BinaryOperator, CastInst, PHINode, SelectInst>(Each))
      markCases(*Each, Dominators);
    auto *Choice = dyn_cast<SwitchInst>(Each);
    if (!Choice)
      continue;
    for (const auto &Case : Choice->cases()) {
      SmallVector<BasicBlock *> Blocks;
      Dominators.getDescendants(Case.getCaseSuccessor(), Blocks);
      for (BasicBlock *Block : Blocks)
        for (Instruction &I : *Block)
          if (I.isAtomic())
            setAtomicSyncScopeID(
                &I, scopeOf(SourceScope(Case.getCaseValue()->getZExtValue()),
                            I.getContext()));
    }
  }
}

} // namespace

void restoreScopes(Module &M) {
  for (Function *F : functionsCalling(M, Op::KeepScope)) {
    const DominatorTree Dominators(*F);
    for (CallInst *Marker : callsOf(*F, Op::KeepScope)) {
      markCases(*Marker, Dominators);
      replaceAndRecursivelySimplify(Marker,
                                    Constant::getNullValue(Marker->getType()));
    }
    for (CallInst *Marker : callsOf(*F, Op::KeepScope))
      Marker->eraseFromParent();
    removeUnreachableBlocks(*F);
  }
}

} // namespace offload::compiler
