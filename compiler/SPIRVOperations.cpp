// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Spells maths, barriers and atomics as the built-in functions that the code
// generator turns into single instructions.

#include "SPIRVStages.h"
#include "WholeProgram.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/LowerAtomic.h"

using namespace llvm;

namespace offload::compiler::spv {
namespace {

enum Scope : uint32_t { CrossDevice, Device, Workgroup, Subgroup, Invocation };

/// The name is mangled only so far as to tell overloads apart.
CallInst *callBuiltin(IRBuilder<> &B, const Twine &Operation, Type *Result,
                      ArrayRef<Value *> Args) {
  std::string Name = ("__spirv_" + Operation).str();
  Name = "_Z" + std::to_string(Name.size()) + Name;
  SmallVector<Type *> Types;
  for (Value *Arg : Args) {
    Type *T = Types.emplace_back(Arg->getType());
    if (T->isPointerTy()) {
      Name += "PU3AS" + std::to_string(T->getPointerAddressSpace());
      T = Result->isVoidTy() ? Args.back()->getType() : Result;
      if (Operation.str() == "ocl_frexp" || Operation.str() == "ocl_remquo")
        T = B.getInt32Ty();
    }
    Name += T->isFloatTy()       ? 'f'
            : T->isDoubleTy()    ? 'd'
            : T->isIntegerTy(64) ? 'l'
                                 : 'i';
  }
  auto *Callee = cast<Function>(
      B.GetInsertBlock()
          ->getModule()
          ->getOrInsertFunction(Name, FunctionType::get(Result, Types, false))
          .getCallee());
  Callee->setCallingConv(CallingConv::SPIR_FUNC);
  Callee->setConvergent();
  CallInst *Call = B.CreateCall(Callee, Args);
  Call->setCallingConv(CallingConv::SPIR_FUNC);
  return Call;
}

void defineByOpenCL(Function &F) {
  Type *Real = F.getArg(0)->getType();
  StringRef Name = F.getName();
  if (Real->isFloatTy())
    Name.consume_back("f");
  Name = StringSwitch<StringRef>(Name)
             .Cases({"nearbyint", "llrint"}, "rint")
             .Case("llround", "round")
             .Case("scalbn", "ldexp")
             .Default(Name);
  F.setLinkage(GlobalValue::InternalLinkage);
  IRBuilder<> B(BasicBlock::Create(F.getContext(), "", &F));
  if (Name == "sincos" && F.arg_size() == 3) {
    B.CreateStore(callBuiltin(B, "ocl_sin", Real, F.getArg(0)), F.getArg(1));
    B.CreateStore(callBuiltin(B, "ocl_cos", Real, F.getArg(0)), F.getArg(2));
    B.CreateRetVoid();
    return;
  }
  Value *Result =
      callBuiltin(B, "ocl_" + Name, Name == "ilogb" ? B.getInt32Ty() : Real,
                  SmallVector<Value *>(make_pointer_range(F.args())));
  B.CreateRet(Result->getType() == F.getReturnType()
                  ? Result
                  : B.CreateFPToSI(Result, F.getReturnType()));
}

/// Null for those that the code generator knows.
Value *lowerMathsIntrinsic(CallInst &Call) {
  IRBuilder<> B(&Call);
  SmallVector<Value *> Args(Call.args());
  switch (Call.getIntrinsicID()) {
  case Intrinsic::ldexp:
    return callBuiltin(B, "ocl_ldexp", Call.getType(), Args);
  case Intrinsic::powi:
    return callBuiltin(B, "ocl_pown", Call.getType(), Args);
  case Intrinsic::frexp: {
    B.SetInsertPointPastAllocas(Call.getFunction());
    Args.push_back(B.CreateAlloca(B.getInt32Ty()));
    B.SetInsertPoint(&Call);
    Value *Half = B.CreateInsertValue(
        PoisonValue::get(Call.getType()),
        callBuiltin(B, "ocl_frexp", Args[0]->getType(), Args), 0);
    return B.CreateInsertValue(Half, B.CreateLoad(B.getInt32Ty(), Args[1]), 1);
  }
  default:
    return nullptr;
  }
}

Value *scopeOf(IRBuilder<> &B, SyncScope::ID Id) {
  return B.getInt32(
      StringSwitch<Scope>(B.getContext().getSyncScopeName(Id).value_or(""))
          .Case("device", Device)
          .Case("workgroup", Workgroup)
          .Case("subgroup", Subgroup)
          .Case("singlethread", Invocation)
          .Default(CrossDevice));
}

/// An ordering orders only the kinds of memory that are named with it.
Value *semanticsOf(IRBuilder<> &B, AtomicOrdering Ordering) {
  constexpr uint32_t LocalAndGlobalMemory = 0x100 | 0x200;
  switch (Ordering) {
  case AtomicOrdering::Acquire:
    return B.getInt32(0x2 | LocalAndGlobalMemory);
  case AtomicOrdering::Release:
    return B.getInt32(0x4 | LocalAndGlobalMemory);
  case AtomicOrdering::AcquireRelease:
    return B.getInt32(0x8 | LocalAndGlobalMemory);
  case AtomicOrdering::SequentiallyConsistent:
    return B.getInt32(0x10 | LocalAndGlobalMemory);
  default:
    return B.getInt32(0);
  }
}

/// Empty if SPIR-V needs an extension for it, or lacks it.
StringRef nameOf(AtomicRMWInst::BinOp Operation) {
  static constexpr std::pair<AtomicRMWInst::BinOp, StringRef> Names[] = {
      {AtomicRMWInst::Xchg, "AtomicExchange"},
      {AtomicRMWInst::Add, "AtomicIAdd"},
      {AtomicRMWInst::Sub, "AtomicISub"},
      {AtomicRMWInst::And, "AtomicAnd"},
      {AtomicRMWInst::Or, "AtomicOr"},
      {AtomicRMWInst::Xor, "AtomicXor"},
      {AtomicRMWInst::Max, "AtomicSMax"},
      {AtomicRMWInst::Min, "AtomicSMin"},
      {AtomicRMWInst::UMax, "AtomicUMax"},
      {AtomicRMWInst::UMin, "AtomicUMin"}};
  for (auto [Known, Name] : Names)
    if (Known == Operation)
      return Name;
  return "";
}

/// Lowers one atomic access, on an integer of the accessed size.
class AtomicLowering {
public:
  AtomicLowering(Instruction &I, Value *Address, Type *Accessed)
      : B(&I), Address(Address), Accessed(Accessed),
        Word(B.getIntNTy(I.getDataLayout().getTypeSizeInBits(Accessed))),
        Within(scopeOf(B, *getAtomicSyncScopeID(&I))) {}

