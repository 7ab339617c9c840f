// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "host/Calls.h"
#include "host/HostImageABI.h"
#include "host/split/Passes.h"
#include "host/split/Reentry.h"
#include "host/split/Uniformity.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace offload::compiler {
namespace {

/// Past this many instructions, a value is cheaper to keep than to compute.
constexpr size_t MaxRecomputed = 24;

/// Memory has no single bits, and vectors of them would be packed.
Type *storedTypeOf(const Value &V) {
  return V.getType()->isIntegerTy(1) ? Type::getInt8Ty(V.getContext())
                                     : V.getType();
}

class Splitter {
public:
  Splitter(Function &F, SplitPlan &Plan)
      : F(F), Layout(F.getDataLayout()), Plan(Plan) {}

  void run() {
    SmallVector<CallInst *> Barriers = callsIn(F, OFFLOAD_BARRIER);
    if (Barriers.empty() || !moveVariablesToItemMemory())
      return;
    SmallVector<BasicBlock *> Points;
    for (CallInst *Barrier : Barriers)
      Points.push_back(
          Barrier->getParent()->splitBasicBlock(Barrier->getNextNode()));
    Group.emplace(F);
    Entries.emplace(F, Points);

    BasicBlock *First = &F.getEntryBlock();
    SwitchInst *Dispatch =
        IRBuilder<>(BasicBlock::Create(F.getContext(), "", &F, First))
            .CreateSwitch(argOf(F, ItemArg::Region), First);
    for (auto [Barrier, Point] : zip(Barriers, Points))
      cut(*Barrier, *Point, *Dispatch);
    Entries->rewriteUses();
  }

private:
  /// Gives its offset among the bytes of a work-item.
  uint64_t reserve(uint64_t Size, Align Alignment) {
    uint64_t Offset = alignTo(Plan.MemoryPerItem, Alignment);
    Plan.MemoryPerItem = Offset + Size;
    return Offset;
  }

  CallInst *itemSlot(IRBuilder<> &B, uint64_t Offset, uint64_t Size) {
    return B.CreateCall(F.getParent()->getFunction(OFFLOAD_ITEM_SLOT),
                        {argOf(F, ItemArg::Group), argOf(F, ItemArg::X),
                         argOf(F, ItemArg::Y), argOf(F, ItemArg::Z),
                         B.getInt64(Offset), B.getInt64(Size)});
  }

  bool moveVariablesToItemMemory() {
    for (Instruction &I : make_early_inc_range(instructions(F)))
      if (I.isLifetimeStartOrEnd())
        I.eraseFromParent();
    for (Instruction &I : make_early_inc_range(instructions(F))) {
      auto *Variable = dyn_cast<AllocaInst>(&I);
      if (!Variable)
        continue;
      Align Alignment = Variable->getAlign();
      if (!Variable->isStaticAlloca() ||
          Alignment > host_abi::MemoryAlignment) {
        Plan.Obstacle = "the size or alignment of a variable is unusual";
        return false;
      }
      uint64_t Size = alignTo(*Variable->getAllocationSize(Layout), Alignment);
      IRBuilder<> B(Variable);
      Variable->replaceAllUsesWith(itemSlot(B, reserve(Size, Alignment), Size));
      Variable->eraseFromParent();
    }
    return true;
  }

  /// Adds the steps that give \p V from the ids and from uniform values, each
  /// after its operands. Gives false if it takes more than that.
  bool findRecipe(Value &V, SetVector<Instruction *> &Steps,
                  unsigned Depth = 0) const {
    auto *I = dyn_cast<Instruction>(&V);
    if (!I || Steps.contains(I))
      return true;
    if (!Group->isUniform(*I)) {
      bool IsCheap = isCallOf(*I, OFFLOAD_ITEM_SLOT) ||
                     isa<MinMaxIntrinsic>(I) ||
                     (isa<BinaryOperator, CastInst, ICmpInst, SelectInst,
                          GetElementPtrInst>(I) &&
                      I->getType()->isIntOrPtrTy() && !I->isIntDivRem());
      if (!IsCheap || Depth > MaxRecomputed ||
          !all_of(I->operands(), [&](Value *Operand) {
            return findRecipe(*Operand, Steps, Depth + 1);
          }))
        return false;
    }
    Steps.insert(I);
    return Steps.size() <= MaxRecomputed;
  }

