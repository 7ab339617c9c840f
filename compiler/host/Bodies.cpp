// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Makes the function that runs one work-item of a kernel. What cannot be
// inlined into it, because it is recursive or called through a pointer, shares
// the work-item's state through thread-local storage.

#include "host/Stages.h"

#include "llvm/ADT/SCCIterator.h"
#include "llvm/Analysis/CallGraph.h"
#include "llvm/IR/AttributeMask.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/ReplaceConstant.h"
#include "llvm/Support/NVPTXAddrSpace.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace offload::compiler {
namespace {

bool isOnlyRead(const Value &Pointer) {
  return all_of(Pointer.uses(), [](const Use &U) {
    const User *Reader = U.getUser();
    if (isa<GetElementPtrInst, AddrSpaceCastInst>(Reader))
      return isOnlyRead(*Reader);
    const auto *Copy = dyn_cast<MemTransferInst>(Reader);
    return isa<LoadInst>(Reader) || (Copy && &U == &Copy->getRawSourceUse());
  });
}

Value *loadArgument(IRBuilder<> &B, Argument &Arg, const HostKernel &Kernel,
                    BasicBlock &Start) {
  const host_abi::Param &Param = Kernel.Params[Arg.getArgNo()];
  Align Alignment = commonAlignment(Kernel.ArgumentsAlignment, Param.Offset);
  Value *Address = B.CreatePtrAdd(Kernel.Code->getArg(ArgumentsParam),
                                  B.getInt64(Param.Offset));
  if (Arg.getType()->isIntegerTy(1))
    return B.CreateIsNotNull(B.CreateLoad(B.getInt8Ty(), Address));
  if (!Arg.hasByValAttr())
    return B.CreateAlignedLoad(Arg.getType(), Address, Alignment);
  if (isOnlyRead(Arg))
    return Address;
  AllocaInst *Copy = B.CreateAlloca(Arg.getParamByValType());
  Copy->setAlignment(Alignment);
  IRBuilder<>(&Start, Start.begin())
      .CreateMemCpy(Copy, Alignment, Address, Alignment, Param.Size);
  return Copy;
}

Error createBody(Module &M, HostKernel &Kernel) {
  Function &Original = *Kernel.Code;
  Original.removeDeadConstantUsers();
  if (!Original.use_empty())
    return createStringError("the kernel " + describe(Original) +
                             " is used as a function");
  IRBuilder<> B(M.getContext());
  Type *Ptr = B.getPtrTy();
  Function *Body = Function::Create(
      FunctionType::get(B.getInt32Ty(), {Ptr, Ptr, Ptr, B.getInt32Ty()}, false),
      GlobalValue::InternalLinkage, Kernel.Name + ".item", M);
  Kernel.Code = Body;
  Body->addFnAttr(Attribute::AlwaysInline);
  Body->setSubprogram(Original.getSubprogram());
  Original.setSubprogram(nullptr);

  B.SetInsertPoint(BasicBlock::Create(M.getContext(), "", Body));
  BasicBlock &Start = Original.getEntryBlock();
  Body->splice(Body->end(), &Original);
  for (Instruction &I : make_early_inc_range(Start))
    if (auto *Variable = dyn_cast<AllocaInst>(&I);
        Variable && isa<Constant>(Variable->getArraySize()))
      Variable->moveBefore(Body->front(), Body->front().end());
  for (Argument &Arg : Original.args())
    Arg.replaceAllUsesWith(loadArgument(B, Arg, Kernel, Start));
  B.CreateBr(&Start);
  Original.eraseFromParent();

  for (BasicBlock &Block : *Body)
    if (isa<ReturnInst>(Block.getTerminator()))
      ReplaceInstWithInst(
          Block.getTerminator(),
          ReturnInst::Create(M.getContext(),
                             B.getInt32(host_runtime::Returned)));
  return Error::success();
}

GlobalVariable *addThreadLocal(Module &M, Type *T, StringRef Name) {
  return new GlobalVariable(M, T, false, GlobalValue::InternalLinkage,
                            Constant::getNullValue(T), Name, nullptr,
                            GlobalValue::LocalDynamicTLSModel);
}

/// Ends a work-item by returning from each function that it is in.
class Stopper {
public:
  Stopper(Module &M, ArrayRef<HostKernel> Kernels) : M(M), Kernels(Kernels) {}

  void run() {
    // Not from a list of calls: one may vanish with the code after another.
    Function *Stop = M.getFunction(OFFLOAD_STOP);
    while (Stop && !Stop->use_empty()) {
      auto *Call = cast<CallInst>(Stop->user_back());
      Value *Step = Call->getArgOperand(0);
      BasicBlock *Block = Call->getParent();
      changeToUnreachable(Call);
      leave(*Block->getTerminator(), Step);
    }
    if (Pending)
      for (Function &F : M)
        checkAfterCalls(F);
  }

private:
  void leave(Instruction &Unreachable, Value *Step) {
    IRBuilder<> B(&Unreachable);
    Function &F = *Unreachable.getFunction();
    if (isBody(F, Kernels)) {
      B.CreateRet(Step);
    } else {
      if (!Pending)
        Pending = addThreadLocal(M, B.getInt32Ty(), "offload.pending_stop");
      B.CreateStore(Step, B.CreateThreadLocalAddress(Pending));
      if (F.getReturnType()->isVoidTy())
        B.CreateRetVoid();
      else
        B.CreateRet(Constant::getNullValue(F.getReturnType()));
    }
    Unreachable.eraseFromParent();
  }

