// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "targets/host/Group.h"

#include "neutral/Atomics.h"

#include "llvm/IR/ReplaceConstant.h"

#include <map>

using namespace llvm;

namespace offload::compiler::host {
namespace {

using host_runtime::Group;

// These give the start of the group's two kinds of memory.
constexpr StringRef StaticMemory = "offload.static_memory",
                    DynamicMemory = "offload.dynamic_memory";
/// Below the stack pointer, where a function may keep variables.
constexpr int RedZone = 128;

/// Variables without a definition all name the start of the dynamic memory.
void redirect(GlobalVariable &Variable, uint64_t Offset) {
  convertUsersOfConstantsToInstructions(&Variable);
  SmallDenseMap<Function *, Value *> Addresses;
  for (Use &U : make_early_inc_range(Variable.uses())) {
    Function *F = cast<Instruction>(U.getUser())->getFunction();
    Value *&Address = Addresses[F];
    if (!Address) {
      IRBuilder<> B(&F->getEntryBlock(), F->getEntryBlock().begin());
      CallInst *Base =
          callNamed(B, Variable.isDeclaration() ? DynamicMemory : StaticMemory,
                    B.getPtrTy());
      Function &Callee = *Base->getCalledFunction();
      Callee.setDoesNotAccessMemory();
      Callee.setDoesNotThrow();
      Callee.setWillReturn();
      Address = B.CreateAddrSpaceCast(B.CreatePtrAdd(Base, B.getInt64(Offset)),
                                      Variable.getType());
    }
    U.set(Address);
  }
  Variable.eraseFromParent();
}

class GroupFields {
public:
  GroupFields(Function &F, function_ref<Value *(IRBuilder<> &)> GroupAt)
      : B(&F.getEntryBlock(), F.getEntryBlock().begin()), GroupAt(GroupAt) {}

  Value *word(size_t Offset) { return load(B.getInt32Ty(), Offset); }
  Value *pointer(size_t Offset) { return load(B.getPtrTy(), Offset); }

private:
  Value *load(Type *T, size_t Offset) {
    if (!Address) {
      B.SetInsertPoint(B.GetInsertBlock(), B.GetInsertBlock()->begin());
      Address = GroupAt(B);
    }
    Value *&Field = Fields[Offset];
    if (!Field)
      Field = B.CreateLoad(T, B.CreatePtrAdd(Address, B.getInt64(Offset)));
    return Field;
  }