  bool isPossible() const {
    return Word->isIntegerTy(32) || Word->isIntegerTy(64);
  }

  Value *lower(Instruction &I) {
    if (auto *Load = dyn_cast<LoadInst>(&I))
      return fromWord(load(Load->getOrdering()));
    if (auto *Store = dyn_cast<StoreInst>(&I))
      return callBuiltin(B, "AtomicStore", B.getVoidTy(),
                         {Address, Within, semanticsOf(B, Store->getOrdering()),
                          toWord(Store->getValueOperand())});
    if (auto *Update = dyn_cast<AtomicRMWInst>(&I))
      return fromWord(update(*Update));
    auto &Swap = cast<AtomicCmpXchgInst>(I);
    Value *Wanted = toWord(Swap.getCompareOperand());
    Value *Found =
        compareExchange(Wanted, toWord(Swap.getNewValOperand()),
                        Swap.getMergedOrdering(), Swap.getFailureOrdering());
    return B.CreateInsertValue(
        B.CreateInsertValue(PoisonValue::get(I.getType()), fromWord(Found), 0),
        B.CreateICmpEQ(Found, Wanted), 1);
  }

private:
  Value *toWord(Value *V) { return B.CreateBitOrPointerCast(V, Word); }
  Value *fromWord(Value *V) { return B.CreateBitOrPointerCast(V, Accessed); }

