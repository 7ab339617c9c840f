// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "targets/ptx/Atomics.h"

#include "neutral/Atomics.h"
#include "neutral/Operations.h"

#include "llvm/IR/InlineAsm.h"

using namespace llvm;

namespace offload::compiler::ptx {
namespace {

constexpr unsigned FirstWithScopes = 60, FirstWithOrders = 70;

/// As in "add.u", to which the width is added. Empty if PTX lacks it.
StringRef mnemonicOf(const AtomicRMWInst &Update, unsigned Architecture) {
  Type *T = Update.getType();
  switch (Update.getOperation()) {
  case AtomicRMWInst::Xchg:
    return "exch.b";
  case AtomicRMWInst::Add:
  case AtomicRMWInst::Sub:
    return "add.u";
  case AtomicRMWInst::And:
    return "and.b";
  case AtomicRMWInst::Or:
    return "or.b";
  case AtomicRMWInst::Xor:
    return "xor.b";
  case AtomicRMWInst::Max:
    return "max.s";
  case AtomicRMWInst::Min:
    return "min.s";
  case AtomicRMWInst::UMax:
    return "max.u";
  case AtomicRMWInst::UMin:
    return "min.u";
  case AtomicRMWInst::UIncWrap:
    return T->isIntegerTy(32) ? "inc.u" : "";
  case AtomicRMWInst::UDecWrap:
    return T->isIntegerTy(32) ? "dec.u" : "";
  case AtomicRMWInst::FAdd:
  case AtomicRMWInst::FSub:
    return T->isFloatTy() ||
                   (T->isDoubleTy() && Architecture >= FirstWithScopes)
               ? "add.f"
               : "";
  default:
    return "";
  }
}

/// atom.add.f32 takes subnormal numbers in global memory for zero. None can
/// change the sum, or be it, unless the operand is tiny.
void keepSubnormals(AtomicRMWInst &Update) {
  IRBuilder<> B(&Update);
  Value *IsTiny = B.CreateFCmpOLT(
      B.CreateUnaryIntrinsic(Intrinsic::fabs, Update.getValOperand()),
      ConstantFP::get(B.getFloatTy(), 0x1p-100));
  expandUpdate(cast<AtomicRMWInst>(copyIf(IsTiny, Update)));
}

class AtomicWriter {
public:
  AtomicWriter(Instruction &Atomic, unsigned Architecture)
      : B(&Atomic), Atomic(Atomic), Architecture(Architecture),
        Ordering(orderingOf(Atomic)) {}

  Value *write() {
    if (isa<FenceInst>(Atomic))
      return fence(Ordering);
    const bool IsOld = Architecture < FirstWithOrders;
    const bool Acquires =
        isAcquireOrStronger(Ordering) && !isa<StoreInst>(Atomic);
    bool Releases = isReleaseOrStronger(Ordering) && !isa<LoadInst>(Atomic);
    if (Ordering == AtomicOrdering::SequentiallyConsistent ||
        (IsOld && Releases)) {
      fence(Ordering);
      Releases = false;
    }
    std::string Qualifiers;
    if (!IsOld)
      Qualifiers = Acquires ? (Releases ? ".acq_rel" : ".acquire")
                            : (Releases ? ".release" : ".relaxed");
    if (IsOld && isa<LoadInst, StoreInst>(Atomic))
      Qualifiers = ".volatile";
    else if (Architecture >= FirstWithScopes)
      Qualifiers += scope();
    Value *Result = access(Qualifiers);
    if (IsOld && Acquires)
      fence(Ordering);
    return Result;
  }

private:
  std::string scope() const {
    const SyncScope::ID Id = *getAtomicSyncScopeID(&Atomic);
    if (Id == SyncScope::System)
      return ".sys";
    if (Id == SyncScope::SingleThread ||
        B.getContext().getSyncScopeName(Id) == GroupScope)
      return ".cta";
    return ".gpu";
  }

