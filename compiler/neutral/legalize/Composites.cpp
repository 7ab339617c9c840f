// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Splits vectors, structs and arrays into their scalars.

#include "neutral/legalize/Legalize.h"
#include "neutral/legalize/Splitter.h"

#include "llvm/CodeGen/Analysis.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace offload::compiler {
namespace {

/// Its elements are no whole bytes, or lie closer than in an array.
bool isPacked(Type *T, const DataLayout &Layout) {
  Type *Element = T->getScalarType();
  return T->isVectorTy() && Layout.getTypeSizeInBits(Element) !=
                                Layout.getTypeAllocSizeInBits(Element);
}

unsigned numMembersOf(Type *T) {
  if (auto *Vector = dyn_cast<FixedVectorType>(T))
    return Vector->getNumElements();
  return T->isStructTy() ? T->getStructNumElements() : T->getArrayNumElements();
}

Type *memberOf(Type *T, unsigned Index) {
  return GetElementPtrInst::getTypeAtIndex(T, Index);
}

class CompositeSplitter final : public Splitter {
public:
  explicit CompositeSplitter(Function &F) : Splitter(F) {}

private:
  bool isSplit(const Type &T) const override {
    return T.isVectorTy() || T.isAggregateType();
  }

  SmallVector<Type *> partTypesOf(Type *T) const override {
    if (!isSplit(*T))
      return {T};
    SmallVector<Type *> Types;
    for (unsigned Index = 0; Index < numMembersOf(T); ++Index)
      append_range(Types, partTypesOf(memberOf(T, Index)));
    return Types;
  }

  Parts splitConstant(Constant &C) const override {
    Parts All;
    for (unsigned Index = 0; Index < numMembersOf(C.getType()); ++Index)
      append_range(All, partsOf(C.getAggregateElement(Index)));
    return All;
  }

  /// Gives each scalar in memory, or each packed vector, with its offset.
  void forEachField(Type *T, uint64_t Offset,
                    function_ref<void(Type *, uint64_t)> Visit) const {
    if (!isSplit(*T) || isPacked(T, Layout))
      return Visit(T, Offset);
    auto *Struct = dyn_cast<StructType>(T);
    for (unsigned Index = 0; Index < numMembersOf(T); ++Index)
      forEachField(
          memberOf(T, Index),
          Offset +
              (Struct ? Layout.getStructLayout(Struct)->getElementOffset(Index)
                      : Index * Layout.getTypeAllocSize(memberOf(T, 0))),
          Visit);
  }

  Type *bitsOf(Type *T) { return B.getIntNTy(Layout.getTypeSizeInBits(T)); }

  /// The bits of \p From as another type, by way of pieces that suit both.
  Parts reinterpret(ArrayRef<Value *> From, Type *To) {
    Type *Target = To->getScalarType();
    const unsigned FromBits = Layout.getTypeSizeInBits(From[0]->getType());
    const unsigned ToBits = Layout.getTypeSizeInBits(Target);
    const unsigned Piece = std::gcd(FromBits, ToBits);
    Parts Made;
    Value *Open = nullptr;
    for (unsigned At = 0; At < From.size() * FromBits; At += Piece) {
      Value *Source = From[At / FromBits];
      // One poisonous element must not spoil its neighbours.
      if (Piece < ToBits)
        Source = B.CreateFreeze(Source);
      Source = B.CreateBitCast(Source, B.getIntNTy(FromBits));
      if (At % FromBits != 0)
        Source = B.CreateLShr(Source, At % FromBits);
      Source = B.CreateZExt(B.CreateTrunc(Source, B.getIntNTy(Piece)),
                            B.getIntNTy(ToBits));
      Open = At % ToBits == 0
                 ? Source
                 : B.CreateOr(Open, B.CreateShl(Source, At % ToBits));
      if ((At + Piece) % ToBits == 0)
        Made.push_back(B.CreateBitCast(Open, Target));
    }
    return Made;
  }

  Value *offsetFrom(Value *Address, uint64_t Offset) {
    return Offset == 0 ? Address : B.CreatePtrAdd(Address, B.getInt64(Offset));
  }

  Parts splitLoad(LoadInst &Load) {
    Parts All;
    forEachField(Load.getType(), 0, [&](Type *T, uint64_t Offset) {
      Value *Field = B.CreateAlignedLoad(
          isSplit(*T) ? bitsOf(T) : T,
          offsetFrom(Load.getPointerOperand(), Offset),
          commonAlignment(Load.getAlign(), Offset), Load.isVolatile());
      append_range(All, isSplit(*T) ? reinterpret(Field, T) : Parts{Field});
    });
    return All;
  }