  Value *load(AtomicOrdering Ordering) {
    return callBuiltin(B, "AtomicLoad", Word,
                       {Address, Within, semanticsOf(B, Ordering)});
  }

  Value *compareExchange(Value *Wanted, Value *New, AtomicOrdering Success,
                         AtomicOrdering Failure) {
    return callBuiltin(B, "AtomicCompareExchange", Word,
                       {Address, Within, semanticsOf(B, Success),
                        semanticsOf(B, Failure), New, Wanted});
  }

  Value *update(AtomicRMWInst &I) {
    if (StringRef Name = nameOf(I.getOperation()); !Name.empty())
      return callBuiltin(B, Name, Word,
                         {Address, Within, semanticsOf(B, I.getOrdering()),
                          toWord(I.getValOperand())});
    Value *First = load(AtomicOrdering::Monotonic);
    BasicBlock *Before = I.getParent();
    BasicBlock *Loop = Before->splitBasicBlock(&I);
    BasicBlock *After = Loop->splitBasicBlock(&I);
    Loop->getTerminator()->eraseFromParent();
    B.SetInsertPoint(Loop);
    PHINode *Old = B.CreatePHI(Word, 2);
    Value *New = buildAtomicRMWValue(I.getOperation(), B, fromWord(Old),
                                     I.getValOperand());
    Value *Found = compareExchange(Old, toWord(New), I.getOrdering(),
                                   AtomicOrdering::Monotonic);
    B.CreateCondBr(B.CreateICmpEQ(Found, Old), After, Loop);
    Old->addIncoming(First, Before);
    Old->addIncoming(Found, Loop);
    B.SetInsertPoint(&I);
    return Found;
  }

  IRBuilder<> B;
  Value *const Address;
  Type *const Accessed;
  Type *const Word;
  Value *const Within;
};

Error lowerAtomic(Instruction &I) {
  IRBuilder<> B(&I);
  if (auto *Fence = dyn_cast<FenceInst>(&I)) {
    callBuiltin(B, "MemoryBarrier", B.getVoidTy(),
                {scopeOf(B, Fence->getSyncScopeID()),
                 semanticsOf(B, Fence->getOrdering())});
  } else {
    bool IsStore = isa<StoreInst>(I);
    AtomicLowering Lowering(I, I.getOperand(IsStore ? 1 : 0),
                            I.getAccessType());
    if (!Lowering.isPossible())
      return createStringError("the kernel " + describe(*I.getFunction()) +
                               " has an atomic operation on other than 32 or "
                               "64 bits, which SPIR-V lacks");
    Value *Result = Lowering.lower(I);
    if (!IsStore)
      I.replaceAllUsesWith(Result);
  }
  I.eraseFromParent();
  return Error::success();
}

} // namespace

void defineMaths(Module &M) {
  for (Function &F : M) {
    if (F.isDeclaration() && isMathsFunction(F.getName()) && !F.arg_empty())
      defineByOpenCL(F);
    for (CallInst *Call : callsOf(&F))
      if (Value *Result = lowerMathsIntrinsic(*Call)) {
        Call->replaceAllUsesWith(Result);
        Call->eraseFromParent();
      }
  }
}

void createBarrier(IRBuilder<> &B) {
  callBuiltin(B, "ControlBarrier", B.getVoidTy(),
              {B.getInt32(Workgroup), B.getInt32(Workgroup),
               semanticsOf(B, AtomicOrdering::AcquireRelease)});
}

Error lowerSynchronization(Module &M) {
  for (CallInst *Barrier : callsOf(
           M.getFunction("llvm.spv.group.memory.barrier.with.group.sync"))) {
    IRBuilder<> B(Barrier);
    createBarrier(B);
    Barrier->eraseFromParent();
  }
  for (Function &F : M)
    for (Instruction *I : to_vector(make_pointer_range(instructions(F))))
      if (I->isAtomic())
        if (Error Err = lowerAtomic(*I))
          return Err;
  return Error::success();
}

} // namespace offload::compiler::spv
