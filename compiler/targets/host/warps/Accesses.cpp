// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Loads and stores whose lanes differ.

#include "targets/host/warps/Widener.h"

#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/MDBuilder.h"

using namespace llvm;

namespace offload::compiler::host {

bool Widener::hasRegularAddress(const Instruction &I) const {
  return isa<LoadInst, StoreInst>(I) && !I.isAtomic() && !I.isVolatile() &&
         !getLoadStoreType(&I)->isIntegerTy(1) &&
         Lanes.varies(*getLoadStorePointerOperand(&I)) &&
         Values.Steps.of(*getLoadStorePointerOperand(&I));
}

/// Each gives a value, or both give null.
Value *Widener::either(Value *Condition, function_ref<Value *()> Usual,
                       function_ref<Value *()> Rare) {
  if (Condition == B.getTrue())
    return Usual();
  BasicBlock *After = Values.addBlock(), *No = Values.addBlock(),
             *Yes = Values.addBlock();
  B.CreateCondBr(Condition, Yes, No,
                 MDBuilder(B.getContext()).createLikelyBranchWeights());
  PHINode *Result = nullptr;
  for (auto [Block, Write] : {std::pair(Yes, Usual), std::pair(No, Rare)}) {
    B.SetInsertPoint(Block);
    if (Value *Own = Write()) {
      Result = Result ? Result : PHINode::Create(Own->getType(), 2, "", After);
      Result->addIncoming(Own, B.GetInsertBlock());
    }
    B.CreateBr(After);
  }
  B.SetInsertPoint(After);
  return Result;
}

Value *Widener::accessConsecutive(Instruction &I) {
  Type *Element = getLoadStoreType(&I);
  // No processor's masks know halves.
  Type *Wide =
      Values.vectorTypeOf(Element->isHalfTy() ? B.getInt16Ty() : Element);
  const Align Alignment = std::min(getLoadStoreAlignment(&I),
                                   I.getDataLayout().getABITypeAlign(Element));
  Value *First = Values.firstOf(getLoadStorePointerOperand(&I));
  Value *Mask = Values.isWhole() ? nullptr : Values.truthsOf(Values.Active);
  Instruction *Made = nullptr;
  if (isa<LoadInst>(I)) {
    Made = Mask
               ? B.CreateMaskedLoad(Wide, First, Alignment, Mask)
               : cast<Instruction>(B.CreateAlignedLoad(Wide, First, Alignment));
  } else {
    Value *Stored = B.CreateBitCast(Values.vectorOf(I.getOperand(0)), Wide);
    Made =
        Mask
            ? B.CreateMaskedStore(Stored, First, Alignment, Mask)
            : cast<Instruction>(B.CreateAlignedStore(Stored, First, Alignment));
  }
  Made->copyMetadata(I, LLVMContext::MD_tbaa);
  return isa<LoadInst>(I) ? B.CreateBitCast(Made, Values.vectorTypeOf(Element))
                          : nullptr;
}

/// Loads all from the first lane's element to the last's, and picks from that.
Value *Widener::loadWithGaps(LoadInst &Load, unsigned Distance) {
  const unsigned Width = Values.Width,
                 LastStart = (Width - 1) * Distance + 1 - Width;
  Type *Element = Load.getType();
  const Align Alignment =
      std::min(Load.getAlign(), Load.getDataLayout().getABITypeAlign(Element));
  SmallVector<Value *> Pieces;
  for (unsigned Piece = 0; Piece < Distance; ++Piece)
    Pieces.push_back(B.CreateAlignedLoad(
        Values.vectorTypeOf(Element),
        B.CreateConstGEP1_32(Element, Values.firstOf(Load.getPointerOperand()),
                             std::min(Piece * Width, LastStart)),
        Alignment));
  const unsigned LastPiece = (Distance - 1) * Width;
  return B.CreateShuffleVector(
      concatenateVectors(B, Pieces),
      map_to_vector(seq(Width), [&](unsigned Lane) {
        const unsigned At = Lane * Distance;
        return int(At < LastPiece ? At : At - LastStart + LastPiece);
      }));
}

Value *Widener::accessUnrolled(Instruction &I, int64_t Step) {
  Value *First = Values.firstOf(getLoadStorePointerOperand(&I));
  Value *Vector = isa<LoadInst>(I)
                      ? PoisonValue::get(Values.vectorTypeOf(I.getType()))
                      : Values.vectorOf(I.getOperand(0));
  for (unsigned Lane = 0; Lane < Values.Width; ++Lane) {
    Value *Address = B.CreatePtrAdd(First, B.getInt64(uint64_t(Step) * Lane));
    if (isa<LoadInst>(I))
      Vector = B.CreateInsertElement(
          Vector, Values.copy(I, [&](Value *) { return Address; }), Lane);
    else
      B.CreateAlignedStore(B.CreateExtractElement(Vector, Lane), Address,
                           getLoadStoreAlignment(&I));
  }
  return isa<LoadInst>(I) ? Vector : nullptr;
}

Value *Widener::widenAccess(Instruction &I) {
  // The most elements from one lane's to the next that are loaded with them.
  constexpr int64_t MaxDistance = 4;
  Value *Address = getLoadStorePointerOperand(&I);
  Type *Element = getLoadStoreType(&I);
  const auto OneByOne = [&] { return inEachLane(I); };
  if (I.isAtomic() || I.isVolatile() || Element->isIntegerTy(1) ||
      (isa<LoadInst>(I) && I.use_empty()))
    return OneByOne();
  const int64_t Size = I.getDataLayout().getTypeStoreSize(Element);
  const bool HasMasks = Values.Unit == VectorUnit::AVX512 ||
                        (Values.Unit == VectorUnit::AVX2 && Size >= 4);
  const auto IfStrideHolds = [&](function_ref<Value *()> Access) {
    return Checked.contains(Address)
               ? Access()
               : either(Values.holds(Address), Access, OneByOne);
  };

  const std::optional<Stride> Regular = Values.Steps.of(*Address);
  const int64_t Step = Regular ? Regular->Step : 0;
  if (Step == Size)
    return Values.isWhole() || HasMasks
               ? IfStrideHolds([&] { return accessConsecutive(I); })
               : OneByOne();
  if (Regular && Step == 0 && isa<LoadInst>(I))
    return IfStrideHolds([&] {
      return B.CreateVectorSplat(Values.Width, Values.copy(I, [&](Value *V) {
        return Values.firstOf(V);
      }));
    });
  if (Values.isWhole() && isa<LoadInst>(I) && Step > 0 && Step % Size == 0 &&
      Step / Size <= MaxDistance)
    return IfStrideHolds(
        [&] { return loadWithGaps(cast<LoadInst>(I), Step / Size); });

  Scatters = true;
  if (Values.isWhole() && Step != 0 && UnrollingsLeft != 0) {
    --UnrollingsLeft;
    return IfStrideHolds([&] { return accessUnrolled(I, Step); });
  }
  if (Values.Unit != VectorUnit::AVX512 || Size < 4 || isa<StoreInst>(I))
    return OneByOne();
  return B.CreateMaskedGather(
      Values.vectorTypeOf(Element), Values.vectorOf(Address),
      getLoadStoreAlignment(&I), Values.truthsOf(Values.Active));
}

} // namespace offload::compiler::host
