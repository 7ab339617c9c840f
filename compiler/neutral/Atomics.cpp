// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "neutral/Atomics.h"

#include "neutral/Operations.h"

#include "llvm/Transforms/Utils/LowerAtomic.h"

using namespace llvm;

namespace offload::compiler {
namespace {

/// The word of 32 or 64 bits that holds what an atomic operation uses.
class AtomicWord {
public:
  explicit AtomicWord(Instruction &Atomic)
      : B(&Atomic), Atomic(Atomic), Accessed(Atomic.getAccessType()),
        Part(B.getIntNTy(Atomic.getDataLayout().getTypeSizeInBits(Accessed))),
        Word(Part->getBitWidth() < 32 ? B.getInt32Ty() : Part),
        Address(addressOf(Atomic)), Scope(*getAtomicSyncScopeID(&Atomic)) {
    if (isWhole())
      return;
    Value *Offset = B.CreateAnd(B.CreatePtrToInt(Address, B.getInt64Ty()), 3);
    Address = B.CreatePtrAdd(Address, B.CreateNeg(Offset));
    Shift = B.CreateShl(B.CreateTrunc(Offset, Word), 3);
  }

  bool isWhole() const { return Part == Word; }

  Value *read(Value *Bits) {
    return B.CreateBitOrPointerCast(
        isWhole() ? Bits : B.CreateTrunc(B.CreateLShr(Bits, Shift), Part),
        Accessed);
  }

  /// \p Bits may be null for a whole word.
  Value *written(Value *Bits, Value *New) {
    New = B.CreateBitOrPointerCast(New, Part);
    if (isWhole())
      return New;
    Value *Others = B.CreateAnd(
        Bits, B.CreateNot(B.CreateShl(B.getInt32(Part->getBitMask()), Shift)));
    return B.CreateOr(Others, B.CreateShl(B.CreateZExt(New, Word), Shift));
  }

  Value *load(AtomicOrdering Ordering) {
    LoadInst *Load = B.CreateLoad(Word, Address);
    Load->setAtomic(Ordering, Scope);
    return Load;
  }

  /// Stores what \p Change makes of the old value, and gives that old value.
  Value *update(function_ref<Value *(Value *)> Change) {
    const AtomicOrdering Ordering = orderingOf(Atomic);
    Value *First = load(AtomicOrdering::Monotonic);
    BasicBlock *Before = Atomic.getParent();
    BasicBlock *After = Before->splitBasicBlock(&Atomic);
    const auto AddBlock = [&] {
      return BasicBlock::Create(B.getContext(), "", After->getParent(), After);
    };
    BasicBlock *Try = AddBlock(), *Store = AddBlock();
    Before->getTerminator()->setSuccessor(0, Try);

    B.SetInsertPoint(Try);
    PHINode *Old = B.CreatePHI(Word, 2);
    Value *New = written(Old, Change(read(Old)));
    // One that changes nothing and orders nothing need not contend.
    B.CreateCondBr(Ordering == AtomicOrdering::Monotonic
                       ? B.CreateICmpEQ(New, Old)
                       : B.getFalse(),
                   After, Store);
    B.SetInsertPoint(Store);
    Value *Found = B.CreateExtractValue(
        B.CreateAtomicCmpXchg(Address, Old, New, {}, Ordering,
                              AtomicOrdering::Monotonic, Scope),
        0);
    B.CreateCondBr(B.CreateICmpEQ(Found, Old), After, Try);
    Old->addIncoming(First, Before);
    Old->addIncoming(Found, Store);
    B.SetInsertPoint(&Atomic);
    return read(Old);
  }

