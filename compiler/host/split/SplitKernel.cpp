// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "host/split/SplitKernel.h"

#include "host/split/GroupFields.h"

#include "llvm/Analysis/CFG.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/LowerAtomic.h"

using namespace llvm;

namespace offload::compiler {
namespace {

/// A larger region gets one width, and one of four times the size none, since
/// each copy takes time to compile.
constexpr size_t LargeRegion = 2000;
/// In a smaller one the checks cost as much as the work, so on a long row more
/// work-items share them.
constexpr size_t SmallRegion = 64;
constexpr unsigned LongCount = 64;

/// A group runs on one thread, so its own memory needs no locked instruction.
void confineGroupAtomics(Function &F) {
  for (Instruction &I : instructions(F))
    if (isa<AtomicRMWInst, AtomicCmpXchgInst>(I) &&
        isGroupMemory(*getUnderlyingObject(I.getOperand(0), 0)))
      setAtomicSyncScopeID(&I, SyncScope::SingleThread);
}

/// Only once it is settled that the work-items run one by one.
void lowerConfinedAtomics(Function &F) {
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    if (getAtomicSyncScopeID(&I) != SyncScope::SingleThread)
      continue;
    if (auto *Update = dyn_cast<AtomicRMWInst>(&I))
      lowerAtomicRMWInst(Update);
    else if (auto *Swap = dyn_cast<AtomicCmpXchgInst>(&I))
      lowerAtomicCmpXchgInst(Swap);
  }
}

bool callsOwnCode(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  return Call && !Call->isInlineAsm() &&
         (!Call->getCalledFunction() ||
          !Call->getCalledFunction()->isDeclaration());
}

/// Such a function would look for its work-item in thread-local storage.
bool mayCallItemFunction(Function &F) {
  return F.getParent()->getNamedGlobal(CurrentItemVariable) &&
         any_of(instructions(F), callsOwnCode);
}

/// At most, if each value of the widest code were spilt. None if it is unknown.
std::optional<uint64_t> stackOf(const Region &Code) {
  uint64_t Size = 0;
  for (const Instruction &I : instructions(*Code.Single)) {
    const auto *Variable = dyn_cast<AllocaInst>(&I);
    if (callsOwnCode(I) || (Variable && !Variable->isStaticAlloca()))
      return std::nullopt;
    Size +=
        Variable
            ? Variable->getAllocationSize(I.getDataLayout())->getFixedValue()
            : 2 * sizeof(uint64_t) * Code.WideCount;
  }
  return Size;
}

/// Whether it keeps a value where that has just been restored from.
bool isPassedThrough(StoreInst &Store) {
  using namespace PatternMatch;
  const Function &F = *Store.getFunction();
  Value *From = nullptr, *To = Store.getPointerOperand();
  Value *Kept = Store.getValueOperand();
  // A bit is kept as a byte.
  if (Instruction *Bit = nullptr;
      match(Kept, m_ZExt(m_Instruction(Bit))) && Bit->hasMetadata(KeepMetadata))
    Kept = Bit->getOperand(0);
  if (!match(Kept, m_Load(m_Value(From))))
    return false;
  if (const auto Offset = offsetFrom(F, ItemArg::Later, To))
    return Offset == offsetFrom(F, ItemArg::Earlier, From);
  auto *Slot = dyn_cast<Instruction>(To), *Same = dyn_cast<Instruction>(From);
  return Slot && Same && Store.hasMetadata(KeepMetadata) &&
         Slot->isIdenticalTo(Same);
}

Function &copyOf(Function &F, const Twine &Name) {
  ValueToValueMapTy Copies;
  Function &Copy = *CloneFunction(&F, Copies);
  Copy.setName(Name);
  return Copy;
}

Region extractRegion(Function &Whole, uint32_t Number, const Backend &Target) {
  Function &F = copyOf(Whole, Whole.getName() + "." + Twine(Number));
  Argument *Which = argOf(F, ItemArg::Region);
  Which->replaceAllUsesWith(ConstantInt::get(Which->getType(), Number));
  removeUnreachableBlocks(F);
  Region Made = {.Number = Number, .Single = &F};
  for (BasicBlock &Block : F)
    if (auto *Return = dyn_cast<ReturnInst>(Block.getTerminator()))
      if (uint32_t Next =
              cast<ConstantInt>(Return->getReturnValue())->getZExtValue();
          Next >= host_runtime::FirstResumePoint)
        Made.Successors.push_back(Next);

  Target.run(F, "instsimplify");
  for (Instruction &I : make_early_inc_range(instructions(F)))
    if (auto *Store = dyn_cast<StoreInst>(&I); Store && isPassedThrough(*Store))
      Store->eraseFromParent();
  inlineCallsIn(F, OFFLOAD_ITEM_SLOT);
  Target.run(F, "simplifycfg,early-cse<memssa>,instcombine<no-verify-fixpoint>,"
                "simplifycfg,adce");
  return Made;
}

bool hasLoop(const Function &F) {
  SmallVector<std::pair<const BasicBlock *, const BasicBlock *>> BackEdges;
  FindFunctionBackedges(F, BackEdges);
  return !BackEdges.empty();
}

/// Gives null if it is not worth it.
Function *widened(Function &Single, unsigned Count, const Backend &Target,
                  bool &Scatters) {
  Function &F = copyOf(Single, Single.getName() + ".x" + Twine(Count));
  WidenPass::Result Outcome;
  Target.run(F, PredicatePass());
  Target.run(F, WidenPass(Count, Outcome));
  Scatters |= Outcome.Scatters;
  if (Outcome.IsWide)
    return &F;
  F.eraseFromParent();
  return nullptr;
}

void splitItemFunction(Function &F, SplitPlan &Plan, const Backend &Target) {
  if (mayCallItemFunction(F)) {
    Plan.Obstacle = "it calls a function that depends on its work-item, "
                    "through a pointer or recursively";
    return;
  }
  while (Target.run(F, FoldLaneOperationsPass(Plan)))
    Target.run(F, "function-simplification<O2>");
  Target.run(F, LowerExchangesPass(Plan));
  if (!Plan.Obstacle.empty())
    return;
  confineGroupAtomics(F);
  Target.run(F, SplitAtBarriersPass(Plan));
}

} // namespace

