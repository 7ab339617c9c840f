// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "host/split/Strides.h"

#include "host/split/Passes.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/IR/GetElementPtrTypeIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace offload::compiler {
namespace {

using Stride = std::optional<int64_t>;

/// Zero for what can have no stride but zero.
unsigned bitsOf(const Type &T) {
  if (T.isPointerTy())
    return 64;
  return T.isIntegerTy() && T.getIntegerBitWidth() <= 64
             ? T.getIntegerBitWidth()
             : 0;
}

bool isDummy(const Value &V) {
  const auto *Variable = dyn_cast<AllocaInst>(V.stripPointerCasts());
  return Variable && Variable->hasMetadata(DummyMetadata);
}

const APInt *lowMaskOf(const Instruction &I) {
  const APInt *Mask = nullptr;
  return match(&I, m_And(m_Value(), m_APInt(Mask))) && Mask->isMask() ? Mask
                                                                      : nullptr;
}

} // namespace

Access::Access(Instruction &LoadOrStore)
    : Address(getLoadStorePointerOperand(&LoadOrStore)),
      Element(getLoadStoreType(&LoadOrStore)) {
  if (auto *Choice = dyn_cast<SelectInst>(Address);
      Choice && isDummy(*Choice->getFalseValue())) {
    Address = Choice->getTrueValue();
    Condition = Choice->getCondition();
  }
}

Value *decisionOf(Instruction &Terminator) {
  if (auto *Branch = dyn_cast<BranchInst>(&Terminator))
    return Branch->isConditional() ? Branch->getCondition() : nullptr;
  return isa<SwitchInst, ReturnInst>(Terminator) ? Terminator.getOperand(0)
                                                 : nullptr;
}

Strides::Strides(Function &F, unsigned Count)
    : Layout(F.getDataLayout()), Count(Count), X(argOf(F, ItemArg::X)) {
  for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(&F))
    append_range(Order, make_pointer_range(*Block));
  Trusted.insert_range(Order);
  solve();
  keepNeededTrust();
  solve();
}

Stride Strides::of(const Value &V) const {
  return isa<Instruction>(V) ? Found.lookup(&V) : Stride(&V == X ? 1 : 0);
}

bool Strides::isConsecutive(const Access &Made) const {
  const uint64_t Size = Layout.getTypeAllocSize(Made.Element);
  return of(*Made.Address) == int64_t(Size) &&
         Layout.getTypeSizeInBits(Made.Element) == 8 * Size;
}

/// A phi starts with what reaches it first, and can then only turn irregular.
void Strides::solve() {
  Found.clear();
  for (bool Changed = true; std::exchange(Changed, false);)
    for (Instruction *I : Order) {
      const Stride Derived = derive(*I);
      auto [Known, IsNew] = Found.try_emplace(I, Derived);
      Changed |= IsNew;
      if (Known->second && Known->second != Derived) {
        Known->second.reset();
        Changed = true;
      }
    }
}

Stride Strides::derive(const Instruction &I) const {
  if (const auto *Merged = dyn_cast<PHINode>(&I)) {
    SmallVector<Stride> Reaching;
    for (const Value *Each : Merged->incoming_values())
      if (!isa<UndefValue>(Each) &&
          (!isa<Instruction>(Each) || Found.contains(Each)))
        Reaching.push_back(of(*Each));
    if (Reaching.empty())
      return 0;
    return all_equal(Reaching) ? Reaching.front() : std::nullopt;
  }
  if (isa<AllocaInst>(I) && isDummy(I))
    return 0;
  if (isa<AllocaInst>(I) || (I.mayWriteToMemory() && !I.getType()->isVoidTy()))
    return std::nullopt;
  if (all_of(I.operands(), [&](const Value *V) { return isUniform(*V); }))
    return 0;

  const unsigned Bits = bitsOf(*I.getType());
  if (Bits == 0 ||
      !all_of(I.operands(), [&](const Value *V) { return of(*V); }))
    return std::nullopt;
  if (Stride Exact = deriveExactly(I))
    return SignExtend64(*Exact, Bits);
  std::optional<unsigned> Checked = checkedOperand(I);
  if (!Checked || !Trusted.contains(&I))
    return std::nullopt;
  return isa<ICmpInst>(I) ? 0 : of(*I.getOperand(*Checked));
}

