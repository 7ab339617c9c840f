// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Holds an integer of an odd width in words of 32 or 64 bits, the lowest first.
// The bits beyond its width are zeros.

#include "neutral/legalize/Legalize.h"
#include "neutral/legalize/Splitter.h"

using namespace llvm;

namespace offload::compiler {
namespace {

class IntegerSplitter final : public Splitter {
public:
  explicit IntegerSplitter(Function &F) : Splitter(F) {}

private:
  static unsigned widthOf(const Value &V) {
    return V.getType()->getIntegerBitWidth();
  }
  static unsigned wordBitsFor(unsigned Width) { return Width <= 32 ? 32 : 64; }

  bool isSplit(const Type &T) const override {
    return T.isIntegerTy() && !isLegal(T);
  }

  SmallVector<Type *> partTypesOf(Type *T) const override {
    const unsigned Bits = wordBitsFor(T->getIntegerBitWidth());
    return SmallVector<Type *>(divideCeil(T->getIntegerBitWidth(), Bits),
                               Type::getIntNTy(T->getContext(), Bits));
  }

  Parts splitConstant(Constant &C) const override {
    const auto *Number = dyn_cast<ConstantInt>(&C);
    Parts Words;
    for (auto [Index, T] : enumerate(partTypesOf(C.getType())))
      Words.push_back(ConstantInt::get(
          T, Number ? Number->getValue().getRawData()[Index] : 0));
    return Words;
  }

  static Constant *zeroLike(const Value *V) {
    return Constant::getNullValue(V->getType());
  }
  static unsigned spareBitsOf(const Parts &Words, unsigned Width) {
    return Words.size() * widthOf(*Words[0]) - Width;
  }

  Parts zeroFilled(Parts Words, unsigned Width) {
    if (const unsigned Spare = spareBitsOf(Words, Width))
      Words.back() = B.CreateAnd(
          Words.back(), maskTrailingOnes<uint64_t>(widthOf(*Words[0]) - Spare));
    return Words;
  }

  /// The words of an integer of any width, with its sign in the spare bits.
  Parts wordsOf(Value *V, bool IsSigned) {
    Parts Words = partsOf(V);
    if (const unsigned Spare = spareBitsOf(Words, widthOf(*V));
        Spare && IsSigned)
      Words.back() = B.CreateAShr(B.CreateShl(Words.back(), Spare), Spare);
    return Words;
  }

  Value *fillerOf(const Parts &Words, bool IsSigned) {
    return IsSigned ? B.CreateAShr(Words.back(), widthOf(*Words[0]) - 1)
                    : zeroLike(Words[0]);
  }

  Parts resized(Parts Words, Type *To, bool IsSigned) {
    if (!isSplit(*To))
      return {B.CreateIntCast(Words[0], To, IsSigned)};
    const SmallVector<Type *> Types = partTypesOf(To);
    Words[0] = B.CreateIntCast(Words[0], Types[0], IsSigned);
    if (Words.size() < Types.size())
      Words.resize(Types.size(), fillerOf(Words, IsSigned));
    Words.truncate(Types.size());
    return zeroFilled(Words, To->getIntegerBitWidth());
  }

  /// Gives each piece that can be moved at once, with its offset.
  void forEachPiece(unsigned Width,
                    function_ref<void(Type *, unsigned)> Visit) {
    const unsigned Size = divideCeil(Width, 8);
    for (unsigned Offset = 0, Piece = 0; Offset < Size; Offset += Piece) {
      Piece = bit_floor(std::min(Size - Offset, 8U));
      Visit(B.getIntNTy(8 * Piece), Offset);
    }
  }

  Parts splitLoad(LoadInst &Load) {
    Parts Words = partsOf(zeroLike(&Load));
    forEachPiece(widthOf(Load), [&](Type *T, unsigned Offset) {
      Value *&Word = Words[Offset / 8];
      Value *Piece = B.CreateZExt(
          B.CreateAlignedLoad(
              T, B.CreatePtrAdd(Load.getPointerOperand(), B.getInt64(Offset)),
              commonAlignment(Load.getAlign(), Offset), Load.isVolatile()),
          Word->getType());
      Word = Offset % 8 == 0
                 ? Piece
                 : B.CreateOr(Word, B.CreateShl(Piece, Offset % 8 * 8));
    });
    return zeroFilled(Words, widthOf(Load));
  }

