// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Lays out group-local variables. Each kernel pays for those that it uses, and
// for those of functions that were not inlined, which come first in all.

#include "host/Stages.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/ReplaceConstant.h"
#include "llvm/Support/NVPTXAddrSpace.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace offload::compiler {
namespace {

bool isGroupLocal(const Constant *Symbol) {
  return Symbol->getType()->getPointerAddressSpace() ==
         NVPTXAS::ADDRESS_SPACE_SHARED;
}

/// Gives the variable's offset, and moves \p End behind it.
uint64_t reserve(const GlobalVariable &Variable, uint64_t &End) {
  if (Variable.isDeclaration())
    return 0;
  const DataLayout &Layout = Variable.getDataLayout();
  uint64_t Offset = alignTo(End, Layout.getPreferredAlign(&Variable));
  End = Offset + Layout.getTypeAllocSize(Variable.getValueType());
  return Offset;
}

/// Variables without a definition all name the start of the dynamic memory.
void redirect(GlobalVariable &Variable, Function &F, uint64_t Offset) {
  Module &M = *F.getParent();
  IRBuilder<> B(&F.getEntryBlock(), F.getEntryBlock().begin());
  Value *Item =
      B.CreateCall(M.getOrInsertFunction(OFFLOAD_CURRENT_ITEM, B.getPtrTy()));
  Value *Base = B.CreateCall(M.getFunction(Variable.isDeclaration()
                                               ? OFFLOAD_DYNAMIC_MEMORY
                                               : OFFLOAD_STATIC_MEMORY),
                             {Item});
  Value *Address = B.CreateAddrSpaceCast(
      B.CreatePtrAdd(Base, B.getInt64(Offset)), Variable.getType());
  Variable.replaceUsesWithIf(Address, [&](Use &U) {
    return cast<Instruction>(U.getUser())->getFunction() == &F;
  });
}

Expected<SmallSetVector<Function *, 4>> usersOf(GlobalVariable &Variable) {
  if (Variable.getAlign().valueOrOne() > host_abi::MemoryAlignment)
    return createStringError("the group-local variable " + describe(Variable) +
                             " is aligned to more than " +
                             Twine(host_abi::MemoryAlignment) + " bytes");
  // Inlining folds addresses within it back into constants.
  convertUsersOfConstantsToInstructions(&Variable);
  Variable.removeDeadConstantUsers();
  SmallSetVector<Function *, 4> Users;
  for (User *U : Variable.users()) {
    if (!isa<Instruction>(U))
      return createStringError("the address of the group-local variable " +
                               describe(Variable) + " is not a constant");
    Users.insert(cast<Instruction>(U)->getFunction());
  }
  return Users;
}

} // namespace

Error placeGroupVariables(Module &M, std::vector<HostKernel> &Kernels) {
  removeFromUsedLists(M, isGroupLocal);
  uint64_t CommonSize = 0;
  DenseMap<Function *, SmallVector<GlobalVariable *>> OwnVariables;
  for (GlobalVariable &Variable : M.globals()) {
    if (!isGroupLocal(&Variable))
      continue;
    auto Users = usersOf(Variable);
    if (!Users)
      return Users.takeError();
    if (all_of(*Users, [&](Function *F) { return isBody(*F, Kernels); })) {
      for (Function *F : *Users)
        OwnVariables[F].push_back(&Variable);
      continue;
    }
    uint64_t Offset = reserve(Variable, CommonSize);
    for (Function *F : *Users)
      redirect(Variable, *F, Offset);
  }

  for (HostKernel &Kernel : Kernels) {
    uint64_t Size = CommonSize;
    for (GlobalVariable *Variable : OwnVariables[Kernel.Code])
      redirect(*Variable, *Kernel.Code, reserve(*Variable, Size));
    if (Size > host_abi::MaxGroupMemory)
      return createStringError("the kernel '" + Kernel.Name + "' has " +
                               Twine(Size) +
                               " bytes of group-local variables, but the "
                               "limit is " +
                               Twine(host_abi::MaxGroupMemory));
    Kernel.Record.StaticGroupMemory = Size;
  }

  for (GlobalVariable &Variable : make_early_inc_range(M.globals()))
    if (isGroupLocal(&Variable))
      Variable.eraseFromParent();
  return Error::success();
}

} // namespace offload::compiler
