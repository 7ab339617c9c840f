// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "host/split/Passes.h"
#include "host/split/Strides.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace offload::compiler {
namespace {

/// A longer arm is worth skipping when no work-item takes it.
constexpr size_t MaxArmSize = 48;
constexpr unsigned DummySize = 16;

bool canRunAnyway(const Instruction &I) {
  if (!isa<LoadInst, StoreInst>(I))
    return I.isTerminator() || isSafeToSpeculativelyExecute(&I);
  return !I.isAtomic() && !I.isVolatile() &&
         I.getDataLayout().getTypeAllocSize(getLoadStoreType(&I)) <=
             DummySize &&
         getLoadStoreAlignment(&I) <= DummySize;
}

/// Where a branch's successor leads if it can be flattened, or else itself.
BasicBlock *endOfArm(BasicBlock &Arm) {
  const bool IsFlat = Arm.getSinglePredecessor() && Arm.getSingleSuccessor() &&
                      isa<BranchInst>(Arm.getTerminator()) &&
                      Arm.phis().empty() && Arm.size() <= MaxArmSize &&
                      all_of(Arm, canRunAnyway);
  return IsFlat ? Arm.getSingleSuccessor() : &Arm;
}

class Flattener {
public:
  explicit Flattener(Function &F) : F(F) {}

  bool tryFlatten(BranchInst &Branch) {
    BasicBlock *Fork = Branch.getParent();
    BasicBlock *Arms[] = {Branch.getSuccessor(0), Branch.getSuccessor(1)};
    BasicBlock *Join = endOfArm(*Arms[0]);
    if (Join != endOfArm(*Arms[1]) || Arms[0] == Arms[1])
      return false;

    IRBuilder<> B(&Branch);
    Value *Taken = Branch.getCondition();
    for (unsigned Side : {0, 1})
      if (Arms[Side] == Join)
        Arms[Side] = Fork;
      else
        hoist(*Arms[Side], Side == 0 ? Taken : B.CreateNot(Taken), B);
    for (PHINode &Merged : Join->phis()) {
      Value *Chosen =
          B.CreateSelect(Taken, Merged.getIncomingValueForBlock(Arms[0]),
                         Merged.getIncomingValueForBlock(Arms[1]));
      Merged.removeIncomingValueIf(
          [&](unsigned I) {
            return is_contained(Arms, Merged.getIncomingBlock(I));
          },
          /*DeletePHIIfEmpty=*/false);
      Merged.addIncoming(Chosen, Fork);
    }
    B.CreateBr(Join);
    Branch.eraseFromParent();
    for (BasicBlock *Arm : Arms)
      if (Arm != Fork)
        Arm->eraseFromParent();
    MergeBlockIntoPredecessor(Join);
    return true;
  }

private:
  void hoist(BasicBlock &Arm, Value *Taken, IRBuilder<> &B) {
    for (Instruction &I : make_early_inc_range(drop_end(Arm))) {
      if (isa<LoadInst, StoreInst>(I)) {
        const Access Made(I);
        Value *Wanted =
            Made.Condition ? B.CreateLogicalAnd(Taken, Made.Condition) : Taken;
        I.setOperand(isa<StoreInst>(I) ? 1 : 0,
                     B.CreateSelect(Wanted, Made.Address,
                                    B.CreateAddrSpaceCast(
                                        dummy(), Made.Address->getType())));
      }
      I.dropUBImplyingAttrsAndMetadata();
      I.dropDbgRecords();
      I.moveBefore(B.GetInsertPoint());
    }
  }

  Value *dummy() {
    if (!Dummy) {
      IRBuilder<> B(&F.getEntryBlock(), F.getEntryBlock().begin());
      Dummy = B.CreateAlloca(ArrayType::get(B.getInt8Ty(), DummySize));
      Dummy->setAlignment(Align(DummySize));
      Dummy->setMetadata(DummyMetadata, MDNode::get(F.getContext(), {}));
    }
    return Dummy;
  }

  Function &F;
  AllocaInst *Dummy = nullptr;
};

} // namespace

PreservedAnalyses PredicatePass::run(Function &F, FunctionAnalysisManager &) {
  Flattener Arms(F);
  for (bool Changed = true; std::exchange(Changed, false);) {
    const Strides Steps(F, 2);
    SmallVector<BranchInst *> OnData;
    for (BasicBlock &Block : F)
      if (auto *Branch = dyn_cast<BranchInst>(Block.getTerminator());
          Branch && Branch->isConditional() &&
          !Steps.isUniform(*Branch->getCondition()))
        OnData.push_back(Branch);
    for (BranchInst *Branch : OnData)
      Changed |= Arms.tryFlatten(*Branch);
  }
  return PreservedAnalyses::none();
}

} // namespace offload::compiler