  void checkAfterCalls(Function &F) {
    if (F.isDeclaration())
      return;
    F.setAttributes(forgetPromises(F.getAttributes()));
    SmallVector<CallInst *> Calls;
    for (Instruction &I : instructions(F))
      if (auto *Call = dyn_cast<CallInst>(&I); Call && mayStop(*Call))
        Calls.push_back(Call);
    for (CallInst *Call : Calls) {
      Call->setAttributes(forgetPromises(Call->getAttributes()));
      Call->setTailCall(false);
      IRBuilder<> B(Call->getNextNode());
      Value *Address = B.CreateThreadLocalAddress(Pending);
      Value *Step = B.CreateLoad(B.getInt32Ty(), Address);
      Value *Stopped = B.CreateIsNotNull(Step);
      Instruction *Exit = SplitBlockAndInsertIfThen(Stopped, B.GetInsertPoint(),
                                                    /*Unreachable=*/true);
      IRBuilder<>(Exit).CreateStore(B.getInt32(host_runtime::Start), Address);
      leave(*Exit, Step);
    }
  }

  static bool mayStop(const CallInst &Call) {
    const Function *Callee = Call.getCalledFunction();
    if (!Callee)
      return !Call.isInlineAsm() && !Call.getFunction()->hasExternalLinkage();
    return !Callee->isDeclaration();
  }

  /// A function that stops returns, with a meaningless value.
  AttributeList forgetPromises(AttributeList List) {
    LLVMContext &Context = M.getContext();
    return List.removeFnAttribute(Context, Attribute::NoReturn)
        .removeFnAttribute(Context, Attribute::Memory)
        .removeRetAttributes(Context,
                             AttributeFuncs::getUBImplyingAttributes());
  }

  Module &M;
  ArrayRef<HostKernel> Kernels;
  /// The Step with which the body is to return, or zero.
  GlobalVariable *Pending = nullptr;
};

} // namespace

Error inlineItemFunctions(Module &M) {
  SmallPtrSet<Value *, 32> NeedItem;
  for (StringRef Name : {OFFLOAD_CURRENT_ITEM, OFFLOAD_STOP, OFFLOAD_EXCHANGE})
    NeedItem.insert(M.getFunction(Name));
  for (GlobalVariable &Variable : M.globals())
    if (Variable.getAddressSpace() == NVPTXAS::ADDRESS_SPACE_SHARED) {
      convertUsersOfConstantsToInstructions(&Variable);
      NeedItem.insert(&Variable);
    }

  SmallVector<Function *> CalleesFirst;
  {
    CallGraph Graph(M);
    for (auto Component = scc_begin(&Graph); !Component.isAtEnd(); ++Component)
      if (Function *F = Component->front()->getFunction();
          F && !F->isDeclaration() && !Component.hasCycle())
        CalleesFirst.push_back(F);
  }

  for (Function *F : CalleesFirst) {
    if (none_of(instructions(F), [&](Instruction &I) {
          return any_of(I.operands(),
                        [&](Value *V) { return NeedItem.contains(V); });
        }))
      continue;
    // Other work-items use the memory too, which `restrict` does not mean.
    for (Argument &Arg : F->args())
      Arg.removeAttr(Attribute::NoAlias);
    for (CallInst *Call : callsOf(F))
      if (Call->getCalledFunction())
        if (Error Err = inlineCall(*Call))
          return Err;
  }
  return Error::success();
}

Error createBodies(Module &M, std::vector<HostKernel> &Kernels) {
  for (HostKernel &Kernel : Kernels)
    if (Error Err = createBody(M, Kernel))
      return Err;
  Stopper(M, Kernels).run();
  for (CallInst *Call : callsOf(M.getFunction(OFFLOAD_EXCHANGE)))
    if (!isBody(*Call->getFunction(), Kernels))
      return createStringError(
          describe(*Call->getFunction()) +
          " waits for other work-items, so it must not be recursive or have "
          "its address taken");
  return Error::success();
}

void passItems(Module &M, ArrayRef<HostKernel> Kernels) {
  IRBuilder<> B(M.getContext());
  GlobalVariable *Current = nullptr;
  for (CallInst *Call : callsOf(M.getFunction(OFFLOAD_CURRENT_ITEM))) {
    Function &F = *Call->getFunction();
    if (isBody(F, Kernels)) {
      Call->replaceAllUsesWith(F.getArg(ItemParam));
    } else {
      if (!Current)
        Current = addThreadLocal(M, B.getPtrTy(), CurrentItemVariable);
      B.SetInsertPoint(Call);
      Call->replaceAllUsesWith(
          B.CreateLoad(B.getPtrTy(), B.CreateThreadLocalAddress(Current)));
    }
    Call->eraseFromParent();
  }
}

void publishItem(Function &Body) {
  GlobalVariable *Current =
      Body.getParent()->getNamedGlobal(CurrentItemVariable);
  if (!Current)
    return;
  IRBuilder<> B(Body.getEntryBlock().getTerminator());
  B.CreateStore(Body.getArg(ItemParam), B.CreateThreadLocalAddress(Current));
}

} // namespace offload::compiler
