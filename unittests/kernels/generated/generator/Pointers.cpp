// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Pointers into any address space, and copies of bytes.

#include "kernels/generated/generator/Generator.h"

#include <algorithm>

namespace offload::test::generated {
namespace {

Expr generic(const Expr &Pointer) {
  return convert(pointerType(Pointer->Ty->Element), Pointer);
}

/// Integers in a row, all of which a work-item may reach.
struct Run {
  Expr Start;
  size_t Bytes;
  bool IsWritable;
};

Expr byteAt(const Run &In, const Expr &Offset) {
  return addressOf(element(
      convert(pointerType(U8, In.Start->Ty->PointsInto), In.Start), Offset));
}

} // namespace

Expr Generator::pointerTo(const Type &Ty) {
  std::vector<Expr> Places;
  for (unsigned Tries = Dice.between(1, 8); Tries > 0 && Places.size() < 3;
       --Tries)
    if (const Expr Place = writablePlace(Ty);
        Place && isSame(Place->Ty, Ty) && isAddressable(Place))
      Places.push_back(Place);
  if (Places.empty() || (Places.size() == 1 && Dice.oneIn(2)))
    Places.push_back(declareWritable(value(Ty, Varying, 1)));
  Expr Pointer;
  for (const Expr &Place : Places) {
    const Expr Next = generic(addressOf(Place));
    Pointer =
        Pointer ? select(condition(anySameness(), 0), Next, Pointer) : Next;
  }
  return Pointer;
}

void Generator::useThrough(const Expr &Pointer, bool IsWritable) {
  const Expr Place = pointee(Pointer);
  Here.Names.push_back({Place, Varying, IsWritable});
  absorb(Place);
  if (IsWritable)
    store(partOf(Place, nullptr, Varying, 1));
}

bool Generator::tryPointer() {
  const bool IsWritable = !Dice.oneIn(4);
  const Expr Place =
      IsWritable ? writablePlace(nullptr) : readablePlace(nullptr, Varying, 1);
  if (!Place || !isAddressable(Place) || !uses(Feature::Pointers))
    return false;
  const auto Fill = [&] {
    Here.HasFixedModes = true;
    // Half of them keep their address space, and the others may have any.
    const bool IsGeneric = Dice.oneIn(2);
    Expr Value = IsGeneric ? generic(addressOf(Place)) : addressOf(Place);
    const Type Ty = Value->Ty;
    const bool MayBeNull = Dice.oneIn(4);
    const Expr Other = MayBeNull   ? nullPointer(Ty)
                       : IsGeneric ? pointerTo(Place->Ty)
                                   : Value;
    Expr Pointer;
    if (Dice.oneIn(4)) {
      const Expr Both = declare(aggregate(arrayType(Ty, 2), {Value, Other}));
      Pointer = element(Both, declare(below(2)));
    } else {
      if (Dice.oneIn(3) && uses(Feature::Structs)) {
        const Type Holder = structType(fileScopeName("Record"), {U8, Ty});
        Pointer = member(declare(aggregate(Holder, {literal(U8), Value})), 1);
      } else {
        Pointer = declare(Value, "Ptr");
      }
      if (Other != Value)
        emit({Stmt::If,
              condition(anySameness()),
              {{Stmt::Evaluate, assign(Pointer, Other)}}});
    }
    if (!MayBeNull)
      useThrough(Pointer, IsWritable);
    statements();
    if (MayBeNull)
      emit({Stmt::If,
            isZero(isZero(Dice.oneIn(2) ? Pointer : generic(Pointer))),
            arm(Varying, [&] { useThrough(Pointer, IsWritable); })});
    if (!uses(Feature::AddressSpaceTests))
      return;
    absorb(builtin(Op::IsPrivate, I32, "__gpu_is_ptr_private",
                   {generic(Pointer)}));
    emit({Stmt::If,
          builtin(Op::IsLocal, I32, "__gpu_is_ptr_local", {generic(Pointer)}),
          arm(Varying, [&] {
            const Type Local = pointerType(Place->Ty, Space::Local);
            useThrough(declare(convert(Local, generic(Pointer)), "Ptr"),
                       IsWritable);
          })});
  };
  emit({Stmt::Nest, nullptr, nested(Fill)});
  return true;
}

bool Generator::tryWalkingPointer() {
  constexpr unsigned Reach = 8;
  std::vector<Region> Regions = regionsIn({Mode::Read, Mode::Own});
  std::erase_if(Regions, [](const Region &Each) {
    return Each.Now.Use == Mode::Own ? Each.Now.Layout == Mode::Interleaved
                                     : Each.Cells <= Reach;
  });
  if (Regions.empty() || Here.Repeats * 4 > MostRepeats ||
      !uses(Feature::StrideLoops))
    return false;
  Region Walked = Dice.pick(Regions);
  const bool IsOwn = Walked.Now.Use == Mode::Own;
  const unsigned Step = IsOwn ? 1 : Dice.between(1, 2);
  const Expr Length = IsOwn ? constant(U32, Walked.CellsPerItem)
                            : below(Reach / 2 + 1, anySameness()) * Step;
  Walked.Cells -= IsOwn ? 0 : Reach;
  const Expr First =
      IsOwn ? ownIndex(Walked, nullptr) : anyIndex(Walked, Varying, 1);
  Stmt Loop = newLoop(Stmt::For);
  Loop.Start = declare(addressOf(element(Walked.Base, First)), "Ptr");
  Loop.Declared = newVariable("Ptr", Loop.Start->Ty);
  const Expr Pointer = nameOf(Loop.Declared);
  const Expr End = declare(addressOf(element(Loop.Start, Length)), "End");
  Loop.Value = apply(Dice.pick({Op::Less, Op::Unequal}), {Pointer, End});
  Loop.Step = advance(Pointer, constant(I32, Step));
  Loop.Body = nested([&] {
    enterLoop(Loop, Varying, 4);
    useThrough(Pointer, IsOwn);
    if (Dice.oneIn(2))
      statement();
  });
  emit(std::move(Loop));
  return true;
}

bool Generator::tryByteCopy() {
  if (!has(Feature::ByteCopies))
    return false;
  std::vector<Run> Runs;
  for (const Name &Each : Here.Names)
    if (const Type &Ty = Each.Place->Ty;
        Ty->Kind == TypeInfo::Array && Ty->Element->isPlainInteger())
      Runs.push_back({addressOf(element(Each.Place, 0)), Ty->Size, true});
  for (Region Each : regionsIn({Mode::Read, Mode::Own})) {
    const bool IsOwn = Each.Now.Use == Mode::Own;
    const unsigned Count =
        !IsOwn ? std::min(Each.Cells, 8U)
               : (Each.Now.Layout == Mode::Interleaved ? 1 : Each.CellsPerItem);
    if (!Each.cellType()->isPlainInteger())
      continue;
    Each.Cells -= IsOwn ? 0 : Count - 1;
    const Expr First =
        IsOwn ? ownIndex(Each, nullptr) : anyIndex(Each, Varying, 1);
    Runs.push_back({addressOf(element(Each.Base, First)),
                    Count * Each.cellType()->Size, IsOwn});
  }
  if (Runs.empty())
    return false;
  const Run To = Dice.pick(Runs), From = Dice.pick(Runs);
  if (!To.IsWritable)
    return false;
  uses(Feature::ByteCopies);

  const unsigned Most = Dice.between(1, std::min(To.Bytes, From.Bytes));
  const Expr Size =
      Dice.oneIn(2) ? constant(U32, Most) : below(Most + 1, anySameness());
  const auto Somewhere = [&](const Run &In) {
    return byteAt(In, index(In.Bytes - Most + 1, Varying, 1));
  };
  if (Dice.oneIn(4))
    emit(builtin(Op::SetBytes, Nothing, "__builtin_memset",
                 {Somewhere(To), value(I32, Varying, 1), Size}));
  else if (To.Start == From.Start || Dice.oneIn(4))
    emit(builtin(Op::MoveBytes, Nothing, "__builtin_memmove",
                 {Somewhere(To), Somewhere(From), Size}));
  else
    emit(builtin(Op::CopyBytes, Nothing, "__builtin_memcpy",
                 {Somewhere(To), Somewhere(From), Size}));
  return true;
}

} // namespace offload::test::generated