  IRBuilder<> B;
  const function_ref<Value *(IRBuilder<> &)> GroupAt;
  Value *Address = nullptr;
  SmallDenseMap<size_t, Value *> Fields;
};

Value *isBetween(IRBuilder<> &B, Value *Address, Value *Begin, Value *End) {
  Value *IsAbove = B.CreateICmpUGE(Address, Begin);
  return B.CreateAnd(IsAbove, B.CreateICmpULT(Address, End));
}

/// Gives null for any other call.
Value *answer(CallInst &Call, GroupFields &Fields, PrivateMemory Where) {
  const StringRef Name = Call.getCalledOperand()->getName();
  if (Name == StaticMemory || Name == DynamicMemory)
    return Fields.pointer(Name == StaticMemory
                              ? offsetof(Group, StaticMemory)
                              : offsetof(Group, DynamicMemory));
  const std::optional<Op> Which = operationOf(Call);
  if (!Which)
    return nullptr;
  if (*Which >= Op::GroupSizeX && *Which <= Op::GroupCountZ) {
    const size_t Triple = *Which <= Op::GroupSizeZ ? offsetof(Group, Shape)
                          : *Which <= Op::GroupIdZ ? offsetof(Group, Id)
                                                   : offsetof(Group, Counts);
    return Fields.word(Triple + unsigned(*Which) % 3 * sizeof(uint32_t));
  }
  IRBuilder<> B(&Call);
  switch (*Which) {
  case Op::DynamicMemorySize:
    return Fields.word(offsetof(Group, DynamicMemorySize));
  case Op::Clock:
    return B.CreateIntrinsic(Intrinsic::readcyclecounter, {});
  case Op::IsLocal: {
    Value *Begin = Fields.pointer(offsetof(Group, StaticMemory));
    Value *Dynamic = Fields.pointer(offsetof(Group, DynamicMemory));
    return isBetween(B, Call.getArgOperand(0), Begin,
                     B.CreatePtrAdd(Dynamic, Fields.word(offsetof(
                                                 Group, DynamicMemorySize))));
  }
  case Op::IsPrivate: {
    Value *Begin =
        Where == PrivateMemory::InFrames
            ? Fields.pointer(offsetof(Group, Frames))
            : B.CreatePtrAdd(B.CreateStackSave(), B.getInt64(-RedZone));
    return isBetween(B, Call.getArgOperand(0), Begin,
                     Fields.pointer(offsetof(Group, PrivateEnd)));
  }
  default:
    return nullptr;
  }
}

/// Division by zero, or an overflowing one, gives some value on a GPU, and a
/// signal on a CPU.
void guardDivision(Instruction &Division) {
  IRBuilder<> B(&Division);
  Type *T = Division.getType();
  Value *Divisor = Division.getOperand(1);
  if (auto *Known = dyn_cast<ConstantInt>(
          isa<Constant>(Divisor) && T->isVectorTy()
              ? cast<Constant>(Divisor)->getAggregateElement(0U)
              : Divisor);
      Known && !Known->isZero() && !Known->isMinusOne() &&
      (!T->isVectorTy() || cast<Constant>(Divisor)->getSplatValue()))
    return;
  Divisor = B.CreateFreeze(Divisor);
  Value *Faults = B.CreateIsNull(Divisor);
  if (isSignedDivision(Division)) {
    Value *Dividend = B.CreateFreeze(Division.getOperand(0));
    Division.setOperand(0, Dividend);
    Value *IsLowest = B.CreateICmpEQ(
        Dividend, ConstantInt::get(
                      T, APInt::getSignedMinValue(T->getScalarSizeInBits())));
    Value *Negates = B.CreateICmpEQ(Divisor, Constant::getAllOnesValue(T));
    Faults = B.CreateOr(Faults, B.CreateAnd(IsLowest, Negates));
  }
  Division.setOperand(1,
                      B.CreateSelect(Faults, ConstantInt::get(T, 1), Divisor));
}

} // namespace

void confineAtomics(Function &F) {
  for (Instruction &I : instructions(F)) {
    if (!I.isAtomic())
      continue;
    const SyncScope::ID Scope = *getAtomicSyncScopeID(&I);
    const bool IsConfined =
        isa<FenceInst>(I)
            ? Scope == SyncScope::SingleThread ||
                  F.getContext().getSyncScopeName(Scope) == GroupScope
            : is_contained({Local, Private}, spaceOf(addressOf(I)));
    setAtomicSyncScopeID(&I, IsConfined ? SyncScope::SingleThread
                                        : SyncScope::System);
  }
}

Error placeGroupVariables(Module &M, std::vector<Kernel> &Kernels) {
  DenseMap<Function *, Kernel *> KernelOf;
  for (Kernel &Each : Kernels)
    KernelOf[Each.Code] = &Each;
  const Callers Graph(M);
  // One place serves all its kernels, so the shared ones first leave few gaps.
  std::multimap<size_t, std::pair<GlobalVariable *, SmallVector<Kernel *>>,
                std::greater<>>
      Variables;
  for (GlobalVariable &Variable : M.globals()) {
    if (Variable.getAddressSpace() != Local)
      continue;
    if (Variable.getAlign().valueOrOne() > host_abi::MemoryAlignment)
      return refuse(Variable, "the group-local variable " + describe(Variable) +
                                  " is aligned to more than " +
                                  Twine(host_abi::MemoryAlignment) + " bytes");
    SmallVector<Kernel *> Users;
    for (Function *F : Graph.reaching(functionsUsing(&Variable)))
      if (Kernel *User = KernelOf.lookup(F); User && !Variable.isDeclaration())
        Users.push_back(User);
    Variables.emplace(Users.size(), std::pair(&Variable, Users));
  }

  for (auto &[Variable, Users] : make_second_range(Variables)) {
    uint64_t Offset = 0;
    for (const Kernel *User : Users)
      Offset = std::max<uint64_t>(Offset, User->Record.StaticGroupMemory);
    Offset = alignTo(Offset, M.getDataLayout().getPreferredAlign(Variable));
    const uint64_t End =
        Offset + M.getDataLayout().getTypeAllocSize(Variable->getValueType());
    for (Kernel *User : Users) {
      if (End > host_abi::MaxGroupMemory)
        return refuse(*Variable,
                      "the kernel '" + User->Name + "' has " + Twine(End) +
                          " bytes of group-local variables, but the limit is " +
                          Twine(host_abi::MaxGroupMemory));
      User->Record.StaticGroupMemory = End;
    }
    Variable->removeDeadConstantUsers();
    redirect(*Variable, Offset);
  }
  return Error::success();
}

bool usesGroupMemory(Function &F) {
  return any_of(allOf<CallInst>(F), [](const CallInst *Call) {
    return is_contained({StaticMemory, DynamicMemory},
                        Call->getCalledOperand()->getName());
  });
}

void lowerGroupOperations(Function &F, PrivateMemory Where,
                          function_ref<Value *(IRBuilder<> &)> GroupAt) {
  GroupFields Fields(F, GroupAt);
  SmallVector<CallInst *> Answered;
  for (CallInst *Call : allOf<CallInst>(F))
    if (Value *Answer = answer(*Call, Fields, Where)) {
      Call->replaceAllUsesWith(Answer);
      Answered.push_back(Call);
    }
  for (CallInst *Call : Answered)
    Call->eraseFromParent();
}

void finishFunction(Function &F) {
  for (Instruction *I : allOf(F))
    if (I->isIntDivRem())
      guardDivision(*I);
    else if (!isa<FenceInst>(I) && I->isAtomic() &&
             getAtomicSyncScopeID(I) == SyncScope::SingleThread)
      makePlain(*I);
}

} // namespace offload::compiler::host