  Parts splitStore(StoreInst &Store) {
    const Parts Words = partsOf(Store.getValueOperand());
    forEachPiece(
        widthOf(*Store.getValueOperand()), [&](Type *T, unsigned Offset) {
          B.CreateAlignedStore(
              B.CreateTrunc(B.CreateLShr(Words[Offset / 8], Offset % 8 * 8), T),
              B.CreatePtrAdd(Store.getPointerOperand(), B.getInt64(Offset)),
              commonAlignment(Store.getAlign(), Offset), Store.isVolatile());
        });
    return {};
  }

  /// Adds a word, and what carries over from it.
  void addAt(Parts &Sum, size_t Index, Value *Word) {
    for (; Index < Sum.size(); ++Index) {
      Sum[Index] = B.CreateAdd(Sum[Index], Word);
      if (Index + 1 < Sum.size())
        Word = B.CreateZExt(B.CreateICmpULT(Sum[Index], Word), Word->getType());
    }
  }

  Parts sum(Parts Left, const Parts &Right) {
    for (auto [Index, Word] : enumerate(Right))
      addAt(Left, Index, Word);
    return Left;
  }

  Parts inverted(const Parts &Words) {
    return map_to_vector<4>(Words,
                            [&](Value *Word) { return B.CreateNot(Word); });
  }

  Value *upperProduct(Value *Left, Value *Right) {
    const auto Low = [&](Value *V) { return B.CreateAnd(V, UINT32_MAX); };
    const auto High = [&](Value *V) { return B.CreateLShr(V, 32); };
    Value *Lowest = B.CreateMul(Low(Left), Low(Right));
    Value *Middle = B.CreateMul(High(Left), Low(Right));
    Middle = B.CreateAdd(Middle, High(Lowest));
    Value *Other = B.CreateMul(Low(Left), High(Right));
    Other = B.CreateAdd(Other, Low(Middle));
    Value *Highest = B.CreateMul(High(Left), High(Right));
    Highest = B.CreateAdd(Highest, High(Middle));
    return B.CreateAdd(Highest, High(Other));
  }

  Parts product(const Parts &Left, const Parts &Right) {
    Parts Sum(Left.size(), zeroLike(Left[0]));
    for (size_t I = 0; I < Left.size(); ++I)
      for (size_t J = 0; I + J < Left.size(); ++J) {
        if (Left[I] == zeroLike(Left[I]) || Right[J] == zeroLike(Right[J]))
          continue;
        addAt(Sum, I + J, B.CreateMul(Left[I], Right[J]));
        if (I + J + 1 < Sum.size())
          addAt(Sum, I + J + 1, upperProduct(Left[I], Right[J]));
      }
    return Sum;
  }

  /// Moves whole words, and then the bits within them.
  Parts shifted(Parts Words, Value *Distance, Instruction::BinaryOps Kind) {
    const bool IsLeft = Kind == Instruction::Shl;
    Value *Filler = fillerOf(Words, Kind == Instruction::AShr);
    if (IsLeft)
      std::reverse(Words.begin(), Words.end());
    const size_t Count = Words.size();
    for (size_t Step = 1; Step < Count; Step *= 2) {
      Value *Moves = B.CreateIsNotNull(B.CreateAnd(Distance, 64 * Step));
      for (size_t Index = 0; Index < Count; ++Index)
        Words[Index] = B.CreateSelect(
            Moves, Index + Step < Count ? Words[Index + Step] : Filler,
            Words[Index]);
    }
    const auto Along = IsLeft ? Instruction::Shl : Instruction::LShr;
    const auto Against = IsLeft ? Instruction::LShr : Instruction::Shl;
    Value *Bits = B.CreateAnd(Distance, 63);
    Value *Rest = B.CreateXor(Bits, 63);
    for (size_t Index = 0; Index < Count; ++Index) {
      Value *Next = Index + 1 < Count ? Words[Index + 1] : Filler;
      Value *Entering = B.CreateBinOp(
          Against, B.CreateBinOp(Against, Next, B.getInt64(1)), Rest);
      Words[Index] =
          B.CreateOr(B.CreateBinOp(Along, Words[Index], Bits), Entering);
    }
    if (IsLeft)
      std::reverse(Words.begin(), Words.end());
    return Words;
  }