SplitKernel splitKernel(const HostKernel &Kernel, const Backend &Target,
                        bool Widens) {
  SplitKernel Result;
  const auto [Whole, SeesOnlyGlobalX] = makeItemFunction(Kernel, Target);
  const bool SharesMemory = any_of(
      instructions(Whole), [](Instruction &I) { return isGroupMemory(I); });
  Result.IsPlanar = !argOf(Whole, ItemArg::Y)->use_empty();
  splitItemFunction(Whole, Result.Plan, Target);
  if (!Result.Plan.Obstacle.empty()) {
    Whole.eraseFromParent();
    return Result;
  }

  Result.Regions.push_back(extractRegion(Whole, host_runtime::Start, Target));
  for (auto [Index, Exchange] : enumerate(Result.Plan.Barriers)) {
    Result.Regions.push_back(
        extractRegion(Whole, host_runtime::FirstResumePoint + Index, Target));
    Result.Regions.back().Exchange = Exchange;
  }
  Whole.eraseFromParent();

  const bool SharesNothing = Result.Regions.size() == 1 && !SharesMemory;
  const bool MayMerge = SharesNothing && SeesOnlyGlobalX;
  const uint32_t Width = MayMerge ? 0 : Kernel.Record.RequiredGroupShape[0];
  bool Scatters = false;
  for (Region &Each : Result.Regions) {
    const size_t Size = Each.Single->getInstructionCount();
    if (Widens && Size < 4 * LargeRegion &&
        (Width == 0 || Width >= NarrowCount))
      Each.Narrow = widened(*Each.Single, NarrowCount, Target, Scatters);
    if (MayMerge && !Scatters && Size < SmallRegion && !hasLoop(*Each.Single))
      Each.WideCount = LongCount;
    if (Each.Narrow && Size < LargeRegion &&
        (Width == 0 || Width >= Each.WideCount))
      Each.Wide = widened(*Each.Single, Each.WideCount, Target, Scatters);
    lowerConfinedAtomics(*Each.Single);
  }
  uint64_t Stack = Kernel.Record.ArgumentsSize;
  for (const Region &Each : Result.Regions)
    Stack += stackOf(Each).value_or(host_abi::MaxPrivateMemory);
  Result.HasSmallStack = Stack <= host_abi::SmallStack;
  // A kernel that scatters has chosen the shape of its groups for the cache.
  Result.RunsByRows = SharesNothing && Result.Regions[0].Narrow && !Scatters;
  Result.MergesGroups = Result.RunsByRows && MayMerge;
  return Result;
}

} // namespace offload::compiler
