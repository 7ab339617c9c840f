// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "neutral/Program.h"

#include "neutral/KernelMetadata.h"
#include "neutral/Library.h"
#include "neutral/Steps.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/TargetParser/Triple.h"
#include "llvm/Transforms/IPO/ExpandVariadics.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace offload::compiler {
namespace {

/// Nothing is linked to the program later, and only a kernel can start a call.
void closeProgram(Module &M) {
  removeFromUsedLists(M, [](Constant *Symbol) {
    return !isa<GlobalVariable>(Symbol) ||
           Symbol->getType()->getPointerAddressSpace() == Local;
  });
  for (GlobalAlias &Alias : make_early_inc_range(M.aliases())) {
    Alias.replaceAllUsesWith(Alias.getAliasee());
    Alias.eraseFromParent();
  }
  for (GlobalObject &Symbol : M.global_objects()) {
    Symbol.setComdat(nullptr);
    auto *F = dyn_cast<Function>(&Symbol);
    if (F && isKernel(*F))
      F->setLinkage(GlobalValue::ExternalLinkage);
    else if (!Symbol.isDeclaration() &&
             (F || Symbol.getAddressSpace() == Local))
      Symbol.setLinkage(GlobalValue::InternalLinkage);
    if (F)
      F->removeFnAttr(Attribute::OptimizeNone);
  }
  M.getComdatSymbolTable().clear();
  runPasses(M, "globaldce");
}

Error checkKernels(Module &M) {
  for (Function *Kernel : kernelsOf(M))
    if (!Kernel->hasZeroLiveUses())
      return refuse(*Kernel, "the kernel " + describe(*Kernel) +
                                 " is used as a function");
  return Error::success();
}

Error checkPrivateVariables(Module &M) {
  for (GlobalVariable &Variable : M.globals())
    if (Variable.getAddressSpace() == Private)
      return refuse(Variable, "the variable " + describe(Variable) +
                                  " is static, and so cannot be private");
  return Error::success();
}

void unifyTraps(Module &M) {
  for (Intrinsic::ID Id : {Intrinsic::debugtrap, Intrinsic::ubsantrap})
    for (CallInst *Call : callsOf(Intrinsic::getDeclarationIfExists(&M, Id)))
      replace(*Call, IRBuilder<>(Call).CreateIntrinsic(Intrinsic::trap, {}));
}

/// `alloca` must suit every type, but clang aligns it to 8 bytes for NVPTX.
void alignAllocations(Function &F) {
  constexpr uint64_t OfInt128 = 16;
  for (AllocaInst *Block : allOf<AllocaInst>(F))
    if (Block->isArrayAllocation())
      Block->setAlignment(std::max(Block->getAlign(), Align(OfInt128)));
}

/// While a work-item waits, others use the memory too, which `restrict` is not
/// meant to forbid. What is only read keeps it, for the sake of caches.
void dropRestrictAcrossWaits(Module &M) {
  FunctionSet Waiting = functionsCalling(
      M, {Op::Barrier, Op::BarrierSum, Op::SyncLanes, Op::Yield});
  for (Function &F : M)
    if (any_of(instructions(F), [](const Instruction &I) {
          const auto *Update = dyn_cast<AtomicRMWInst>(&I);
          return Update ? isStrongerThanMonotonic(Update->getOrdering())
                        : I.isAtomic();
        }))
      Waiting.insert(&F);
  for (Function *F : Callers(M).reaching(std::move(Waiting)))
    for (Argument &Param : F->args())
      if (Param.hasNoAliasAttr() && !isOnlyRead(Param))
        Param.removeAttr(Attribute::NoAlias);
}

/// LLVM merges a loop into the one around it if nothing lies between their
/// starts. Lanes would then not meet behind the inner one.
void keepLoopsApart(Module &M) {
  for (Function *F : Callers(M).reaching(functionsCalling(
           M, {Op::ActiveLanes, Op::Ballot, Op::Shuffle, Op::ShuffleOrZero,
               Op::Match, Op::SyncLanes}))) {
    DominatorTree Dominators(*F);
    LoopInfo Loops(Dominators);
    const auto Mark = [](Instruction *Before) {
      IRBuilder<>(Before).CreateIntrinsic(Intrinsic::sideeffect, {});
    };
    for (Loop *L : Loops.getLoopsInPreorder())
      if (BasicBlock *Before = L->getLoopPredecessor();
          Before && !L->isOutermost())
        Mark(Before->getTerminator());
    // A call may bring a loop along.
    for (CallInst *Call : allOf<CallInst>(*F))
      if (const Function *Callee = Call->getCalledFunction();
          Callee && !Callee->isDeclaration() && Callee->size() > 1 &&
          Loops.getLoopFor(Call->getParent()))
        Mark(Call);
  }
}

Error checkAtomic(Instruction &I) {
  if (!I.isAtomic() || isa<FenceInst>(I))
    return Error::success();
  const uint64_t Size = I.getDataLayout().getTypeStoreSize(I.getAccessType());
  const Align Alignment =
      isa<AtomicRMWInst>(I)       ? cast<AtomicRMWInst>(I).getAlign()
      : isa<AtomicCmpXchgInst>(I) ? cast<AtomicCmpXchgInst>(I).getAlign()
                                  : getLoadStoreAlignment(&I);
  if (Size > 8)
    return refuse(I, "an atomic operation takes at most 8 bytes, not " +
                         Twine(Size));
  if (Alignment < Size)
    return refuse(I, "an atomic operation needs an address that is aligned to "
                     "its size");
  return Error::success();
}

Error refuseUndefined(const GlobalValue &Symbol) {
  const auto *F = dyn_cast<Function>(&Symbol);
  if (F && (F->isIntrinsic() || operationOf(*F)))
    return refuse(Symbol,
                  "the intrinsic " + describe(Symbol) + " is not supported");
  if (Symbol.getName().starts_with("__atomic_"))
    return refuse(Symbol, "an atomic operation takes 1, 2, 4 or 8 bytes, at an "
                          "address that is aligned to that size");
  return refuse(Symbol, Twine(F ? "the function " : "the variable ") +
                            describe(Symbol) + " is not defined");
}

} // namespace

