// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The buffers, and the variables outside the functions.

#include "kernels/generated/generator/Generator.h"

#include <algorithm>

namespace offload::test::generated {
namespace {

/// The kernels of one source may have to share a GPU's 48 KiB.
constexpr size_t MostLocalBytes = 10 << 10;

/// Between 1/16 and 256, of either sign.
Bits moderateFloat(Random &Dice, const TypeInfo &Ty) {
  const unsigned Fraction = Ty.Precision - 1;
  const Bits Exponent =
      lowBits(Ty.Width - Ty.Precision - 1) - 4 + Dice.below(12);
  const Bits ExponentField = lowBits(Ty.Width - 1) & ~lowBits(Fraction);
  return (Dice.next() & ~ExponentField) | Exponent << Fraction;
}

} // namespace

Expr Generator::addBuffer(const std::string &Name, const Type &Cell,
                          unsigned Count, Mode::Uses Use) {
  VariableInfo Buffer = {.Name = Name,
                         .Ty = arrayType(Cell, Count),
                         .Where = Space::Global,
                         .IsReadOnly = Use == Mode::Read};
  Bits Next = 0;
  for (size_t Byte = 0; Byte < Buffer.Ty->Size; ++Byte, Next >>= 8) {
    if (Cell->Kind != TypeInfo::Float)
      Next = Dice.next();
    else if (Byte % Cell->Size == 0)
      Next = Use == Mode::Updates ? 0 : moderateFloat(Dice, *Cell);
    Buffer.Contents.push_back(Next);
  }
  Made.Observed.push_back(std::make_shared<VariableInfo>(std::move(Buffer)));
  const Expr Start = addressOf(element(nameOf(Made.Observed.back()), 0));
  if (!Dice.oneIn(8) || !uses(Feature::Structs))
    return addParameter(Start->Ty, Start, Name,
                        Use == Mode::Read && Dice.oneIn(2));
  const Type Holder = structType(fileScopeName("Record"), {U8, Start->Ty});
  return member(
      addParameter(Holder, aggregate(Holder, {literal(U8), Start}), Name), 1);
}

/// Gives an array, or for one cell perhaps the address of a scalar.
Expr Generator::addStatic(const std::string &Stem, const Type &Cell,
                          unsigned Count, VariableInfo Storage) {
  const bool IsScalar = Count == 1 && !Storage.Specifiers.starts_with("extern");
  Storage.Name = fileScopeName(Stem);
  Storage.Ty = IsScalar ? Cell : arrayType(Cell, Count);
  if (IsScalar && Storage.Initial)
    Storage.Initial = Storage.Initial->Operands[0];
  const auto Added = std::make_shared<VariableInfo>(std::move(Storage));
  if (Added->Specifiers.empty())
    Made.Observed.push_back(Added);
  return IsScalar ? addressOf(nameOf(Added)) : nameOf(Added);
}

Expr Generator::initialCells(const Type &Cell, unsigned Count, bool AreExact) {
  std::vector<Expr> Cells(std::min(Count, Cell->isScalar() ? 12U : 3U));
  for (Expr &Each : Cells)
    Each = AreExact && Cell->Kind == TypeInfo::Float
               ? floatConstant(Cell, Dice.below(100))
               : literal(Cell);
  return aggregate(arrayType(Cell, Count), std::move(Cells));
}

/// One without padding, whose layout the test knows.
Type Generator::bufferType() {
  if (Dice.oneIn(3))
    return U32;
  if (Dice.oneIn(6) && uses(Feature::PackedStructs)) {
    const std::vector<Type> Members = {U8, plainIntegerType(), I16};
    return structType(fileScopeName("Record"), Members, /*IsPacked=*/true);
  }
  if (Dice.oneIn(5) && uses(Feature::Vectors)) {
    const unsigned Count = Dice.pick({2, 4});
    return Vectors.emplace_back(vectorType(plainIntegerType(), Count));
  }
  const Type Ty = anyScalarType();
  return Ty->Name.ends_with(")") ? U32 : Ty;
}

void Generator::addRegion(Region Added) {
  Added.Identity = ++NamesMade;
  Here.Regions.push_back(std::move(Added));
}

void Generator::addGridRegions() {
  for (unsigned Left = Dice.between(1, 2); Left > 0; --Left) {
    const unsigned Cells = 3 * GridItems + 16;
    const Type Cell = bufferType();
    addRegion({.Base = addBuffer(freshName("In"), Cell, Cells, Mode::Read),
               .Cells = Cells,
               .Now = {Mode::Read}});
  }
  if (uses(Feature::Tables)) {
    const Type Cell = anyType();
    const unsigned Cells = Dice.between(2, Cell->isScalar() ? 12 : 3);
    const Expr Table =
        addStatic("Table", Cell, Cells,
                  {.Where = Dice.oneIn(3) ? Space::Constant : Space::Global,
                   .Specifiers = "static const ",
                   .Initial = initialCells(Cell, Cells, /*AreExact=*/false),
                   .IsReadOnly = true});
    addRegion({0, Table, Table, false, Cells, 0, {Mode::Read}});
  }

  const auto AddOutput = [&](const Type &Cell, Region Added) {
    const bool IsOwn = Added.CellsPerItem > 0;
    if (Dice.oneIn(3) && uses(Feature::GlobalVariables))
      Added.Base = Added.StaticBase = addStatic(
          "Global", Cell, Added.Cells,
          {.Where = Space::Global,
           .Specifiers = IsOwn && Dice.oneIn(3) ? "static " : "",
           .Initial = initialCells(Cell, Added.Cells, /*AreExact=*/true)});
    else
      Added.Base = addBuffer(freshName("Out"), Cell, Added.Cells,
                             IsOwn ? Mode::Own : Mode::Updates);
    Added.Now = IsOwn ? ownMode(Added) : nextMode(Added);
    addRegion(Added);
  };
  for (unsigned Left = Dice.between(1, 2); Left > 0; --Left) {
    const unsigned Width = Dice.between(1, 4);
    AddOutput(bufferType(),
              {.Cells = Width * GridItems, .CellsPerItem = Width});
  }
  for (unsigned Left = Dice.below(3); Left > 0 && has(Feature::Atomics);
       --Left) {
    const Type Cell = Dice.oneIn(3) && has(Feature::FloatAtomics)
                          ? Dice.pick({F32, F64})
                          : plainIntegerType();
    AddOutput(Cell, {.Cells = Dice.pick({1U, 3U, 16U, 61U})});
  }
}

void Generator::addGroupRegions() {
  size_t LocalBytesLeft = MostLocalBytes;
  if (has(Feature::Barriers) || has(Feature::LocalMemory))
    for (unsigned Left = Dice.between(1, 3); Left > 0; --Left)
      addGroupRegion(LocalBytesLeft);
}

void Generator::addGroupRegion(size_t &LocalBytesLeft) {
  Region Added = {.IsPerGroup = true};
  if (!Dice.oneIn(3) || !has(Feature::Barriers))
    Added.CellsPerItem = Dice.pick({1, 1, 2, 3});
  Added.Cells = Added.CellsPerItem > 0 ? Added.CellsPerItem * GroupItems
                                       : Dice.pick({1U, 1U, 5U, 16U, 70U});
  const bool IsDynamic = Made.DynamicBytes == 0 && Dice.oneIn(2) &&
                         has(Feature::DynamicLocalMemory);
  const bool IsSlice = Dice.oneIn(6) || !has(Feature::LocalMemory);
  Type Cell = IsSlice || IsDynamic || !Dice.oneIn(3) ? bufferType() : anyType();
  if (Added.CellsPerItem == 0 && Dice.oneIn(3) && has(Feature::FloatAtomics))
    Cell = Dice.pick({F32, F64});
  // Otherwise it could never change.
  if (Added.CellsPerItem == 0 && Cell->Kind == TypeInfo::Float &&
      (Cell->Width < 32 || !has(Feature::FloatAtomics)))
    Cell = U32;

  const size_t Bytes = Cell->Size * Added.Cells;
  if (IsSlice) {
    const Expr All = addBuffer(
        freshName("Slices"), Cell, Added.Cells * volumeOf(Made.Groups),
        Added.CellsPerItem > 0 ? Mode::Own : Mode::Updates);
    Added.Base = declare(
        addressOf(element(All, Here.Position.Group * Added.Cells)), "Slice");
    Added.Now = nextMode(Added);
    return addRegion(Added);
  }
  if (Bytes > LocalBytesLeft)
    return;
  LocalBytesLeft -= Bytes;
  uses(Feature::LocalMemory);
  VariableInfo Storage = {.Where = Space::Local,
                          .Specifiers =
                              "[[clang::loader_uninitialized]] static "};
  if (IsDynamic && uses(Feature::DynamicLocalMemory)) {
    Storage.Specifiers = "extern ";
    Made.DynamicBytes = Bytes;
  } else if (Dice.oneIn(2) && uses(Feature::InitializedLocalMemory)) {
    Storage.Specifiers = "static ";
    Storage.Initial = initialCells(Cell, Added.Cells, /*AreExact=*/true);
  }
  Added.Base = Added.StaticBase = addStatic("Tile", Cell, Added.Cells, Storage);
  if (!Storage.Initial)
    return fillRegion(Added);
  Added.Now = nextMode(Added);
  addRegion(Added);
}

void Generator::fillRegion(Region Filled) {
  const auto Fill = [&](const Expr &Index) {
    const Expr Cell = element(Filled.Base, Index);
    if (Filled.CellsPerItem == 0 && Cell->Ty->Kind == TypeInfo::Float)
      emit(assign(Cell, summable(Cell->Ty)));
    else
      store(Cell);
  };
  if (Filled.CellsPerItem == 0) {
    countedLoop(Here.Position.Local, constant(U32, Filled.Cells),
                Here.Position.Items, Fill);
    emit({Stmt::Barrier});
    Filled.Now = nextMode(Filled);
    return addRegion(Filled);
  }
  Filled.Now = ownMode(Filled);
  if (Filled.CellsPerItem == 1)
    Fill(ownIndex(Filled, nullptr));
  else
    countedLoop(constant(U32, 0), constant(U32, Filled.CellsPerItem), nullptr,
                [&](const Expr &Which) { Fill(ownIndex(Filled, Which)); });
  addRegion(Filled);
}

} // namespace offload::test::generated