  Parts splitArithmetic(BinaryOperator &I) {
    const auto Kind = I.getOpcode();
    const bool IsSigned = is_contained(
        {Instruction::AShr, Instruction::SDiv, Instruction::SRem}, Kind);
    Parts Left = wordsOf(I.getOperand(0), IsSigned);
    const Parts Right = wordsOf(I.getOperand(1), IsSigned && !I.isShift());
    if (Left.size() == 1 || I.isBitwiseLogicOp()) {
      for (auto [Word, Other] : zip_equal(Left, Right))
        Word = B.CreateBinOp(Kind, Word, Other);
      return Left;
    }
    if (I.isShift())
      return shifted(Left, Right[0], Kind);
    if (Kind == Instruction::Mul)
      return product(Left, Right);
    return Kind == Instruction::Add ? sum(Left, Right)
                                    : inverted(sum(inverted(Left), Right));
  }

  /// The highest words that differ decide.
  Value *splitComparison(ICmpInst &I) {
    const Parts Left = wordsOf(I.getOperand(0), I.isSigned());
    const Parts Right = wordsOf(I.getOperand(1), I.isSigned());
    Value *Result = nullptr;
    for (auto [Index, Own, Other] : enumerate(Left, Right)) {
      Value *Here =
          B.CreateICmp(Index + 1 == Left.size() ? I.getPredicate()
                                                : I.getUnsignedPredicate(),
                       Own, Other);
      Result = Result ? B.CreateSelect(B.CreateICmpEQ(Own, Other), Result, Here)
                      : Here;
    }
    return Result;
  }

  Parts splitCast(CastInst &I) {
    Value *From = I.getOperand(0);
    const bool IsSigned = isa<SExtInst, SIToFPInst, FPToSIInst>(I);
    if (!From->getType()->isIntegerTy())
      return resized({B.CreateCast(I.getOpcode(), From, B.getInt64Ty())},
                     I.getType(), IsSigned);
    const Parts Words = wordsOf(From, IsSigned);
    if (I.getType()->isIntegerTy())
      return resized(Words, I.getType(), IsSigned);
    return {B.CreateCast(I.getOpcode(), Words[0], I.getType())};
  }

  std::optional<Parts> split(Instruction &I) override {
    if (auto *Load = dyn_cast<LoadInst>(&I))
      return splitLoad(*Load);
    if (auto *Store = dyn_cast<StoreInst>(&I))
      return splitStore(*Store);
    if (auto *Arithmetic = dyn_cast<BinaryOperator>(&I))
      return zeroFilled(splitArithmetic(*Arithmetic), widthOf(I));
    if (auto *Comparison = dyn_cast<ICmpInst>(&I))
      return Parts{splitComparison(*Comparison)};
    if (auto *Cast = dyn_cast<CastInst>(&I))
      return splitCast(*Cast);
    if (isa<SelectInst>(I))
      return splitMove(I);
    if (isa<FreezeInst>(I))
      return zeroFilled(splitMove(I), widthOf(I));
    // An index, or the size of a variable.
    for (Use &Operand : I.operands())
      if (isSplit(*Operand->getType()))
        Operand = resized(wordsOf(Operand, true), B.getInt64Ty(), true)[0];
    return std::nullopt;
  }
};

} // namespace

void splitIntegers(Function &F) { IntegerSplitter(F).run(); }

} // namespace offload::compiler