Error prepareProgram(Module &M, const TargetFacts &Target) {
  for (Function &F : M) {
    lowerComputedGotos(F);
    alignAllocations(F);
  }
  if (Error Err = guardStaticLocals(M))
    return Err;
  gatherLifetimes(M);
  defineAllocationFunctions(M);
  closeProgram(M);
  if (Error Err = checkPrivateVariables(M))
    return Err;
  if (Error Err = joinErrors(checkKernels(M), initializeLocalVariables(M)))
    return Err;
  unifyTraps(M);
  if (Error Err = linkLibrary(M, Target.Derived, Target.HasNVIDIAsDriver))
    return Err;
  restoreScopes(M);
  setLaneCount(M, Target.Lanes);
  if (M.getTargetTriple().isNVPTX()) {
    ModuleAnalysisManager Unused;
    ExpandVariadicsPass(ExpandVariadicsMode::Lowering).run(M, Unused);
    convertLocalOffsets(M);
    flattenPointers(M);
  }
  // Parameters then have their own uses, not those of copies on the stack.
  for (Function &F : M)
    if (!F.isDeclaration() &&
        any_of(F.args(), std::mem_fn(&Argument::hasNoAliasAttr)))
      runPasses(F, "mem2reg");
  dropRestrictAcrossWaits(M);
  keepLoopsApart(M);
  return Error::success();
}

void specializeKernels(Module &M, const Backend &Target) {
  for (StringRef Name : {ConstructorKernel, DestructorKernel})
    if (Function *Kernel = M.getFunction(Name);
        Kernel && isa<ReturnInst>(Kernel->front().front()))
      Kernel->eraseFromParent();
  for (Function *Kernel : kernelsOf(M)) {
    const auto Shape = requiredGroupOf(*Kernel);
    if (!Shape || !Target.optimizes())
      continue;
    for (auto [Axis, Length] : enumerate(*Shape)) {
      for (CallInst *Call : callsOf(*Kernel, along(Op::GroupSizeX, Axis)))
        replace(*Call, ConstantInt::get(Call->getType(), Length));
      for (CallInst *Call : callsOf(*Kernel, along(Op::ItemIdX, Axis)))
        if (Length == 1)
          replace(*Call, ConstantInt::get(Call->getType(), 0));
        else
          Call->addRangeRetAttr({APInt(32, 0), APInt(32, Length)});
    }
    Target.run(*Kernel, "function-simplification<O2>");
  }
}