  Parts splitStore(StoreInst &Store) {
    const Parts All = partsOf(Store.getValueOperand());
    ArrayRef<Value *> Left = All;
    forEachField(
        Store.getValueOperand()->getType(), 0, [&](Type *T, uint64_t Offset) {
          const size_t Count = partTypesOf(T).size();
          B.CreateAlignedStore(
              isSplit(*T) ? reinterpret(Left.take_front(Count), bitsOf(T))[0]
                          : Left[0],
              offsetFrom(Store.getPointerOperand(), Offset),
              commonAlignment(Store.getAlign(), Offset), Store.isVolatile());
          Left = Left.drop_front(Count);
        });
    return {};
  }

  /// Where the parts of a member start among those of its aggregate.
  size_t firstPartOf(Type *T, ArrayRef<unsigned> Indices) const {
    size_t First = 0;
    for (unsigned Index : Indices) {
      for (unsigned Earlier = 0; Earlier < Index; ++Earlier)
        First += partTypesOf(memberOf(T, Earlier)).size();
      T = memberOf(T, Index);
    }
    return First;
  }

  Value *isElement(Value *Index, uint64_t Number) {
    return B.CreateICmpEQ(B.CreateZExtOrTrunc(Index, B.getInt32Ty()),
                          B.getInt32(Number));
  }

  Value *choose(Value *Condition, Value *Yes, Value *No) {
    if (const auto *Known = dyn_cast<ConstantInt>(Condition))
      return Known->isOne() ? Yes : No;
    return B.CreateSelect(Condition, Yes, No);
  }

  Parts splitShuffle(ShuffleVectorInst &Shuffle) {
    Parts Both = partsOf(Shuffle.getOperand(0));
    append_range(Both, partsOf(Shuffle.getOperand(1)));
    return map_to_vector<4>(
        Shuffle.getShuffleMask(), [&](int Index) -> Value * {
          return Index < 0 ? PoisonValue::get(Both[0]->getType()) : Both[Index];
        });
  }

  Parts splitElementwise(Instruction &I) {
    auto *Call = dyn_cast<CallInst>(&I);
    const auto Operands =
        map_to_vector(Call ? Call->args() : I.operands(),
                      [&](Value *Operand) { return partsOf(Operand); });
    Type *T = I.getType()->getScalarType();
    Parts Made;
    for (unsigned Index = 0; Index < numMembersOf(I.getType()); ++Index) {
      const auto Args = map_to_vector(Operands, [&](const Parts &Each) {
        return Each[Each.size() == 1 ? 0 : Index];
      });
      if (Call) {
        Made.push_back(B.CreateIntrinsic(T, Call->getIntrinsicID(), Args));
        continue;
      }
      Instruction *One = I.clone();
      One->mutateType(T);
      One->dropUnknownNonDebugMetadata();
      for (auto [Operand, Arg] : zip_equal(One->operands(), Args))
        Operand = Arg;
      Made.push_back(B.Insert(One));
    }
    return Made;
  }

  std::optional<Parts> split(Instruction &I) override {
    if (isa<AtomicCmpXchgInst>(I) ||
        (isa<ExtractValueInst>(I) && isa<AtomicCmpXchgInst>(I.getOperand(0))))
      return std::nullopt;
    if (auto *Load = dyn_cast<LoadInst>(&I))
      return splitLoad(*Load);
    if (auto *Store = dyn_cast<StoreInst>(&I))
      return splitStore(*Store);
    if (auto *Shuffle = dyn_cast<ShuffleVectorInst>(&I))
      return splitShuffle(*Shuffle);
    if (isa<FreezeInst>(I) ||
        (isa<SelectInst>(I) && !isSplit(*I.getOperand(0)->getType())))
      return splitMove(I);

    Parts All = partsOf(I.getOperand(0));
    Type *Whole = I.getOperand(0)->getType();
    if (isa<BitCastInst>(I))
      return reinterpret(All, I.getType());
    if (auto *Read = dyn_cast<ExtractValueInst>(&I))
      return Parts(ArrayRef(All).slice(firstPartOf(Whole, Read->getIndices()),
                                       partTypesOf(I.getType()).size()));
    if (auto *Write = dyn_cast<InsertValueInst>(&I)) {
      copy(partsOf(I.getOperand(1)),
           All.begin() + firstPartOf(Whole, Write->getIndices()));
      return All;
    }
    if (isa<ExtractElementInst>(I)) {
      Value *Found = All.front();
      for (auto [Index, Element] : drop_begin(enumerate(All)))
        Found = choose(isElement(I.getOperand(1), Index), Element, Found);
      return Parts{Found};
    }
    if (isa<InsertElementInst>(I)) {
      for (auto [Index, Element] : enumerate(All))
        Element =
            choose(isElement(I.getOperand(2), Index), I.getOperand(1), Element);
      return All;
    }
    return splitElementwise(I);
  }
};

} // namespace

void splitComposites(Function &F) { CompositeSplitter(F).run(); }

} // namespace offload::compiler
