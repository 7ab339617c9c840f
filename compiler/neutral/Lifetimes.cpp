// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// When variables get their values and objects end. The functions called here
// are in device_code/library/Lifetimes.c.

#include "neutral/Program.h"
#include "neutral/Steps.h"

#include "llvm/IR/PatternMatch.h"
#include "llvm/TargetParser/Triple.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

#include <map>

using namespace llvm;

namespace offload::compiler {
namespace {

GlobalVariable *addGlobal(Module &M, Constant *Initial, bool IsConstant,
                          const Twine &Name) {
  return new GlobalVariable(M, Initial->getType(), IsConstant,
                            GlobalValue::InternalLinkage, Initial, Name);
}

Value *flat(IRBuilder<> &B, Value *Pointer) {
  return B.CreateAddrSpaceCast(Pointer, B.getPtrTy(Flat));
}

/// Empties a list such as llvm.global_ctors, and gives it by priority.
SmallVector<Value *> takeFunctions(Module &M, StringRef ListName) {
  GlobalVariable *List = M.getNamedGlobal(ListName);
  if (!List)
    return {};
  std::multimap<uint64_t, Value *> ByPriority;
  for (Value *Operand : List->getInitializer()->operands())
    if (auto *Entry = dyn_cast<ConstantStruct>(Operand))
      ByPriority.emplace(
          cast<ConstantInt>(Entry->getOperand(0))->getZExtValue(),
          Entry->getOperand(1));
  List->eraseFromParent();
  return to_vector(make_second_range(ByPriority));
}

void startKernel(IRBuilder<> &B, Module &M, StringRef Name) {
  Function *Kernel = Function::Create(FunctionType::get(B.getVoidTy(), false),
                                      GlobalValue::ExternalLinkage, Name, M);
  Kernel->setCallingConv(M.getTargetTriple().isAMDGCN()
                             ? CallingConv::AMDGPU_KERNEL
                             : CallingConv::PTX_Kernel);
  Kernel->setConvergent();
  Kernel->setDoesNotThrow();
  B.SetInsertPoint(BasicBlock::Create(M.getContext(), "", Kernel));
  B.SetCurrentDebugLocation(DebugLoc());
}

void finishKernel(IRBuilder<> &B, ArrayRef<Value *> Callees) {
  for (Value *Callee : Callees)
    B.CreateCall(FunctionType::get(B.getVoidTy(), false), Callee);
  B.CreateRetVoid();
}

/// Gives the list that the calls fill, or null if there are none. Each call
/// runs once at most, so it can own the node that it adds.
GlobalVariable *listObjects(IRBuilder<> &B, Module &M) {
  const SmallVector<CallInst *> Calls = callsOf(M.getFunction("__cxa_atexit"));
  if (Calls.empty())
    return nullptr;
  GlobalVariable *Latest = addGlobal(M, Constant::getNullValue(B.getPtrTy()),
                                     false, "__offload_objects");
  for (CallInst *Call : Calls) {
    B.SetInsertPoint(Call);
    Value *Node =
        addGlobal(M, Constant::getNullValue(ArrayType::get(B.getPtrTy(), 3)),
                  false, "__offload_object");
    callNamed(B, "__offload_add_object", B.getVoidTy(),
              {flat(B, Latest), flat(B, Node), flat(B, Call->getArgOperand(0)),
               flat(B, Call->getArgOperand(1))});
    replace(*Call, Constant::getNullValue(Call->getType()));
  }
  return Latest;
}

Error refuseComputedValue(const GlobalVariable &Variable) {
  return refuse(Variable, "the initial value of the group-local variable " +
                              describe(Variable) + " is not a constant");
}

/// Each group has its own, so no variable can start with its address.
bool isInInitialValue(const Constant &Address) {
  return any_of(Address.users(), [](const User *Each) {
    const auto *Outer = dyn_cast<Constant>(Each);
    return Outer && (isa<GlobalVariable>(Outer) || isInInitialValue(*Outer));
  });
}

/// Gives \p Initial with zeros for its addresses, which \p B stores instead.
Constant *takeAddresses(Constant *Initial, Value *Place, IRBuilder<> &B) {
  using namespace PatternMatch;
  if (isa<ConstantData>(Initial) || match(Initial, m_IntToPtr(m_ConstantInt())))
    return Initial;
  Type *T = Initial->getType();
  if (!T->isAggregateType()) {
    B.CreateAlignedStore(
        Initial, Place,
        Place->getPointerAlignment(B.GetInsertBlock()->getDataLayout()));
    return Constant::getNullValue(T);
  }
  SmallVector<Constant *> Parts;
  for (Use &Part : Initial->operands())
    Parts.push_back(takeAddresses(
        cast<Constant>(Part),
        B.CreateConstInBoundsGEP2_32(T, Place, 0, Part.getOperandNo()), B));
  if (auto *Struct = dyn_cast<StructType>(T))
    return ConstantStruct::get(Struct, Parts);
  return ConstantArray::get(cast<ArrayType>(T), Parts);
}

} // namespace

Error guardStaticLocals(Module &M) {
  for (CallInst *Claim : callsOf(M.getFunction("__cxa_guard_acquire"))) {
    Value *Guard = Claim->getArgOperand(0);
    // The ABI names a guard after its variable.
    const StringRef Name = Guard->stripPointerCasts()->getName();
    if (const GlobalVariable *Variable = M.getNamedGlobal(
            ("_Z" + Name.substr(StringRef("_ZGV").size())).str());
        Variable && Variable->getAddressSpace() == Local)
      return refuseComputedValue(*Variable);

    // The winner comes to where the losers go, unless an optimiser was here.
    auto *Choice = dyn_cast<BranchInst>(Claim->getParent()->getTerminator());
    auto *Test = Choice && Choice->isConditional()
                     ? dyn_cast<ICmpInst>(Choice->getCondition())
                     : nullptr;
    if (!Test || Test->getOperand(0) != Claim || !Test->isEquality())
      return refuse(*Claim, "the initialisation of a static local variable is "
                            "in a form that is not supported");
    BasicBlock *Lost =
        Choice->getSuccessor(Test->getPredicate() == ICmpInst::ICMP_NE);
    IRBuilder<> B(Lost, Lost->getFirstInsertionPt());
    B.SetCurrentDebugLocation(Claim->getDebugLoc());
    callNamed(B, "__offload_await_guard", B.getVoidTy(), Guard);
  }
  return Error::success();
}

void gatherLifetimes(Module &M) {
  IRBuilder<> B(M.getContext());
  if (const auto Callees = takeFunctions(M, "llvm.global_ctors");
      !Callees.empty()) {
    startKernel(B, M, ConstructorKernel);
    finishKernel(B, Callees);
  }
  GlobalVariable *Objects = listObjects(B, M);
  const auto Callees = takeFunctions(M, "llvm.global_dtors");
  if (!Objects && Callees.empty())
    return;
  startKernel(B, M, DestructorKernel);
  if (Objects)
    callNamed(B, "__offload_destroy_objects", B.getVoidTy(), flat(B, Objects));
  finishKernel(B, to_vector(reverse(Callees)));
}

void relocateInConstructor(Module &M, ArrayRef<GlobalVariable *> Variables) {
  IRBuilder<> B(M.getContext());
  if (!M.getFunction(ConstructorKernel)) {
    startKernel(B, M, ConstructorKernel);
    finishKernel(B, {});
  }
  Function &Kernel = *M.getFunction(ConstructorKernel);
  B.SetInsertPointPastAllocas(&Kernel);
  for (GlobalVariable *Variable : Variables) {
    Constant *Plain = takeAddresses(Variable->getInitializer(), Variable, B);
    if (Plain != Variable->getInitializer())
      Variable->setConstant(false);
    Variable->setInitializer(Plain);
  }
  if (isa<ReturnInst>(Kernel.front().front()))
    Kernel.eraseFromParent();
}

Error initializeLocalVariables(Module &M) {
  const Callers Graph(M);
  SmallDenseMap<Function *, CallInst *> Barriers;
  for (GlobalVariable &Variable : M.globals()) {
    if (Variable.getAddressSpace() != Local)
      continue;
    Variable.removeDeadConstantUsers();
    if (isInInitialValue(Variable))
      return refuse(Variable, "the address of the group-local variable " +
                                  describe(Variable) + " is not a constant");
    const FunctionSet Users = functionsUsing(&Variable);
    if (any_of(Users, [](const Function *F) {
          return F->getName().starts_with("__cxx_global_var_init");
        }))
      return refuseComputedValue(Variable);
    if (Variable.isDeclaration() || isa<UndefValue>(Variable.getInitializer()))
      continue;

    Constant *Initial = Variable.getInitializer();
    Variable.setInitializer(UndefValue::get(Variable.getValueType()));
    Variable.setConstant(false);
    Constant *Source =
        Initial->isNullValue()
            ? Constant::getNullValue(PointerType::get(M.getContext(), Flat))
            : addGlobal(M, Initial, true, Variable.getName() + "_initial");
    for (Function *Kernel : Graph.reaching(Users)) {
      if (!isKernel(*Kernel))
        continue;
      IRBuilder<> B(M.getContext());
      B.SetInsertPointPastAllocas(Kernel);
      CallInst *&Barrier = Barriers[Kernel];
      if (!Barrier)
        Barrier = createCall(B, Op::Barrier);
      B.SetInsertPoint(Barrier);
      callNamed(B, "__offload_initialize_local", B.getVoidTy(),
                {flat(B, &Variable), flat(B, Source),
                 B.getInt32(M.getDataLayout().getTypeAllocSize(
                     Variable.getValueType()))});
    }
  }
  return Error::success();
}

} // namespace offload::compiler
