// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// As an integer, a pointer to group-local memory is an offset in it. Code that
// aligns such an address often turns it into a plain pointer.

#include "neutral/Steps.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/ReplaceConstant.h"

using namespace llvm;

namespace offload::compiler {
namespace {

bool isLocalOffset(const Value &V) {
  const auto *Cast = dyn_cast<PtrToIntOperator>(&V);
  return Cast && Cast->getType()->isIntegerTy() &&
         Cast->getPointerAddressSpace() == Local;
}

void unfoldLocalOffsets(Module &M) {
  SmallSetVector<Constant *, 8> Derived;
  for (GlobalVariable &Variable : M.globals())
    if (Variable.getAddressSpace() == Local)
      Derived.insert(&Variable);
  SmallVector<Constant *> Offsets;
  for (size_t Next = 0; Next < Derived.size(); ++Next)
    for (User *Each : Derived[Next]->users())
      if (auto *Expression = dyn_cast<ConstantExpr>(Each)) {
        if (isLocalOffset(*Expression))
          Offsets.push_back(Expression);
        else
          Derived.insert(Expression);
      }
  convertUsersOfConstantsToInstructions(Offsets, nullptr,
                                        /*RemoveDeadConstants=*/true,
                                        /*IncludeSelf=*/true);
}

/// The integers that may be computed from one, and the variables that hold
/// them.
SmallSetVector<Value *, 8> followLocalOffsets(Module &M) {
  SmallSetVector<Value *, 8> Reached;
  for (Function &F : M)
    for (Instruction &I : instructions(F))
      if (isLocalOffset(I))
        Reached.insert(&I);
  for (size_t Next = 0; Next < Reached.size(); ++Next) {
    const bool IsHolder = Reached[Next]->getType()->isPointerTy();
    for (Use &U : Reached[Next]->uses()) {
      User *Each = U.getUser();
      auto *Call = dyn_cast<CallInst>(Each);
      Function *Callee = Call ? Call->getCalledFunction() : nullptr;
      if (IsHolder ? isa<GEPOperator, AddrSpaceCastOperator>(Each) ||
                         (isa<LoadInst>(Each) && Each->getType()->isIntegerTy())
                   : isa<BinaryOperator, TruncInst, ZExtInst, SExtInst, PHINode,
                         SelectInst>(Each)) {
        Reached.insert(Each);
      } else if (Callee && U.getOperandNo() < Callee->arg_size()) {
        Reached.insert(Callee->getArg(U.getOperandNo()));
      } else if (!IsHolder && isa<StoreInst>(Each)) {
        if (Value *Holder = getUnderlyingObject(Each->getOperand(1));
            Holder->hasUseList())
          Reached.insert(Holder);
      } else if (auto *Return = dyn_cast<ReturnInst>(Each)) {
        Reached.insert_range(callsOf(Return->getFunction()));
      }
    }
  }
  return Reached;
}

} // namespace

void convertLocalOffsets(Module &M) {
  unfoldLocalOffsets(M);
  SmallVector<IntToPtrInst *> Casts;
  for (Value *Number : followLocalOffsets(M))
    for (User *Each : Number->users())
      if (auto *Cast = dyn_cast<IntToPtrInst>(Each);
          Cast && Cast->getAddressSpace() == Flat)
        Casts.push_back(Cast);
  for (IntToPtrInst *Cast : Casts) {
    // It may be a flat address after all. No GPU has one below 4 GiB, and on
    // the host both are the same.
    IRBuilder<> B(Cast);
    Value *Number = Cast->getOperand(0);
    Value *IsOffset = B.CreateIsNull(
        B.CreateLShr(B.CreateZExtOrTrunc(Number, B.getInt64Ty()), 32));
    Value *InLocal = B.CreateAddrSpaceCast(
        B.CreateIntToPtr(Number, B.getPtrTy(Local)), Cast->getType());
    replace(*Cast, B.CreateSelect(IsOffset, InLocal, B.Insert(Cast->clone())));
  }
}

} // namespace offload::compiler
