// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "neutral/PointerCalls.h"

#include "neutral/Destinations.h"

#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace offload::compiler {
namespace {

/// Aligned, since a pointer to a member function uses the lowest bit.
uint64_t numberAt(size_t Index) { return 16 * (Index + 1); }

/// On a function that only tables of virtual functions hold.
constexpr StringRef OnlyVirtual = "offload-only-virtual";
/// With an offset behind it, on such functions and on calls.
constexpr StringRef SlotPrefix = "offload-slot-";

std::string slotAt(int64_t Offset) {
  return (SlotPrefix + Twine(Offset)).str();
}

bool isVirtualTable(const GlobalValue &Symbol) {
  return Symbol.getName().starts_with("_ZTV") ||
         Symbol.getName().starts_with("_ZTC");
}

bool isOnlyInVirtualTables(const Constant &Held) {
  return all_of(Held.uses(), [](const Use &U) {
    if (const auto *Call = dyn_cast<CallInst>(U.getUser()))
      return Call->isCallee(&U);
    if (const auto *Table = dyn_cast<GlobalValue>(U.getUser()))
      return isVirtualTable(*Table);
    return isa<ConstantAggregate>(U.getUser()) &&
           isOnlyInVirtualTables(*cast<Constant>(U.getUser()));
  });
}

/// Objects point into the middle of their table.
void noteSlotsFrom(GlobalVariable &Table, Constant &Address) {
  for (User *Each : Address.users())
    if (auto *Derived = dyn_cast<ConstantExpr>(Each))
      noteSlotsFrom(Table, *Derived);
  if (!isa<GEPOperator>(Address))
    return;
  const DataLayout &Layout = Table.getDataLayout();
  int64_t Start = 0;
  GetPointerBaseWithConstantOffset(&Address, Start, Layout);
  const auto End = int64_t(Layout.getTypeAllocSize(Table.getValueType()));
  for (int64_t At = Start; At < End; At += Layout.getPointerSize())
    if (auto *F = dyn_cast_or_null<Function>(ConstantFoldLoadFromConst(
            Table.getInitializer(), PointerType::get(Table.getContext(), Flat),
            APInt(64, At), Layout));
        F && isOnlyInVirtualTables(*F)) {
      F->addFnAttr(OnlyVirtual);
      F->addFnAttr(slotAt(At - Start));
    }
}

bool mayCall(const CallInst &Call, const Function &Callee) {
  return Callee.getFunctionType() == Call.getFunctionType() &&
         (!Callee.hasFnAttribute(OnlyVirtual) ||
          all_of(Call.getAttributes().getFnAttrs(), [&](Attribute Noted) {
            return !Noted.isStringAttribute() ||
                   !Noted.getKindAsString().starts_with(SlotPrefix) ||
                   Callee.hasFnAttribute(Noted.getKindAsString());
          }));
}

void dispatch(CallInst &Call, ArrayRef<Function *> Candidates) {
  const auto Known = destinationsOf(*Call.getCalledOperand());
  BasicBlock *Before = Call.getParent();
  BasicBlock *After = Before->splitBasicBlock(&Call);
  auto AddBlock = [&] {
    return BasicBlock::Create(Call.getContext(), "", After->getParent(), After);
  };
  IRBuilder<> B(AddBlock());
  B.CreateIntrinsic(Intrinsic::trap, {});
  BasicBlock *Unknown = B.CreateUnreachable()->getParent();
  Before->getTerminator()->eraseFromParent();
  B.SetInsertPoint(Before);
  SwitchInst *Choice = B.CreateSwitch(
      B.CreatePtrToInt(Call.getCalledOperand(), B.getInt64Ty()), Unknown);
  PHINode *Result = nullptr;
  if (!Call.use_empty()) {
    Result = PHINode::Create(Call.getType(), 0, "", After->begin());
    Call.replaceAllUsesWith(Result);
  }
  for (auto [Index, Callee] : enumerate(Candidates)) {
    if (!mayCall(Call, *Callee) || (Known && !Known->contains(Callee)))
      continue;
    B.SetInsertPoint(AddBlock());
    Choice->addCase(B.getInt64(numberAt(Index)), B.GetInsertBlock());
    auto *Direct = B.Insert(cast<CallInst>(Call.clone()));
    Direct->setCalledFunction(Callee);
    Direct->setCallingConv(Callee->getCallingConv());
    B.CreateBr(After);
    if (Result)
      Result->addIncoming(Direct, B.GetInsertBlock());
  }
  Call.eraseFromParent();
}

} // namespace

void noteVirtualSlots(Module &M) {
  for (GlobalVariable &Table : M.globals())
    if (isVirtualTable(Table) && Table.hasInitializer())
      noteSlotsFrom(Table, Table);
  for (Function &F : M)
    for (CallInst *Call : allOf<CallInst>(F)) {
      int64_t Offset = 0;
      if (auto *Entry = dyn_cast<LoadInst>(Call->getCalledOperand());
          Entry && isa<LoadInst>(GetPointerBaseWithConstantOffset(
                       Entry->getPointerOperand(), Offset, M.getDataLayout())))
        Call->addFnAttr(Attribute::get(M.getContext(), slotAt(Offset)));
    }
}

SmallVector<Function *> calleesOf(CallInst &Call) {
  SmallVector<Function *> Found;
  if (Function *Callee = Call.getCalledFunction()) {
    if (!Callee->isDeclaration())
      Found.push_back(Callee);
  } else if (!Call.isInlineAsm()) {
    const auto Known = destinationsOf(*Call.getCalledOperand());
    for (Function &F : *Call.getModule())
      if (!F.isDeclaration() && mayCall(Call, F) && F.hasAddressTaken() &&
          (!Known || Known->contains(&F)))
        Found.push_back(&F);
  }
  return Found;
}

void makeCallsDirect(Module &M) {
  SmallVector<Function *> Taken;
  for (Function &F : M) {
    F.removeDeadConstantUsers();
    if (F.hasAddressTaken())
      Taken.push_back(&F);
  }
  for (Function &F : M) {
    for (CallInst *Call : allOf<CallInst>(F))
      if (!Call->isInlineAsm() && !Call->getCalledFunction())
        dispatch(*Call, Taken);
    if (!F.isDeclaration())
      EliminateUnreachableBlocks(F);
  }

  for (auto [Index, F] : enumerate(Taken)) {
    const SmallVector<CallInst *> Calls = callsOf(F);
    F->replaceAllUsesWith(ConstantExpr::getIntToPtr(
        ConstantInt::get(Type::getInt64Ty(M.getContext()), numberAt(Index)),
        F->getType()));
    for (CallInst *Call : Calls)
      Call->setCalledOperand(F);
  }
}

} // namespace offload::compiler
