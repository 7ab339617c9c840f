// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Types, places, and expressions without effects.

#include "kernels/generated/generator/Generator.h"

#include <algorithm>

namespace offload::test::generated {

Type Generator::plainIntegerType() {
  if (Dice.oneIn(3) && uses(Feature::NarrowIntegers))
    return Dice.pick({U8, I8, U16, I16});
  if (Dice.oneIn(3) && uses(Feature::LongIntegers))
    return Dice.pick({U64, I64});
  return Dice.pick({U32, U32, I32});
}

Type Generator::anyIntegerType() {
  if (Dice.oneIn(5) && uses(Feature::BitInts)) {
    const unsigned Width = Dice.pick(
        {3U, 7U, 17U, 24U, 33U, 48U, 63U, 65U, 128U, Dice.between(3, 127)});
    return bitIntType(Width, Dice.oneIn(2));
  }
  if (Dice.oneIn(6) && uses(Feature::Int128))
    return integerType(128, Dice.oneIn(2));
  return plainIntegerType();
}

Type Generator::anyScalarType() {
  if (Dice.oneIn(4) && uses(Feature::Floats))
    return Dice.pick({F32, F32, F64});
  if (Dice.oneIn(7) && uses(Feature::Halves))
    return F16;
  if (Dice.oneIn(7) && uses(Feature::BFloats))
    return BF16;
  return anyIntegerType();
}

Type Generator::anyVectorType() {
  if (!Vectors.empty() && !Dice.oneIn(3))
    return Dice.pick(Vectors);
  Type Element = anyScalarType();
  if (isSame(Element, BF16) ||
      (Element->Kind == TypeInfo::Integer && !Element->isPlainInteger()))
    Element = plainIntegerType();
  return Vectors.emplace_back(vectorType(Element, Dice.between(2, 7)));
}

Type Generator::anyRecordType() {
  if (!Records.empty() && !Dice.oneIn(3))
    return Dice.pick(Records);
  const std::string Tag = fileScopeName("Record");
  if (Dice.oneIn(3) && uses(Feature::Unions))
    return Records.emplace_back(
        unionType(Tag, {Dice.pick({U64, arrayType(U32, 2)}),
                        Dice.pick({arrayType(I16, 4), arrayType(I32, 2)}),
                        Dice.pick({arrayType(U8, 8), I64})}));
  const bool IsPacked = Dice.oneIn(3) && uses(Feature::PackedStructs);
  std::vector<Type> Members(Dice.between(1, 4));
  for (Type &Member : Members) {
    if (Dice.oneIn(2) && uses(Feature::BitFields)) {
      const Type Declared = plainIntegerType();
      Member = bitFieldType(Declared, Dice.between(1, Declared->Width - 1));
    } else if (!IsPacked && Dice.oneIn(4)) {
      const unsigned Count = Dice.between(2, 3);
      Member = arrayType(anyScalarType(), Count);
    } else {
      Member = !IsPacked && Dice.oneIn(4) ? anyType() : anyScalarType();
    }
    // Each scalar in it lengthens the statements that make or hash it.
    if (Member->Size > 32)
      Member = U32;
  }
  return Records.emplace_back(structType(Tag, Members, IsPacked));
}

Type Generator::anyType() {
  if (Dice.oneIn(4) && uses(Feature::Structs))
    return anyRecordType();
  if (Dice.oneIn(4) && uses(Feature::Vectors))
    return anyVectorType();
  return anyScalarType();
}

Type Generator::indexType() {
  static const Type SizeType = [] {
    TypeInfo Info = *U64;
    Info.Name = "size_t";
    return std::make_shared<const TypeInfo>(Info);
  }();
  return Dice.pick({U32, U32, I32, I32, SizeType});
}

Sameness Generator::anySameness() {
  return Dice.pick({Sameness::Group, Sameness::Group, Sameness::Warp, Varying,
                    Varying, Varying});
}

Expr Generator::literal(const Type &Ty) {
  if (Ty->Kind == TypeInfo::Float) {
    const int64_t Significand = int64_t(Dice.below(4000)) - 2000;
    // Now and then the edges of the format: subnormal, or close to overflow.
    const int Edge = std::min(1 << (Ty->Width - Ty->Precision - 1), 1000);
    const int Exponent = Dice.oneIn(12) ? Dice.pick({-Edge - 12, Edge - 12})
                                        : -int(Dice.below(10));
    return floatConstant(Ty, Significand, Exponent);
  }
  if (Ty->Kind == TypeInfo::Integer) {
    const Bits High = Dice.next(), Any = High << 64 | Dice.next();
    const Bits Power = Bits(1) << Dice.below(Ty->Width);
    return constant(Ty, Dice.pick({Any, Any, Any % 10, Any % 300, -(Any % 10),
                                   Power, Power - 1, lowBits(Ty->Width - 1)}));
  }
  std::vector<Expr> Parts(Ty->IsUnion ? 1 : Ty->Count + Ty->Fields.size());
  for (size_t I = 0; I < Parts.size(); ++I)
    Parts[I] = literal(Ty->Element ? Ty->Element : Ty->Fields[I].Ty);
  return aggregate(Ty, std::move(Parts));
}

Expr Generator::value(const Type &Ty, Sameness Same, int Depth) {
  if (Ty->isBitField())
    return convert(Ty, value(Ty->Element, Same, Depth));
  const bool IsLeaf = Depth <= 0 || Dice.oneIn(5);
  if (!IsLeaf && Ty->Kind != TypeInfo::Array && Dice.oneIn(8) &&
      uses(Feature::ShortCircuits)) {
    const std::vector<Expr> Parts = {condition(Same, Depth - 1),
                                     value(Ty, Same, Depth - 1),
                                     value(Ty, Same, Depth - 1)};
    return select(Parts[0], Parts[1], Parts[2]);
  }
  if (IsLeaf || !scalarOf(Ty)->isScalar())
    return Ty->isScalar() ? leaf(Ty, Same, Depth) : composite(Ty, Same, Depth);
  if (Dice.oneIn(6)) {
    Type From = anyScalarType();
    if (Ty->Kind == TypeInfo::Vector)
      From = shapedLike(Ty, anyVectorType()->Element);
    return castSafely(Ty, value(From, Same, Depth - 1));
  }
  return scalarOf(Ty)->Kind == TypeInfo::Float
             ? floatOperation(Ty, Same, Depth - 1)
             : integerOperation(Ty, Same, Depth - 1);
}

Expr Generator::leaf(const Type &Ty, Sameness Same, int Depth) {
  if (Dice.oneIn(10))
    return literal(Ty);
  Expr Source;
  if (Depth > 0 && Same == Varying && Dice.oneIn(3))
    Source = pureCall();
  if (!Source && Depth >= 0 && !Dice.oneIn(4))
    Source = readablePlace(Ty, Same, Depth);
  if (!Source)
    Source = Same == Varying && Dice.oneIn(2) ? Here.Hash : idValue(Same);
  const Type From = Source->Ty;
  if (From->Kind == TypeInfo::Float || Dice.oneIn(4))
    return castSafely(Ty, Source);
  // Most floats are of moderate size, and wide integers use all their bits.
  if (Ty->Kind == TypeInfo::Float)
    return convert(Ty, convert(I16, Source)) * floatConstant(Ty, 5, -9);
  if (Ty->Width <= std::max(From->Width, 32U))
    return convert(Ty, Source);
  const Bits High = Dice.next();
  return convert(Ty,
                 convert(unsignedOf(Ty), Source) *
                     constant(unsignedOf(Ty), High << 64 | Dice.next() | 1));
}

Expr Generator::idValue(Sameness Same) {
  const Ids &Position = Here.Position;
  const Expr LaneCount = builtin(Op::LaneCount, U32, "__gpu_num_lanes", {});
  const unsigned Dimension = Dice.below(Made.Dimensions);
  const auto Ask = [&](Op Kind, const std::string &Name) {
    return node(Kind, U32, Name + "(" + std::to_string(Dimension) + ")", {},
                Dimension);
  };
  if (Same == Varying)
    return Dice.pick({Position.Id, Position.Id, Position.Local,
                      Ask(Op::ItemId, "__gpu_thread_id"),
                      builtin(Op::LaneId, U32, "__gpu_lane_id", {})});
  if (Same == Sameness::Warp)
    return Position.Local / LaneCount + Position.Group;
  // No compiler sees that the quotient is the same in the whole group.
  return Dice.pick({Position.Group, Position.Id / Position.Items,
                    Position.Items, Ask(Op::GroupId, "__gpu_block_id")});
}

Expr Generator::composite(const Type &Ty, Sameness Same, int Depth) {
  Expr Found = Ty->Kind == TypeInfo::Array || Depth < 0
                   ? nullptr
                   : readablePlace(Ty, Same, Depth);
  if (Found && isSame(Found->Ty, Ty) && !Dice.oneIn(4))
    return Found;
  if (Ty->Kind == TypeInfo::Vector && Found &&
      Found->Ty->Kind == TypeInfo::Vector) {
    std::string Spelling = "$0.s";
    Bits Picks = 0;
    for (unsigned I = 0; I < Ty->Count; ++I) {
      const unsigned Picked = Dice.below(Found->Ty->Count);
      Spelling += std::to_string(Picked);
      Picks |= Bits(Picked) << 4 * I;
    }
    return castSafely(Ty, node(Op::Swizzle, shapedLike(Ty, Found->Ty->Element),
                               Spelling, {Found}, Picks));
  }
  if (Ty->Kind == TypeInfo::Vector && Dice.oneIn(3))
    return convert(Ty, leaf(Ty->Element, Same, Depth - 1));
  std::vector<Expr> Parts(Ty->IsUnion ? 1 : Ty->Count + Ty->Fields.size());
  for (size_t I = 0; I < Parts.size(); ++I)
    Parts[I] =
        value(Ty->Element ? Ty->Element : Ty->Fields[I].Ty, Same, Depth - 1);
  return aggregate(Ty, std::move(Parts));
}

Expr Generator::condition(Sameness Same, int Depth) {
  if (Depth > 0 && Dice.oneIn(3) && uses(Feature::ShortCircuits)) {
    const Op Kind = Dice.pick({Op::AndThen, Op::OrElse});
    const Expr Both =
        apply(Kind, {condition(Same, Depth - 1), condition(Same, Depth - 1)});
    return Dice.oneIn(4) ? isZero(Both) : Both;
  }
  if (Same == Varying && Dice.oneIn(4)) {
    const bool IsGlobal = Dice.oneIn(2);
    const Expr Id =
        convert(indexType(), IsGlobal ? Here.Position.Id : Here.Position.Local);
    return isLess(Id, Dice.between(1, IsGlobal ? GridItems : GroupItems));
  }
  if (Dice.oneIn(3)) {
    const Type Ty = anyScalarType();
    const Op Kind = Dice.pick({Op::Less, Op::LessOrEqual});
    return apply(Kind, {value(Ty, Same, Depth), value(Ty, Same, Depth - 1)});
  }
  const unsigned Limit = Dice.between(2, 5);
  const Op Kind = Dice.pick({Op::Unequal, Op::Less});
  return apply(Kind, {below(Limit, Same, Depth),
                      constant(U32, Dice.between(1, Limit - 1))});
}

Expr Generator::below(unsigned Limit, Sameness Same, int Depth) {
  Expr Any = value(U32, Same, Depth);
  // Otherwise too many paths would never run.
  if (Same == Varying && Any != Here.Hash && Dice.oneIn(2))
    Any = Any + (Here.Hash >> Dice.between(8, 24));
  else if (Any->Kind == Op::Constant)
    Any = idValue(Same);
  return (Limit & (Limit - 1)) == 0 ? Any & (Limit - 1) : Any % Limit;
}

Expr Generator::index(unsigned Count, Sameness Same, int Depth) {
  if (Count == 1 || Dice.oneIn(3))
    return constant(I32, Dice.below(Count));
  const Type Ty = indexType();
  return convert(
      Ty, below(Count, Dice.oneIn(4) ? Sameness::Group : Same, Depth - 1));
}

Expr Generator::partOf(Expr Place, const Type &Wanted, Sameness Same,
                       int Depth) {
  while (!Place->Ty->isScalar()) {
    const Type Ty = Place->Ty;
    const bool Suits =
        Wanted ? isSame(Ty, Wanted) || (Ty->Kind == TypeInfo::Vector &&
                                        Wanted->Kind == TypeInfo::Vector)
               : Ty->Kind != TypeInfo::Array && Dice.oneIn(2);
    if (Suits)
      break;
    Place = Ty->Kind == TypeInfo::Record
                ? member(Place, Dice.below(Ty->Fields.size()))
                : element(Place, index(Ty->Count, Same, Depth));
  }
  return Place;
}

Expr Generator::readablePlace(const Type &Wanted, Sameness Same, int Depth) {
  const std::vector<Region> Regions =
      Same == Varying ? regionsIn({Mode::Read, Mode::Own, Mode::SingledOut})
                      : regionsIn({Mode::Read});
  const bool TakesMoreUniform = Dice.oneIn(3);
  std::vector<Expr> Places;
  for (const Name &Each : Here.Names) {
    const int Weight = Wanted && isSame(Each.Place->Ty, Wanted) ? 4 : 1;
    if (Each.Same == Same || (Each.Same < Same && TakesMoreUniform))
      Places.insert(Places.end(), Weight, Each.Place);
  }
  if (!Regions.empty() && (Places.empty() || Dice.oneIn(3)))
    return partOf(cellOf(Dice.pick(Regions), Same, Depth), Wanted, Same, Depth);
  return Places.empty() ? nullptr
                        : partOf(Dice.pick(Places), Wanted, Same, Depth);
}

Expr Generator::writablePlace(const Type &Wanted) {
  const std::vector<Region> Regions = regionsIn({Mode::Own, Mode::SingledOut});
  std::vector<Expr> Places;
  for (const Name &Each : Here.Names)
    if (Each.IsWritable && Each.Same == Varying)
      Places.push_back(Each.Place);
  if (!Regions.empty() && (Places.empty() || Dice.oneIn(2)))
    return partOf(cellOf(Dice.pick(Regions)), Wanted, Varying, 1);
  return Places.empty() ? nullptr
                        : partOf(Dice.pick(Places), Wanted, Varying, 1);
}

} // namespace offload::test::generated