  IRBuilder<> B;

private:
  Instruction &Atomic;
  Type *const Accessed;
  IntegerType *const Part;
  IntegerType *const Word;
  Value *Address;
  Value *Shift = nullptr;
  const SyncScope::ID Scope;
};

void simplifyCompareExchange(AtomicCmpXchgInst &Swap) {
  AtomicWord Place(Swap);
  IRBuilder<> &B = Place.B;
  Value *Wanted = Swap.getCompareOperand(), *New = Swap.getNewValOperand();
  Value *Found = nullptr;
  if (Place.isWhole()) {
    Value *WantedBits = Place.written(nullptr, Wanted);
    Found = Place.read(B.CreateExtractValue(
        B.CreateAtomicCmpXchg(Swap.getPointerOperand(), WantedBits,
                              Place.written(nullptr, New), {}, orderingOf(Swap),
                              Swap.getFailureOrdering(), Swap.getSyncScopeID()),
        0));
  } else {
    Found = Place.update([&](Value *Old) {
      return B.CreateSelect(B.CreateICmpEQ(Old, Wanted), New, Old);
    });
  }
  Value *Succeeded = B.CreateICmpEQ(Found, Wanted);
  for (User *Each : to_vector(Swap.users()))
    if (auto *Read = dyn_cast<ExtractValueInst>(Each))
      replace(*Read, Read->getIndices()[0] == 0 ? Found : Succeeded);
  replace(Swap, Swap.use_empty()
                    ? nullptr
                    : B.CreateInsertValue(
                          B.CreateInsertValue(PoisonValue::get(Swap.getType()),
                                              Found, 0),
                          Succeeded, 1));
}

void simplifyAtomic(Instruction &I,
                    function_ref<bool(const AtomicRMWInst &)> IsNative) {
  if (auto *Swap = dyn_cast<AtomicCmpXchgInst>(&I))
    return simplifyCompareExchange(*Swap);
  auto *Update = dyn_cast<AtomicRMWInst>(&I);
  const bool IsNarrow =
      I.getDataLayout().getTypeStoreSize(I.getAccessType()) < 4;
  if (Update && (IsNarrow || (Update->getOperation() != AtomicRMWInst::Xchg &&
                              !IsNative(*Update))))
    return expandUpdate(*Update);

  AtomicWord Place(I);
  if (Update && Update->getOperation() == AtomicRMWInst::Xchg) {
    replace(I, Place.read(Place.B.CreateAtomicRMW(
                   AtomicRMWInst::Xchg, addressOf(I),
                   Place.written(nullptr, Update->getValOperand()), {},
                   orderingOf(I), Update->getSyncScopeID())));
  } else if (isa<LoadInst>(I)) {
    replace(I, Place.read(Place.load(orderingOf(I))));
  } else if (isa<StoreInst>(I) && IsNarrow) {
    Place.update([&](Value *) { return I.getOperand(0); });
    I.eraseFromParent();
  } else if (isa<StoreInst>(I)) {
    I.setOperand(0, Place.written(nullptr, I.getOperand(0)));
  }
}

SmallVector<Instruction *> atomicAccessesOf(Function &F) {
  return filter_to_vector(allOf(F), [](Instruction *I) {
    return I->isAtomic() && !isa<FenceInst>(I);
  });
}

} // namespace

Use &addressOf(Instruction &Atomic) {
  return Atomic.getOperandUse(isa<StoreInst>(Atomic) ? 1 : 0);
}

AtomicOrdering orderingOf(const Instruction &Atomic) {
  AtomicOrdering Given = AtomicOrdering::NotAtomic;
  if (const auto *Swap = dyn_cast<AtomicCmpXchgInst>(&Atomic))
    Given = Swap->getMergedOrdering();
  else if (const auto *Update = dyn_cast<AtomicRMWInst>(&Atomic))
    Given = Update->getOrdering();
  else if (const auto *Load = dyn_cast<LoadInst>(&Atomic))
    Given = Load->getOrdering();
  else if (const auto *Store = dyn_cast<StoreInst>(&Atomic))
    Given = Store->getOrdering();
  else
    Given = cast<FenceInst>(Atomic).getOrdering();
  return Given == AtomicOrdering::Unordered ? AtomicOrdering::Monotonic : Given;
}

void expandUpdate(AtomicRMWInst &Update) {
  AtomicWord Place(Update);
  replace(Update, Place.update([&](Value *Old) {
    return buildAtomicRMWValue(Update.getOperation(), Place.B, Old,
                               Update.getValOperand());
  }));
}

void makePlain(Instruction &Atomic) {
  if (auto *Swap = dyn_cast<AtomicCmpXchgInst>(&Atomic))
    lowerAtomicCmpXchgInst(Swap);
  else if (auto *Update = dyn_cast<AtomicRMWInst>(&Atomic))
    lowerAtomicRMWInst(Update);
  else if (auto *Load = dyn_cast<LoadInst>(&Atomic))
    Load->setAtomic(AtomicOrdering::NotAtomic);
  else
    cast<StoreInst>(Atomic).setAtomic(AtomicOrdering::NotAtomic);
}

void spareOwnMemory(Function &F, IsPrivateFn IsPrivate) {
  const bool HasVariables =
      !isKernel(F) || !allOf<AllocaInst>(F).empty() ||
      any_of(F.args(), [](const Argument &Param) {
        return Param.hasPointeeInMemoryValueAttr() && !isOnlyRead(Param);
      });
  for (Instruction *I : atomicAccessesOf(F)) {
    const AddressSpace Space = spaceOf(addressOf(*I));
    IRBuilder<> B(I);
    if (Space == Private)
      makePlain(*I);
    else if (Space == Flat && HasVariables)
      makePlain(copyIf(
          IsPrivate(B, B.CreateAddrSpaceCast(addressOf(*I), B.getPtrTy(Flat))),
          *I));
  }
}

void simplifyAtomics(Function &F,
                     function_ref<bool(const AtomicRMWInst &)> IsNative) {
  spareOwnMemory(F, [](IRBuilderBase &B, Value *Address) -> Value * {
    return createCall(B, Op::IsPrivate, Address);
  });
  for (Instruction *I : atomicAccessesOf(F))
    simplifyAtomic(*I, IsNative);
}

} // namespace offload::compiler