void inlineUpTo(Module &M, FunctionSet Ends) {
  for (Function *F : Callers(M).reaching(std::move(Ends))) {
    if (F->isDeclaration() || isKernel(*F))
      continue;
    F->removeFnAttr(Attribute::NoInline);
    F->addFnAttr(Attribute::AlwaysInline);
    for (CallInst *Call : callsOf(F))
      Call->removeFnAttr(Attribute::NoInline);
  }
  runPasses(M, "always-inline,globaldce");
}

FunctionSet functionsCalling(Module &M, ArrayRef<Op> Operations) {
  FunctionSet Found;
  for (Op Which : Operations)
    Found.insert_range(functionsUsing(find(M, Which)));
  return Found;
}

Error checkProgram(Module &M,
                   function_ref<bool(const GlobalValue &)> IsProvided) {
  for (const GlobalValue &Symbol : M.global_values()) {
    const auto *F = dyn_cast<Function>(&Symbol);
    // As one of a newer LLVM, which would become a call of nothing. No library
    // has sincospi.
    const bool IsUnknownIntrinsic =
        F && F->isIntrinsic() &&
        is_contained({Intrinsic::ID(Intrinsic::not_intrinsic),
                      Intrinsic::ID(Intrinsic::sincospi)},
                     F->getIntrinsicID());
    // A group-local variable without a definition is the dynamic memory.
    if (Symbol.isDeclaration() && !Symbol.hasZeroLiveUses() &&
        Symbol.getAddressSpace() != Local &&
        (IsUnknownIntrinsic || !IsProvided(Symbol)))
      return refuseUndefined(Symbol);
  }
  for (Function &F : M)
    for (Instruction &I : instructions(F))
      if (Error Err = checkAtomic(I))
        return Err;
  return Error::success();
}

Error removeAssembly(Module &M) {
  if (!M.getModuleInlineAsm().empty())
    return createStringError("assembly outside functions is not supported");
  for (Function &F : M)
    for (CallBase *Call : allOf<CallBase>(F)) {
      const auto *Code = dyn_cast<InlineAsm>(Call->getCalledOperand());
      if (!Code)
        continue;
      if (!isa<CallInst>(Call) || !Code->getAsmString().trim().empty())
        return refuse(*Call, "the inline assembly '" + Code->getAsmString() +
                                 "' is not supported");
      // Each result is the input that is tied to it.
      IRBuilder<> B(Call);
      Type *T = Call->getType();
      Value *Results = T->isVoidTy() ? nullptr : Constant::getNullValue(T);
      unsigned NextResult = 0, NextArgument = 0;
      SmallDenseMap<unsigned, unsigned> ResultOfInput;
      for (const auto &[Index, Each] : enumerate(Code->ParseConstraints())) {
        if (Each.Type == InlineAsm::isOutput && !Each.isIndirect)
          ResultOfInput[Each.MatchingInput] = NextResult++;
        Value *Input =
            Each.hasArg() ? Call->getArgOperand(NextArgument++) : nullptr;
        if (auto Tied = ResultOfInput.find(Index); Tied != ResultOfInput.end())
          Results = T->isStructTy()
                        ? B.CreateInsertValue(Results, Input, Tied->second)
                        : B.CreateBitOrPointerCast(Input, T);
      }
      if (Code->getConstraintString().contains("~{memory}"))
        B.CreateFence(AtomicOrdering::AcquireRelease, SyncScope::SingleThread);
      replace(*Call, Results);
    }
  return Error::success();
}

} // namespace offload::compiler