/// For operands that all have a stride. Wrapping around does no harm here.
Stride Strides::deriveExactly(const Instruction &I) const {
  auto Operand = [&](unsigned Index) {
    return uint64_t(*of(*I.getOperand(Index)));
  };
  const APInt *Factor = nullptr;
  if (match(&I, m_AddLike(m_Value(), m_Value())))
    return Operand(0) + Operand(1);
  if (I.getOpcode() == Instruction::Sub)
    return Operand(0) - Operand(1);
  if (match(&I, m_Xor(m_Value(), m_AllOnes())))
    return -Operand(0);
  if (match(&I, m_Mul(m_Value(), m_APInt(Factor))))
    return Operand(0) * Factor->getZExtValue();
  if (match(&I, m_Shl(m_Value(), m_APInt(Factor))) && Factor->ult(64))
    return Operand(0) << Factor->getZExtValue();
  if (isa<TruncInst, PtrToIntInst, AddrSpaceCastInst, FreezeInst>(I) ||
      (isa<IntToPtrInst>(I) && bitsOf(*I.getOperand(0)->getType()) == 64) ||
      (isa<ZExtInst, SExtInst>(I) && I.getOperand(0) == X))
    return Operand(0);
  if (isa<SelectInst>(I) && Operand(0) == 0 && Operand(1) == Operand(2))
    return Operand(1);
  if (!isa<GetElementPtrInst>(I))
    return std::nullopt;
  uint64_t Bytes = Operand(0);
  for (auto Index = gep_type_begin(I); Index != gep_type_end(I); ++Index) {
    const uint64_t Step = *of(*Index.getOperand());
    if (Step != 0 && bitsOf(*Index.getOperand()->getType()) != 64)
      return std::nullopt;
    if (Step != 0)
      Bytes += Step * Index.getSequentialElementStride(Layout);
  }
  return Bytes;
}

std::optional<unsigned> Strides::checkedOperand(const Instruction &I) const {
  const bool HasTwo = isa<ICmpInst, MinMaxIntrinsic>(I);
  if (!HasTwo && !isa<ZExtInst, SExtInst>(I) && !lowMaskOf(I))
    return std::nullopt;
  const unsigned Index = HasTwo && isUniform(*I.getOperand(0));
  const Value &Operand = *I.getOperand(Index);
  const Stride Step = of(Operand);
  const unsigned Bits =
      lowMaskOf(I) ? lowMaskOf(I)->countr_one() : bitsOf(*Operand.getType());
  if (Step.value_or(0) == 0 || !Operand.getType()->isIntegerTy() ||
      (HasTwo && !isUniform(*I.getOperand(1 - Index))) || !isInt<24>(*Step) ||
      !isUIntN(Bits, 2 * Count * std::abs(*Step) - 1))
    return std::nullopt;
  return Index;
}

void Strides::keepNeededTrust() {
  SmallVector<const Value *> Needed;
  for (Instruction *I : Order)
    if (isa<LoadInst, StoreInst>(I) && isConsecutive(Access(*I)))
      Needed.push_back(Access(*I).Address);
    else if (I->isTerminator())
      Needed.push_back(decisionOf(*I));

  Trusted.clear();
  DenseSet<const Instruction *> Seen;
  while (!Needed.empty()) {
    const auto *I = dyn_cast_or_null<Instruction>(Needed.pop_back_val());
    if (!I || !of(*I) || !Seen.insert(I).second)
      continue;
    if (checkedOperand(*I) && !deriveExactly(*I))
      Trusted.insert(I);
    append_range(Needed, I->operands());
  }
}

Value *Strides::emitCheck(IRBuilder<> &B, const Instruction &I,
                          ArrayRef<Value *> Operands) const {
  const unsigned Index = *checkedOperand(I);
  Type *T = Operands[Index]->getType();
  const int64_t Reach = *of(*I.getOperand(Index)) * (Count - 1);
  Value *Span = ConstantInt::get(T, std::abs(Reach));
  Value *Lowest = B.CreateAdd(
      Operands[Index], ConstantInt::getSigned(T, std::min<int64_t>(Reach, 0)));
  // Whether no two neighbours lie on either side of the step after Last.
  auto Avoids = [&](Value *Last) {
    return B.CreateICmpUGE(B.CreateSub(Last, Lowest), Span);
  };
  auto DoesNotWrap = [&](bool IsSigned) {
    const unsigned Bits = T->getIntegerBitWidth();
    return Avoids(B.getInt(IsSigned ? APInt::getSignedMaxValue(Bits)
                                    : APInt::getMaxValue(Bits)));
  };
  if (const APInt *Mask = lowMaskOf(I))
    return B.CreateICmpULE(B.CreateAnd(Lowest, *Mask),
                           B.CreateSub(B.getInt(*Mask), Span));
  if (isa<CastInst>(I))
    return DoesNotWrap(isa<SExtInst>(I));

  Value *Bound = Operands[1 - Index];
  if (const auto *Choice = dyn_cast<MinMaxIntrinsic>(&I)) {
    auto Wins = ICmpInst::getNonStrictPredicate(Choice->getPredicate());
    Value *Weakest = Choice->isMin() ? B.CreateAdd(Lowest, Span) : Lowest;
    return B.CreateAnd(DoesNotWrap(Choice->isSigned()),
                       B.CreateICmp(Wins, Weakest, Bound));
  }
  const auto &Comparison = cast<ICmpInst>(I);
  if (Comparison.isEquality())
    return B.CreateICmpUGT(B.CreateSub(Bound, Lowest), Span);
  const auto Predicate =
      Index == 0 ? Comparison.getPredicate() : Comparison.getSwappedPredicate();
  if (ICmpInst::isLT(Predicate) || ICmpInst::isGE(Predicate))
    Bound = B.CreateSub(Bound, ConstantInt::get(T, 1));
  return B.CreateAnd(DoesNotWrap(Comparison.isSigned()), Avoids(Bound));
}

} // namespace offload::compiler
