// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "host/split/GroupFields.h"
#include "host/split/SplitKernel.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"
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

void promiseUnchanged(Argument &Pointer, size_t Size) {
  Pointer.addAttrs(AttrBuilder(Pointer.getContext())
                       .addAttribute(Attribute::NoAlias)
                       .addDereferenceableAttr(Size));
}

void promiseBelow(Argument &Id, uint32_t Limit) {
  Id.addAttrs(AttrBuilder(Id.getContext())
                  .addRangeAttr(ConstantRange(APInt(32, 0), APInt(32, Limit))));
}

/// Whether all that uses \p V, or an extension of it, is \p Wanted.
bool isOnlyIn(const Value &V, function_ref<bool(const Value &)> Wanted) {
  return all_of(V.users(), [&](const User *Each) {
    return isa<ZExtInst, SExtInst>(Each) ? isOnlyIn(*Each, Wanted)
                                         : Wanted(*Each);
  });
}

/// Looks for the usual expression, so it must come before that is rearranged.
bool seesOnlyGlobalX(Function &F, uint32_t RequiredWidth) {
  using namespace PatternMatch;
  const auto IsGroupId = [](const Value &V) {
    return isFieldOfGroup(V, offsetof(host_runtime::Group, Id));
  };
  const auto IsWidth = [&](const Value &V) {
    return RequiredWidth != 0
               ? match(&V, m_SpecificInt(RequiredWidth))
               : isFieldOfGroup(V, offsetof(host_runtime::Group, Shape));
  };
  const auto IsFirstX = [&](const Value &V) {
    const Value *Left = nullptr, *Right = nullptr;
    return match(&V, m_Mul(m_ZExtOrSExtOrSelf(m_Value(Left)),
                           m_ZExtOrSExtOrSelf(m_Value(Right)))) &&
           ((IsGroupId(*Left) && IsWidth(*Right)) ||
            (IsGroupId(*Right) && IsWidth(*Left)));
  };
  const auto IsGlobalX = [&](const Value &V) {
    const Value *First = nullptr;
    return match(&V,
                 m_c_Add(m_ZExtOrSExtOrSelf(m_Specific(argOf(F, ItemArg::X))),
                         m_Value(First))) &&
           IsFirstX(*First);
  };
  return isOnlyIn(*argOf(F, ItemArg::X), IsGlobalX) &&
         all_of(instructions(F), [&](Instruction &I) {
           if (IsGroupId(I))
             return isOnlyIn(I, IsFirstX);
           if (IsFirstX(I))
             return all_of(I.users(),
                           [&](User *Each) { return IsGlobalX(*Each); });
           return !isa<MemTransferInst>(I) ||
                  !offsetFrom(F, ItemArg::Group, I.getOperand(1));
         });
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

ItemFunction makeItemFunction(const HostKernel &Kernel, const Backend &Target) {
  Function &F =
      declareItemFunction(*Kernel.Code->getParent(), Kernel.Name + ".region");
  copyBody(Kernel, F);
  promiseUnchanged(*argOf(F, ItemArg::Group), sizeof(host_runtime::Group));
  promiseUnchanged(*argOf(F, ItemArg::Arguments), Kernel.Record.ArgumentsSize);
  inlineCallsIn(F, OFFLOAD_DESCRIBE_ITEM);
  inlineCallees(F);
  // Small vectors of the source would stand in the way of wide ones.
  Target.run(F, "sroa,scalarizer<load-store>,early-cse,simplifycfg,dse,adce");

  const uint32_t *Shape = Kernel.Record.RequiredGroupShape;
  const bool SeesOnlyGlobalX = seesOnlyGlobalX(F, Shape[0]);
  for (auto [Axis, Id] :
       enumerate(std::array{ItemArg::X, ItemArg::Y, ItemArg::Z})) {
    const uint32_t Length = Shape[Axis] ? Shape[Axis] : host_abi::MaxGroupSize;
    promiseBelow(*argOf(F, Id), Id == ItemArg::X && SeesOnlyGlobalX
                                    ? Length * host_runtime::MaxGroupsInARow
                                    : Length);
  }
  Target.run(F, "function-simplification<O2>");
  return {F, SeesOnlyGlobalX};
}

} // namespace offload::compiler
