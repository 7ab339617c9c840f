// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The choice of the next statement, and those on private variables.

#include "kernels/generated/generator/Generator.h"

#include <utility>

namespace offload::test::generated {
namespace {

constexpr unsigned DeepestNesting = 4;

/// NaNs differ between devices.
Expr withoutNaN(const Expr &Float) {
  return respelled(select(apply(Op::Equal, {Float, Float}), Float,
                          floatConstant(Float->Ty, 7)),
                   "NO_NAN(#1)");
}

} // namespace

std::string Generator::freshName(const std::string &Stem) {
  return Stem + std::to_string(++NamesMade);
}

std::string Generator::fileScopeName(const std::string &Stem) {
  return freshName(Stem) + "_" + std::to_string(Made.Seed);
}

Variable Generator::newVariable(const std::string &Stem, const Type &Ty) {
  return std::make_shared<VariableInfo>(VariableInfo{freshName(Stem), Ty});
}

Expr Generator::declare(const Expr &Value, const std::string &Stem) {
  const Variable Declared = newVariable(Stem, Value->Ty);
  emit({.Kind = Stmt::Declare, .Value = Value, .Declared = Declared});
  return nameOf(Declared);
}

Expr Generator::declareWritable(const Expr &Value, Sameness Same) {
  Here.Names.push_back(
      {declare(Value, "V"), Same, /*IsWritable=*/true, /*IsResult=*/true});
  return Here.Names.back().Place;
}

void Generator::keep(const Expr &Value, Sameness Same) {
  const Expr Kept = declare(Value, "K");
  absorb(Kept);
  Here.Names.push_back({Kept, Same});
}

Expr Generator::mixed(Expr Hash, const Expr &Place) {
  const Type &Ty = Place->Ty;
  if (Ty->Kind == TypeInfo::Float)
    return mixed(Hash,
                 reinterpret(integerType(Ty->Width, false), withoutNaN(Place)));
  for (size_t I = 0; I < (Ty->IsUnion ? 1 : Ty->Fields.size()); ++I)
    Hash = mixed(Hash, member(Place, I));
  for (unsigned I = 0; I < Ty->Count; ++I)
    Hash = mixed(Hash, element(Place, I));
  for (unsigned Shift = 0; Shift < Ty->Width; Shift += 64) {
    const Expr Whole = Ty->isBitField() ? convert(Ty->Element, Place) : Place;
    const bool IsLong = Ty->Width > Shift + 32;
    Hash = builtin(Op::Mix, U32, IsLong ? "MIX64" : "MIX",
                   {Hash, convert(IsLong ? U64 : U32,
                                  Shift == 0 ? Whole : Whole >> Shift)});
  }
  return Hash;
}

void Generator::absorb(const Expr &Value) {
  const Type &Ty = Value->Ty;
  if (Ty->Kind == TypeInfo::Array)
    return countedLoop(
        constant(U32, 0), constant(U32, Ty->Count), nullptr,
        [&](const Expr &Index) { absorb(element(Value, Index)); });
  const bool IsNamedOnce = Ty->Kind == TypeInfo::Integer && Ty->Width <= 32;
  const Expr Place =
      IsNamedOnce || Value->Kind == Op::Variable ? Value : declare(Value);
  emit(assign(Here.Hash, mixed(Here.Hash, Place)));
}

void Generator::store(const Expr &Place, Sameness Same) {
  const Expr Value = value(Place->Ty, Same);
  const bool MayBeObserved =
      Place->Ty->Kind == TypeInfo::Float && Place->Kind == Op::Element;
  emit(assign(Place, MayBeObserved ? withoutNaN(declare(Value)) : Value));
}

Block Generator::nested(const Action &Fill) {
  const Scope Outer = Here;
  Block Body;
  Block *const OuterBody = std::exchange(Output, &Body);
  ++Here.Depth;
  Fill();
  for (size_t I = Outer.Names.size(); I < Here.Names.size(); ++I)
    if (const Name Each = Here.Names[I]; Each.IsResult)
      absorb(Each.Place);
  if (Here.Together == Sameness::Group && Here.modes() != Outer.modes())
    emit({Stmt::Barrier});
  Here = Outer;
  Output = OuterBody;
  return Body;
}

void Generator::statement() {
  struct Choice {
    unsigned Weight;
    bool (Generator::*Try)();
  };
  static const std::vector<Choice> Simple = {
      {8, &Generator::tryDeclaration},   {9, &Generator::tryAssignment},
      {3, &Generator::tryPrivateArray},  {2, &Generator::trySizedArray},
      {2, &Generator::tryOverflowCheck}, {3, &Generator::trySwizzledStore},
      {3, &Generator::tryRegionLoad},    {6, &Generator::tryRegionStore},
      {12, &Generator::tryBarrier},      {4, &Generator::tryByteCopy},
      {9, &Generator::tryAtomicUpdate},  {4, &Generator::tryOwnAtomic},
      {1, &Generator::tryFence},         {5, &Generator::tryVote},
      {3, &Generator::tryMatch},         {6, &Generator::tryShuffle},
      {5, &Generator::tryLaneSum},       {3, &Generator::tryLaneSync},
      {2, &Generator::tryVariadicCall}};
  static const std::vector<Choice> Compound = {
      {10, &Generator::tryBranch},
      {4, &Generator::trySwitch},
      {10, &Generator::tryLoop},
      {3, &Generator::tryLoopWithEmptyHeader},
      {14, &Generator::tryJump},
      {5, &Generator::tryEnd},
      {3, &Generator::tryForwardGoto},
      {2, &Generator::tryIrreducibleLoop},
      {2, &Generator::tryComputedGoto},
      {6, &Generator::tryLeader},
      {3, &Generator::tryDivergentBarriers},
      {3, &Generator::tryStrideLoop},
      {5, &Generator::tryPointer},
      {2, &Generator::tryWalkingPointer},
      {4, &Generator::tryLaneMask},
      {5, &Generator::tryPartialMask},
      {3, &Generator::tryMaskedLoop},
      {11, &Generator::tryCall},
      {2, &Generator::tryIndirectCall},
      {2, &Generator::tryRecursion}};
  const bool MayNest = --StatementsLeft > 0 && Here.Depth < DeepestNesting;
  while (true) {
    const auto &Choices = MayNest && Dice.oneIn(2) ? Compound : Simple;
    const Choice Picked = Dice.pick(Choices);
    if (Dice.below(14) < Picked.Weight && (this->*Picked.Try)())
      return;
  }
}

void Generator::statements() {
  statement();
  // Few nested scopes allow these, and compilers find them hardest there.
  if (Dice.oneIn(2))
    tryBarrier();
  if (StatementsLeft > -4 && Dice.oneIn(2))
    tryLaneMask();
  if (StatementsLeft > -4 && Here.Result && Dice.oneIn(2))
    tryEnd();
  for (unsigned More = Dice.below(4); More > 0 && StatementsLeft > 0; --More)
    statement();
}

bool Generator::tryDeclaration() {
  const Type Ty = anyType();
  const Sameness Same = Dice.oneIn(3) ? anySameness() : Varying;
  declareWritable(value(Ty, Same, Dice.between(2, 3)), Same);
  return true;
}

bool Generator::tryAssignment() {
  const Name Assigned = Dice.pick(Here.Names);
  if (!Assigned.IsWritable || Here.Together > Assigned.Same)
    return false;
  const Expr Place = partOf(Assigned.Place, nullptr, Assigned.Same, 1);
  const Type &Ty = Place->Ty;
  if (scalarOf(Ty)->Kind != TypeInfo::Integer || Ty->isBitField() ||
      Dice.oneIn(3)) {
    store(Place, Assigned.Same);
    return true;
  }
  // The old value stays in the result.
  const Op Kind = scalarOf(Ty)->IsSigned
                      ? Op::Xor
                      : Dice.pick({Op::Add, Op::Subtract, Op::Xor});
  emit(assign(Place, apply(Kind, {Place, value(Ty, Assigned.Same)})));
  return true;
}

bool Generator::tryPrivateArray() {
  if (!uses(Feature::PrivateArrays))
    return false;
  Type Cell = Dice.oneIn(2) ? plainIntegerType() : anyType();
  if (Cell->isScalar() && Dice.oneIn(5))
    Cell = arrayType(Cell, Dice.between(2, 3));
  const unsigned Count = Dice.between(2, Cell->isScalar() ? 9 : 3);
  const Type Ty = arrayType(Cell, Count);
  if (Cell->Kind == TypeInfo::Array || Dice.oneIn(2)) {
    declareWritable(Dice.oneIn(3) ? literal(Ty) : composite(Ty, Varying, 0));
  } else {
    const Variable Declared = newVariable("V", Ty);
    emit({.Kind = Stmt::Declare, .Declared = Declared});
    countedLoop(
        constant(U32, 0), constant(U32, Count), nullptr,
        [&](const Expr &Index) { store(element(nameOf(Declared), Index)); });
    Here.Names.push_back({nameOf(Declared), Varying, true, true});
  }
  const Expr Array = Here.Names.back().Place;
  store(partOf(Array, nullptr, anySameness(), 1));
  return true;
}

bool Generator::trySizedArray() {
  if (Here.Repeats > 4 || !uses(Feature::SizedArrays))
    return false;
  constexpr unsigned Longest = 6;
  const Type Cell = anyScalarType();
  const Variable Array = newVariable("Sized", arrayType(Cell, Longest));
  emit({Stmt::Nest, nullptr, nested([&] {
          const Expr Length = declare(below(Longest, anySameness()) + 1);
          emit({.Kind = Stmt::DeclareSized,
                .Value = Length,
                .Declared = Array,
                .Text = Dice.oneIn(2) ? "" : "256"});
          countedLoop(constant(U32, 0), Length, nullptr, [&](const Expr &At) {
            store(element(nameOf(Array), At));
          });
          if (Dice.oneIn(2))
            tryBarrier();
          absorb(element(nameOf(Array), value(U32) % Length));
        })});
  return true;
}

bool Generator::tryOverflowCheck() {
  if (!uses(Feature::IntegerBuiltins))
    return false;
  const auto [Kind, Name] = Dice.pick<std::pair<Op, std::string>>(
      {{Op::Add, "add"}, {Op::Subtract, "sub"}, {Op::Multiply, "mul"}});
  const Type Ty = anyIntegerType();
  const auto Operand = [&] {
    return value(Dice.oneIn(3) ? anyIntegerType() : Ty);
  };
  const std::vector<Expr> Operands = {
      addressOf(declareWritable(constant(Ty, 0))), Operand(), Operand()};
  keep(node(Op::Overflows, I32, "__builtin_" + Name + "_overflow(#1, #2, #0)",
            Operands, Bits(Kind)));
  return true;
}

bool Generator::trySwizzledStore() {
  const Expr Place =
      Vectors.empty() ? nullptr : writablePlace(Dice.pick(Vectors));
  if (!Place || Place->Ty->Kind != TypeInfo::Vector)
    return false;
  const unsigned Count = Place->Ty->Count;
  const unsigned First = Dice.below(Count);
  const unsigned Second = (First + Dice.between(1, Count - 1)) % Count;
  Bits Picks = 0;
  for (unsigned I = 0; I < Count; ++I)
    Picks |= Bits(I == First ? Count : I == Second ? Count + 1 : I) << 4 * I;
  const Expr Merged =
      node(Op::Swizzle, Place->Ty, "#1",
           {Place, value(vectorType(Place->Ty->Element, 2))}, Picks);
  emit(respelled(assign(Place, Merged), "$0.s" + std::to_string(First) +
                                            std::to_string(Second) + " = #1"));
  return true;
}

} // namespace offload::test::generated
