// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "host/Entries.h"

#include "llvm/IR/DIBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace offload::compiler {
namespace {

/// Starts a function that takes pointers and gives a word.
Function &startFunction(IRBuilder<> &B, const HostKernel &Kernel,
                        const Twine &Name, unsigned NumParams) {
  Module &M = *Kernel.Code->getParent();
  Function *F = Function::Create(
      FunctionType::get(B.getInt32Ty(),
                        SmallVector<Type *>(NumParams, B.getPtrTy()), false),
      GlobalValue::InternalLinkage, Name, M);
  B.SetInsertPoint(BasicBlock::Create(M.getContext(), "", F));

  // Inlined code keeps its debug information only in a function that has some.
  if (DISubprogram *Source = Kernel.Code->getSubprogram()) {
    DIBuilder Debug(M, true, Source->getUnit());
    DISubprogram *Own = Debug.createFunction(
        Source->getFile(), F->getName(), "", Source->getFile(),
        Source->getLine(), Source->getType(), Source->getLine(),
        DINode::FlagArtificial, DISubprogram::SPFlagDefinition);
    F->setSubprogram(Own);
    Debug.finalizeSubprogram(Own);
    B.SetCurrentDebugLocation(DILocation::get(M.getContext(), 0, 0, Own));
  }
  return *F;
}

CallInst *callRuntime(IRBuilder<> &B, StringRef Name, ArrayRef<Value *> Args) {
  return B.CreateCall(B.GetInsertBlock()->getModule()->getFunction(Name), Args);
}

AllocaInst *addBytes(IRBuilder<> &B, uint64_t Size, Align Alignment) {
  AllocaInst *Made = B.CreateAlloca(ArrayType::get(B.getInt8Ty(), Size));
  Made->setAlignment(Alignment);
  return Made;
}

/// The optimiser knows that no store of the kernel changes a local copy.
Value *copyArguments(IRBuilder<> &B, const HostKernel &Kernel, Value *Batch) {
  const uint32_t Size = Kernel.Record.ArgumentsSize;
  AllocaInst *Arguments = addBytes(B, Size, Kernel.ArgumentsAlignment);
  B.CreateMemCpy(Arguments, Kernel.ArgumentsAlignment,
                 callRuntime(B, OFFLOAD_ARGUMENTS, Batch), Align(1), Size);
  return Arguments;
}

/// The runtime's REGION_CODE.
void appendCode(SmallVectorImpl<Value *> &Args, IRBuilder<> &B,
                const Region &Code, const HostVariant &Variant) {
  Args.push_back(Code.Single);
  const size_t End = Args.size() + 4;
  if (Code.Wide && Variant.HasWideVectors)
    append_values(Args, Code.Wide, B.getInt32(Code.WideCount));
  if (Code.Narrow)
    append_values(Args, Code.Narrow, B.getInt32(NarrowCount));
  while (Args.size() < End)
    append_values(Args, ConstantPointerNull::get(B.getPtrTy()), B.getInt32(0));
}

/// Runs a group's regions, each for all work-items before the next.
Function &addGroupFunction(const HostKernel &Kernel, const SplitKernel &Split,
                           const HostVariant &Variant) {
  IRBuilder<> B(Kernel.Code->getContext());
  Function &F = startFunction(B, Kernel, Kernel.Name + ".group", 2);
  F.addFnAttr(Attribute::AlwaysInline);
  const SplitPlan &Plan = Split.Plan;
  Value *Earlier = addBytes(B, Plan.UniformsSize, Plan.UniformsAlignment);
  Value *Later = addBytes(B, Plan.UniformsSize, Plan.UniformsAlignment);
  DenseMap<uint32_t, BasicBlock *> Blocks;
  for (const Region &Each : Split.Regions)
    Blocks[Each.Number] = BasicBlock::Create(B.getContext(), "", &F);
  B.CreateBr(Blocks[host_runtime::Start]);

  for (const Region &Each : Split.Regions) {
    B.SetInsertPoint(Blocks[Each.Number]);
    if (Each.Exchange != host_runtime::WaitKind::Nothing)
      callRuntime(B, OFFLOAD_FINISH_EXCHANGE,
                  {F.getArg(0), B.getInt32(uint32_t(Each.Exchange))});
    B.CreateMemCpy(Earlier, Plan.UniformsAlignment, Later,
                   Plan.UniformsAlignment, Plan.UniformsSize);
    SmallVector<Value *> Args = {F.getArg(0), F.getArg(1), Earlier, Later};
    appendCode(Args, B, Each, Variant);
    Args.push_back(
        B.getInt1(Split.IsPlanar && Kernel.Record.RequiredGroupShape[0] == 0));
    Value *Next = callRuntime(B, OFFLOAD_RUN_REGION, Args);
    BasicBlock *End = BasicBlock::Create(B.getContext(), "", &F);
    SwitchInst *Dispatch = B.CreateSwitch(Next, End);
    for (uint32_t Number : Each.Successors)
      Dispatch->addCase(B.getInt32(Number), Blocks[Number]);
    B.SetInsertPoint(End);
    B.CreateRet(Next);
  }
  inlineCallsIn(F, OFFLOAD_FINISH_EXCHANGE);
  inlineCallsIn(F, OFFLOAD_RUN_REGION);
  return F;
}

void finishEntry(IRBuilder<> &B, StringRef Runner, ArrayRef<Value *> Args) {
  Function &Entry = *B.GetInsertBlock()->getParent();
  B.CreateRet(callRuntime(B, Runner, Args));
  for (StringRef Name : {Runner, StringRef(OFFLOAD_ARGUMENTS)})
    inlineCallsIn(Entry, Name);
  Entry.setLinkage(GlobalValue::ExternalLinkage);
  Entry.setVisibility(GlobalValue::ProtectedVisibility);
}

} // namespace

