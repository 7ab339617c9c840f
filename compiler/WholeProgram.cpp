// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "WholeProgram.h"

#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace offload::compiler {
namespace {

constexpr int DefaultPriority = 65535;

/// Each call runs once at most, so it can own the node that it adds to a list.
void lowerAtExit(Module &M) {
  SmallVector<CallInst *> Calls = callsOf(M.getFunction("__cxa_atexit"));
  if (Calls.empty())
    return;

  IRBuilder<> B(M.getContext());
  // Generic pointers; variables and functions may be in other address spaces.
  Type *Ptr = Calls.front()->getArgOperand(1)->getType();
  Type *CodePtr = Calls.front()->getArgOperand(0)->getType();
  enum Field { Next, Destructor, Object };
  StructType *NodeType = StructType::get(Ptr, CodePtr, Ptr);
  auto AddVariable = [&](Type *T, StringRef Name) {
    return new GlobalVariable(M, T, false, GlobalValue::InternalLinkage,
                              Constant::getNullValue(T), Name);
  };
  auto FieldOf = [&](Value *Node, Field Which) {
    return B.CreateStructGEP(NodeType, Node, Which);
  };
  GlobalVariable *Head = AddVariable(Ptr, "__offload_objects");
  for (CallInst *Call : Calls) {
    B.SetInsertPoint(Call);
    Value *Node = AddVariable(NodeType, "__offload_object");
    B.CreateStore(B.CreateLoad(Ptr, Head), FieldOf(Node, Next));
    B.CreateStore(Call->getArgOperand(0), FieldOf(Node, Destructor));
    B.CreateStore(Call->getArgOperand(1), FieldOf(Node, Object));
    B.CreateStore(B.CreateAddrSpaceCast(Node, Ptr), Head);
    Call->replaceAllUsesWith(Constant::getNullValue(Call->getType()));
    Call->eraseFromParent();
  }

  Function *Destroy = Function::Create(FunctionType::get(B.getVoidTy(), false),
                                       GlobalValue::InternalLinkage,
                                       "__offload_destroy_objects", M);
  auto AddBlock = [&] {
    return BasicBlock::Create(M.getContext(), "", Destroy);
  };
  BasicBlock *Entry = AddBlock();
  BasicBlock *Test = AddBlock();
  BasicBlock *Pop = AddBlock();
  BasicBlock *Done = AddBlock();
  B.SetCurrentDebugLocation(DebugLoc());
  B.SetInsertPoint(Entry);
  B.CreateBr(Test);
  B.SetInsertPoint(Test);
  Value *Node = B.CreateLoad(Ptr, Head);
  B.CreateCondBr(B.CreateIsNull(Node), Done, Pop);
  B.SetInsertPoint(Pop);
  B.CreateStore(B.CreateLoad(Ptr, FieldOf(Node, Next)), Head);
  Value *Callee = B.CreateLoad(CodePtr, FieldOf(Node, Destructor));
  B.CreateCall(FunctionType::get(B.getVoidTy(), {Ptr}, false), Callee,
               {B.CreateLoad(Ptr, FieldOf(Node, Object))});
  B.CreateBr(Test);
  B.SetInsertPoint(Done);
  B.CreateRetVoid();
  appendToGlobalDtors(M, Destroy, DefaultPriority);
}

} // namespace

bool isKernel(const Function &F) {
  return !F.isDeclaration() && F.hasKernelCallingConv();
}

std::string describe(const GlobalValue &Symbol) {
  return "'" + demangle(Symbol.getName()) + "'";
}

SmallVector<CallInst *> callsOf(Function *F) {
  SmallVector<CallInst *> Calls;
  if (F)
    for (Use &U : F->uses())
      if (auto *Call = dyn_cast<CallInst>(U.getUser());
          Call && Call->isCallee(&U))
        Calls.push_back(Call);
  return Calls;
}