  static std::string constraintOf(const Type *T) {
    return T->isFloatTy()       ? "f"
           : T->isDoubleTy()    ? "d"
           : T->isIntegerTy(32) ? "r"
                                : "l";
  }

  Value *assemble(const Twine &Text, Type *Result,
                  ArrayRef<Value *> Args = {}) {
    std::string Constraints =
        Result->isVoidTy() ? "" : "=" + constraintOf(Result) + ",";
    for (const Value *Arg : Args)
      Constraints += constraintOf(Arg->getType()) + ",";
    return B.CreateCall(
        InlineAsm::get(
            FunctionType::get(Result,
                              map_to_vector(Args, std::mem_fn(&Value::getType)),
                              false),
            Text.str(), Constraints + "~{memory}", /*hasSideEffects=*/true),
        Args);
  }

  Value *fence(AtomicOrdering Strength) {
    if (getAtomicSyncScopeID(&Atomic) == SyncScope::SingleThread)
      return assemble("", B.getVoidTy());
    if (Architecture < FirstWithOrders)
      return assemble(scope() == ".gpu" ? "membar.gl;"
                                        : "membar" + scope() + ";",
                      B.getVoidTy());
    const bool IsTotal = Strength == AtomicOrdering::SequentiallyConsistent;
    return assemble((IsTotal ? "fence.sc" : "fence.acq_rel") + scope() + ";",
                    B.getVoidTy());
  }

  Value *access(std::string Qualifiers) {
    const AddressSpace Space = spaceOf(addressOf(Atomic));
    Qualifiers += Space == Global ? ".global" : Space == Local ? ".shared" : "";
    Value *Address =
        B.CreateAddrSpaceCast(addressOf(Atomic), B.getPtrTy(Space));
    Type *T = Atomic.getAccessType();
    const std::string Width = std::to_string(T->getPrimitiveSizeInBits());
    if (isa<LoadInst>(Atomic))
      return assemble("ld" + Qualifiers + ".b" + Width + " $0, [$1];", T,
                      Address);
    if (isa<StoreInst>(Atomic))
      return assemble("st" + Qualifiers + ".b" + Width + " [$0], $1;",
                      B.getVoidTy(), {Address, Atomic.getOperand(0)});
    if (auto *Swap = dyn_cast<AtomicCmpXchgInst>(&Atomic)) {
      Value *Found = assemble(
          "atom" + Qualifiers + ".cas.b" + Width + " $0, [$1], $2, $3;", T,
          {Address, Swap->getCompareOperand(), Swap->getNewValOperand()});
      // Only this part is read.
      return B.CreateInsertValue(PoisonValue::get(Swap->getType()), Found, 0);
    }
    auto &Update = cast<AtomicRMWInst>(Atomic);
    Value *Operand = Update.getValOperand();
    if (Update.getOperation() == AtomicRMWInst::Sub)
      Operand = B.CreateNeg(Operand);
    if (Update.getOperation() == AtomicRMWInst::FSub)
      Operand = B.CreateFNeg(Operand);
    return assemble("atom" + Qualifiers + "." +
                        mnemonicOf(Update, Architecture) + Width +
                        " $0, [$1], $2;",
                    T, {Address, Operand});
  }

  IRBuilder<> B;
  Instruction &Atomic;
  const unsigned Architecture;
  const AtomicOrdering Ordering;
};

} // namespace

void lowerAtomics(Function &F, unsigned Architecture) {
  simplifyAtomics(F, [&](const AtomicRMWInst &Update) {
    return !mnemonicOf(Update, Architecture).empty();
  });
  if (F.getDenormalMode(APFloat::IEEEsingle()) == DenormalMode::getIEEE())
    for (AtomicRMWInst *Update : allOf<AtomicRMWInst>(F))
      if (Update->getType()->isFloatTy() &&
          spaceOf(addressOf(*Update)) != Local)
        keepSubnormals(*Update);
  for (Instruction *I : allOf(F))
    if (I->isAtomic())
      replace(*I, AtomicWriter(*I, Architecture).write());
}

} // namespace offload::compiler::ptx