Function &addEntryOfBody(const HostKernel &Kernel, const Twine &Name) {
  IRBuilder<> B(Kernel.Code->getContext());
  Function &Entry = startFunction(B, Kernel, Name, 1);
  SmallVector<Value *> Args = {Entry.getArg(0), Kernel.Code,
                               copyArguments(B, Kernel, Entry.getArg(0))};
  if (Kernel.Suspends)
    Args.push_back(B.getInt64(Kernel.FrameSize));
  finishEntry(B, Kernel.Suspends ? OFFLOAD_RUN_IN_TURNS : OFFLOAD_RUN_IN_LOOPS,
              Args);
  return Entry;
}

void addEntryOfRegions(const HostKernel &Kernel, const SplitKernel &Split,
                       const HostVariant &Variant, Function *ForPartialWarps) {
  IRBuilder<> B(Kernel.Code->getContext());
  Function &Entry =
      startFunction(B, Kernel, Kernel.EntryName + Variant.Suffix, 1);
  if (!Variant.Processor.empty())
    Entry.addFnAttr("target-cpu", Variant.Processor);
  // Or LLVM would halve the vectors, as it does for code of its own making.
  Entry.addFnAttr("prefer-vector-width", "512");
  Value *Batch = Entry.getArg(0);
  SmallVector<Value *> Args = {Batch, copyArguments(B, Kernel, Batch),
                               B.getInt64(Split.Plan.MemoryPerItem)};
  if (ForPartialWarps) {
    BasicBlock *Whole = BasicBlock::Create(B.getContext(), "", &Entry);
    BasicBlock *Partial = BasicBlock::Create(B.getContext(), "", &Entry);
    B.CreateCondBr(callRuntime(B, OFFLOAD_HAS_WHOLE_WARPS, Batch), Whole,
                   Partial);
    B.SetInsertPoint(Partial);
    B.CreateRet(B.CreateCall(ForPartialWarps, Batch));
    B.SetInsertPoint(Whole);
  }
  for (uint32_t Length : Kernel.Record.RequiredGroupShape)
    Args.push_back(B.getInt32(Length));
  if (Split.RunsByRows) {
    appendCode(Args, B, Split.Regions.front(), Variant);
    Args.push_back(B.getInt1(Split.MergesGroups));
  } else {
    Args.push_back(&addGroupFunction(Kernel, Split, Variant));
  }
  finishEntry(B, Split.RunsByRows ? OFFLOAD_RUN_BY_ROWS : OFFLOAD_RUN_BY_GROUPS,
              Args);
}

} // namespace offload::compiler