  /// Where a value is kept, and how that place is aligned.
  std::pair<Value *, Align> placeOf(Instruction &Kept, IRBuilder<> &B,
                                    ItemArg Uniforms) {
    Type *T = storedTypeOf(Kept);
    uint64_t Size = Layout.getTypeAllocSize(T);
    Align Alignment = std::min(Layout.getABITypeAlign(T), Align(16));
    auto [Offset, IsNew] = Offsets.try_emplace(&Kept);
    if (!Group->isUniform(Kept)) {
      if (IsNew)
        Offset->second = reserve(Size, Alignment);
      return {itemSlot(B, Offset->second, Size), Alignment};
    }
    if (IsNew) {
      Offset->second = alignTo(Plan.UniformsSize, Alignment);
      Plan.UniformsSize = Offset->second + Size;
      Plan.UniformsAlignment = std::max(Plan.UniformsAlignment, Alignment);
    }
    return {B.CreatePtrAdd(argOf(F, Uniforms), B.getInt64(Offset->second)),
            Alignment};
  }

  /// Stores a value with \p Before, and gives it as loaded with \p After.
  Value *keep(Instruction &Kept, IRBuilder<> &Before, IRBuilder<> &After) {
    Type *T = storedTypeOf(Kept);
    bool IsBit = T != Kept.getType();
    MDNode *Mark = MDNode::get(F.getContext(), {});
    auto [To, Alignment] = placeOf(Kept, Before, ItemArg::Later);
    Before
        .CreateAlignedStore(IsBit ? Before.CreateZExt(&Kept, T) : &Kept, To,
                            Alignment)
        ->setMetadata(KeepMetadata, Mark);
    Value *Loaded = After.CreateAlignedLoad(
        T, placeOf(Kept, After, ItemArg::Earlier).first, Alignment);
    if (!IsBit)
      return Loaded;
    auto *Bit = cast<Instruction>(After.CreateTrunc(Loaded, Kept.getType()));
    Bit->setMetadata(KeepMetadata, Mark);
    return Bit;
  }

  void cut(CallInst &Barrier, BasicBlock &Point, SwitchInst &Dispatch) {
    auto *Entrance = BasicBlock::Create(F.getContext(), "", &F, &Point);
    IRBuilder<> Before(&Barrier), After(Entrance);
    MapVector<Value *, Value *> Restored;
    auto Restore = [&](Instruction &I, bool IsKept) {
      if (Restored.contains(&I))
        return;
      Value *Again = IsKept ? keep(I, Before, After) : After.Insert(I.clone());
      if (!IsKept)
        for (Use &Operand : cast<Instruction>(Again)->operands())
          if (Value *Earlier = Restored.lookup(Operand))
            Operand = Earlier;
      Restored[&I] = Again;
    };

    for (Instruction *Live : Entries->liveAt(Point)) {
      SetVector<Instruction *> Steps;
      if (!findRecipe(*Live, Steps))
        Restore(*Live, /*IsKept=*/true);
      else
        for (Instruction *Step : Steps)
          Restore(*Step, Group->isUniform(*Step));
    }
    After.CreateBr(&Point);
    for (auto [Original, Again] : Restored)
      Entries->restore(*cast<Instruction>(Original), *Entrance, *Again);

    ConstantInt *Number =
        After.getInt32(host_runtime::FirstResumePoint + Plan.Barriers.size());
    Plan.Barriers.push_back(kindOf(Barrier));
    Dispatch.addCase(Number, Entrance);
    ReplaceInstWithInst(Barrier.getParent()->getTerminator(),
                        ReturnInst::Create(F.getContext(), Number));
    Barrier.eraseFromParent();
  }

  Function &F;
  const DataLayout &Layout;
  SplitPlan &Plan;
  std::optional<GroupUniformity> Group;
  std::optional<Reentry> Entries;
  DenseMap<Instruction *, uint64_t> Offsets;
};

void returnAtTraps(Function &F) {
  for (CallInst *Trap : callsIn(F, TrapFunction)) {
    BasicBlock *Block = Trap->getParent();
    changeToUnreachable(Trap);
    ReplaceInstWithInst(
        Block->getTerminator(),
        ReturnInst::Create(
            F.getContext(),
            ConstantInt::get(F.getReturnType(), host_runtime::Trapped)));
  }
}

} // namespace

PreservedAnalyses SplitAtBarriersPass::run(Function &F,
                                           FunctionAnalysisManager &) {
  Splitter(F, Plan).run();
  returnAtTraps(F);
  if (Plan.MemoryPerItem > host_abi::MaxPrivateMemory)
    Plan.Obstacle = "its variables are too large";
  return PreservedAnalyses::none();
}

} // namespace offload::compiler