Function &moveToGlobalPointers(Function &Old, unsigned Generic, unsigned Global,
                               ArrayRef<Type *> Further, unsigned CodeSpace) {
  IRBuilder<> B(Old.getContext());
  SmallVector<Type *> Types(Old.getFunctionType()->params());
  std::ranges::replace(Types, B.getPtrTy(Generic), B.getPtrTy(Global));
  append_range(Types, Further);
  Function *New =
      Function::Create(FunctionType::get(B.getVoidTy(), Types, false),
                       Old.getLinkage(), CodeSpace, "", Old.getParent());
  New->takeName(&Old);
  New->copyMetadata(&Old, 0);
  New->splice(New->begin(), &Old);
  B.SetInsertPointPastAllocas(New);
  for (auto [From, To] : zip(Old.args(), New->args())) {
    To.takeName(&From);
    From.replaceAllUsesWith(To.getType() == From.getType()
                                ? &To
                                : B.CreateAddrSpaceCast(&To, From.getType()));
  }
  return *New;
}

Function &withGlobalPointers(Function &Old, unsigned Generic, unsigned Global,
                             ArrayRef<Type *> Further) {
  Function &New = moveToGlobalPointers(Old, Generic, Global, Further,
                                       Old.getAddressSpace());
  New.copyAttributesFrom(&Old);
  Old.replaceAllUsesWith(&New);
  Old.eraseFromParent();
  return New;
}

void hideFunctions(Module &M) {
  for (Function &F : M) {
    if (F.isDeclaration())
      continue;
    F.setComdat(nullptr);
    if (!isKernel(F))
      F.setLinkage(GlobalValue::InternalLinkage);
  }
}

void supplyCxxRuntime(Module &M) {
  lowerAtExit(M);
  // Tables of virtual functions name these, though no correct call reaches
  // them.
  for (Function &F : M) {
    bool IsDelete = F.getName().starts_with("_ZdlPv");
    if (!F.isDeclaration() ||
        (!IsDelete && F.getName() != "__cxa_pure_virtual"))
      continue;
    IRBuilder<> B(BasicBlock::Create(M.getContext(), "", &F));
    B.CreateIntrinsic(Intrinsic::trap, {});
    B.CreateUnreachable();
  }
}

bool isMathsFunction(StringRef Name) {
  static constexpr StringRef Names[] = {
      "acos",   "acosh",   "asin",      "asinh",     "atan",   "atan2",
      "atanh",  "cbrt",    "ceil",      "copysign",  "cos",    "cosh",
      "erf",    "erfc",    "exp",       "exp10",     "exp2",   "expm1",
      "fabs",   "fdim",    "floor",     "fma",       "fmax",   "fmin",
      "fmod",   "frexp",   "hypot",     "ilogb",     "ldexp",  "lgamma",
      "llrint", "llround", "log",       "log10",     "log1p",  "log2",
      "logb",   "modf",    "nearbyint", "nextafter", "pow",    "remainder",
      "remquo", "rint",    "round",     "scalbn",    "sin",    "sincos",
      "sinh",   "sqrt",    "tan",       "tanh",      "tgamma", "trunc"};
  return is_contained(Names, Name) ||
         (Name.consume_back("f") && is_contained(Names, Name));
}

Error checkDefinitions(const Module &M,
                       function_ref<bool(const GlobalValue &)> IsProvided) {
  for (const GlobalValue &Symbol : M.global_values()) {
    Symbol.removeDeadConstantUsers();
    const auto *F = dyn_cast<Function>(&Symbol);
    // As one of a newer LLVM, which would become a call of nothing.
    bool IsUnknownIntrinsic = F && F->isIntrinsic() &&
                              F->getIntrinsicID() == Intrinsic::not_intrinsic;
    if (!Symbol.isDeclaration() || Symbol.use_empty() ||
        (!IsUnknownIntrinsic && IsProvided(Symbol)))
      continue;
    if (F && F->isIntrinsic())
      return createStringError("the intrinsic " + describe(Symbol) +
                               " is not supported");
    return createStringError(Twine(F ? "the function " : "the variable ") +
                             describe(Symbol) + " is not defined");
  }
  return Error::success();
}

} // namespace offload::compiler
