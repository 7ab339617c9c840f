// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "host/runtime/WorkItem.h"
#include "host/split/SplitKernel.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace offload::compiler {
namespace {

/// Inlining stops here, which also ends it for recursive functions.
constexpr size_t MaxInlinedSize = 50000;

Function &declareItemFunction(Module &M, const Twine &Name) {
  IRBuilder<> B(M.getContext());
  Type *Ptr = B.getPtrTy(), *Word = B.getInt32Ty();
  return *Function::Create(
      FunctionType::get(Word, {Ptr, Ptr, Ptr, Ptr, Word, Word, Word, Word},
                        false),
      GlobalValue::InternalLinkage, Name, M);
}

template <typename T> AllocaInst *allocate(IRBuilder<> &B) {
  AllocaInst *Made = B.CreateAlloca(ArrayType::get(B.getInt8Ty(), sizeof(T)));
  Made->setAlignment(Align(alignof(T)));
  return Made;
}

void copyBody(const HostKernel &Kernel, Function &F) {
  Module &M = *F.getParent();
  Function &Body = *Kernel.Code;
  BasicBlock *Prologue = BasicBlock::Create(M.getContext(), "", &F);
  IRBuilder<> B(Prologue);
  Value *Item = allocate<host_runtime::Item>(B);
  const uint32_t *Shape = Kernel.Record.RequiredGroupShape;
  B.CreateCall(
      M.getFunction(OFFLOAD_DESCRIBE_ITEM),
      {Item, allocate<host_runtime::Group>(B), argOf(F, ItemArg::Group),
       argOf(F, ItemArg::X), argOf(F, ItemArg::Y), argOf(F, ItemArg::Z),
       B.getInt32(Shape[0]), B.getInt32(Shape[1]), B.getInt32(Shape[2])});

  ValueToValueMapTy Copies;
  Copies[Body.getArg(ItemParam)] = Item;
  Copies[Body.getArg(ArgumentsParam)] = argOf(F, ItemArg::Arguments);
  Copies[Body.getArg(FrameParam)] = PoisonValue::get(B.getPtrTy());
  Copies[Body.getArg(ResumePointParam)] = B.getInt32(host_runtime::Start);
  SmallVector<ReturnInst *> Returns;
  CloneFunctionInto(&F, &Body, Copies,
                    CloneFunctionChangeType::LocalChangesOnly, Returns);
  auto *First = cast<BasicBlock>(Copies[&Body.getEntryBlock()]);
  B.CreateBr(First);

  FunctionCallee Trap = M.getOrInsertFunction(TrapFunction, B.getVoidTy());
  cast<Function>(Trap.getCallee())->setDoesNotReturn();
  for (ReturnInst *Return : Returns) {
    B.SetInsertPoint(Return);
    Value *Traps = B.CreateICmpEQ(Return->getReturnValue(),
                                  B.getInt32(host_runtime::Trapped));
    Return->setOperand(0, B.getInt32(host_runtime::Returned));
    B.SetInsertPoint(SplitBlockAndInsertIfThen(Traps, Return->getIterator(),
                                               /*Unreachable=*/true));
    B.CreateCall(Trap);
  }
  MergeBlockIntoPredecessor(First);
}

void promiseAboutParams(Function &F, const HostKernel &Kernel) {
  LLVMContext &Context = F.getContext();
  for (auto [Which, Size] :
       {std::pair<ItemArg, size_t>(ItemArg::Group, sizeof(host_runtime::Group)),
        {ItemArg::Arguments, Kernel.Record.ArgumentsSize}})
    argOf(F, Which)->addAttrs(AttrBuilder(Context)
                                  .addAttribute(Attribute::NoAlias)
                                  .addDereferenceableAttr(Size));
  for (auto [Id, Required] :
       zip(SmallVector{ItemArg::X, ItemArg::Y, ItemArg::Z},
           Kernel.Record.RequiredGroupShape))
    argOf(F, Id)->addAttrs(AttrBuilder(Context).addRangeAttr(ConstantRange(
        APInt(32, 0),
        APInt(32, Required ? Required : host_abi::MaxGroupSize))));
}

void inlineCallees(Function &F) {
  // Each call, with the functions that were inlined on the way to it.
  SmallVector<std::pair<CallBase *, SmallVector<Function *, 4>>> Open;
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<CallBase>(&I))
      Open.push_back({Call, {}});
  for (size_t Size = F.getInstructionCount(); !Open.empty();) {
    auto [Call, Path] = Open.pop_back_val();
    Function *Callee = Call->getCalledFunction();
    if (!Callee || Callee->isDeclaration() || is_contained(Path, Callee) ||
        Callee->hasFnAttribute(Attribute::NoInline) ||
        (Size += Callee->getInstructionCount()) > MaxInlinedSize)
      continue;
    InlineFunctionInfo Info;
    Path.push_back(Callee);
    if (InlineFunction(*Call, Info).isSuccess())
      for (CallBase *Inner : Info.InlinedCallSites)
        Open.emplace_back(Inner, Path);
  }
}

} // namespace

Function &makeItemFunction(const HostKernel &Kernel, const Backend &Target) {
  Function &F =
      declareItemFunction(*Kernel.Code->getParent(), Kernel.Name + ".region");
  copyBody(Kernel, F);
  promiseAboutParams(F, Kernel);
  inlineCallsIn(F, OFFLOAD_DESCRIBE_ITEM);
  inlineCallees(F);
  // Small vectors of the source would stand in the way of wide ones.
  Target.run(F, "sroa,scalarizer<load-store>,function-simplification<O2>");
  return F;
}

} // namespace offload::compiler
