// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Shared memory: who may reach which cell, and the barriers that change that.

#include "kernels/generated/generator/Generator.h"

#include <algorithm>

namespace offload::test::generated {

Mode Generator::ownMode(const Region &For) {
  const unsigned Owners = For.Cells / For.CellsPerItem;
  Mode Own = {Mode::Own,
              Dice.pick({Mode::Interleaved, Mode::Interleaved, Mode::Blocked,
                         Mode::Blocked, Mode::Reversed, Mode::Rotated,
                         Mode::Transposed})};
  if (Own.Layout == Mode::Rotated || Own.Layout == Mode::Transposed)
    Own.Number = Dice.between(2, 16);
  while (Own.Layout == Mode::Transposed && Owners % Own.Number != 0)
    --Own.Number;
  return Own;
}

Mode Generator::nextMode(const Region &For) {
  const Type &Cell = For.cellType();
  const bool IsFloat = Cell->Kind == TypeInfo::Float;
  const bool IsSmall = For.CellsPerItem == 0;
  if (For.IsPerGroup) {
    if (For.Now.Use != Mode::Read && For.Now.Use != Mode::Closed &&
        !Dice.oneIn(4))
      return {Mode::Read};
    const bool MayUpdate =
        IsFloat ? IsSmall : Cell->isPlainInteger() && has(Feature::Atomics);
    if (!IsSmall && (!MayUpdate || !Dice.oneIn(3)))
      return ownMode(For);
    if (!MayUpdate || (!IsFloat && IsSmall && Dice.oneIn(3)))
      return {.Use = Mode::Leader,
              .Number = Dice.oneIn(2) ? 0 : Dice.below(GroupItems)};
  }
  if (IsFloat)
    return {.Use = Mode::Updates,
            .Update = Dice.pick({Op::Add, Op::Add, Op::Minimum, Op::Maximum})};
  if (For.Cells > 1 && Dice.oneIn(5))
    return {Mode::Tickets};
  return {.Use = Mode::Updates,
          .Update = Dice.pick({Op::Add, Op::Add, Op::Xor, Op::And, Op::Or,
                               Op::Minimum, Op::Maximum, Op::Multiply})};
}

void Generator::changeModes() {
  for (Region &Each : Here.Regions)
    if (Each.IsPerGroup && !Here.HasFixedModes && !Dice.oneIn(5))
      Each.Now = nextMode(Each);
}

void Generator::closeGroupRegions() {
  for (Region &Each : Here.Regions)
    if (Each.IsPerGroup)
      Each.Now = {};
}

std::vector<Region>
Generator::regionsIn(std::initializer_list<Mode::Uses> Uses) const {
  std::vector<Region> Found = Here.Regions;
  std::erase_if(Found, [&](const Region &Each) {
    return std::ranges::count(Uses, Each.Now.Use) == 0;
  });
  return Found;
}

/// \p Which picks among a work-item's cells; null stands for the first.
Expr Generator::ownIndex(const Region &In, const Expr &Which) {
  const Type Ty = indexType();
  const Ids &Position = Here.Position;
  const unsigned Owners = In.Cells / In.CellsPerItem, Number = In.Now.Number;
  const Expr Extent =
      Dice.oneIn(2)
          ? constant(Ty, Owners)
          : convert(Ty, In.IsPerGroup ? Position.Items : Position.Total);
  Expr Owner = convert(Ty, In.IsPerGroup ? Position.Local : Position.Id);
  switch (In.Now.Layout) {
  case Mode::Interleaved:
    return Which ? convert(Ty, Which) * Extent + Owner : Owner;
  case Mode::Blocked:
    break;
  case Mode::Reversed:
    Owner = Extent - 1 - Owner;
    break;
  case Mode::Rotated:
    Owner = (Owner + Number) % Extent;
    break;
  case Mode::Transposed:
    Owner = Owner % Number * (Owners / Number) + Owner / Number;
    break;
  }
  if (In.CellsPerItem > 1)
    Owner = Owner * In.CellsPerItem;
  return Which ? Owner + convert(Ty, Which) : Owner;
}

Expr Generator::anyIndex(const Region &In, Sameness Same, int Depth) {
  if (Same != Varying || In.Cells == 1 || Dice.oneIn(4))
    return index(In.Cells, Same, Depth);
  const Type Ty = indexType();
  const bool IsLocal = In.IsPerGroup || Dice.oneIn(5);
  const unsigned Last = (IsLocal ? GroupItems : GridItems) - 1;
  const Expr Plain = IsLocal ? Here.Position.Local : Here.Position.Id;
  const Expr Id = convert(Ty, Plain);
  const unsigned Near = Dice.between(1, 9), Stride = Dice.between(2, 3);
  const unsigned Width = Dice.pick({2, 7, 8, 16, 24});
  const Expr Raised =
      apply(Op::Maximum, {convert(I32, Plain) - Near, constant(I32, 0)});
  const Expr Lowered =
      select(isLess(Id + Near, Last), Id + Near, constant(Ty, Last));
  const auto [Index, Largest] = Dice.pick<std::pair<Expr, unsigned>>(
      {{Id, Last},
       {Id, Last},
       {Id + Near, Last + Near},
       {Id + convert(Ty, below(4, Sameness::Group, Depth - 1)), Last + 3},
       {constant(Ty, Last) - Id, Last},
       {Id * Stride, Last * Stride},
       {Id ^ Near, Last | 15},
       {Id / Width, Last / Width},
       {Id % Width, Width - 1},
       {Raised, Last},
       {Lowered, Last}});
  return Largest < In.Cells ? Index : Index % In.Cells;
}

Expr Generator::cellOf(const Region &In, Sameness Same, int Depth) {
  if (In.Now.Use != Mode::Own)
    return element(In.Base, anyIndex(In, Same, Depth));
  const Expr Which =
      In.CellsPerItem == 1 ? nullptr : index(In.CellsPerItem, Varying, Depth);
  return element(In.Base, ownIndex(In, Which));
}

bool Generator::tryRegionLoad() {
  const auto Regions = regionsIn({Mode::Read, Mode::Own, Mode::SingledOut});
  if (!Regions.empty())
    keep(cellOf(Dice.pick(Regions)));
  return !Regions.empty();
}

bool Generator::tryRegionStore() {
  const auto Regions = regionsIn({Mode::Own, Mode::SingledOut});
  if (!Regions.empty())
    store(partOf(cellOf(Dice.pick(Regions)), nullptr, Varying, 1));
  return !Regions.empty();
}

bool Generator::tryLeader() {
  const auto Regions = regionsIn({Mode::Leader});
  if (Regions.empty())
    return false;
  const Region Led = Dice.pick(Regions);
  emit({Stmt::If, isEqual(Here.Position.Local, Led.Now.Number),
        arm(Varying, [&] {
          std::ranges::find(Here.Regions, Led.Identity, &Region::Identity)
              ->Now = {Mode::SingledOut};
          store(cellOf(Led));
          if (Dice.oneIn(3))
            statement();
        })});
  return true;
}

bool Generator::tryBarrier() {
  if (Here.Together != Sameness::Group || !uses(Feature::Barriers))
    return false;
  // Without these accesses, a barrier that is missing would rarely show.
  for (const Region &Each : regionsIn({Mode::Own}))
    if (Each.IsPerGroup && Dice.oneIn(2))
      store(cellOf(Each));
  if (Dice.oneIn(2) && Here.Depth < 5)
    tryLeader();
  if (Dice.oneIn(2))
    tryAtomicUpdate();
  const std::vector<Mode> Before = Here.modes();
  emit({Stmt::Barrier});
  changeModes();
  for (size_t I = 0; I < Before.size(); ++I)
    if (const Region Each = Here.Regions[I];
        Each.Now.Use == Mode::Read && Before[I].Use != Mode::Read)
      absorb(cellOf(Each));
  return true;
}

bool Generator::tryDivergentBarriers() {
  if (Here.Together != Sameness::Group || !has(Feature::Barriers) ||
      !uses(Feature::DivergentBarriers))
    return false;
  const Expr Condition = condition(Dice.pick({Sameness::Warp, Varying}));
  const std::vector<Region> Before = Here.Regions;
  changeModes();
  const std::vector<Region> After = Here.Regions;
  // The reference runs one arm after the other, so they must not exchange data
  // across their barriers.
  const bool StartsClosed = Dice.oneIn(2);
  const auto Fill = [&] {
    Here.Regions = Before;
    if (StartsClosed)
      closeGroupRegions();
    statement();
    emit({Stmt::Barrier});
    Here.Regions = After;
    if (!StartsClosed)
      closeGroupRegions();
    statement();
  };
  emit({Stmt::If, Condition, arm(Varying, Fill), arm(Varying, Fill)});
  return true;
}

// Those that leave it touch nothing of the group's again, so the others go on
// as if they had ended.
void Generator::loopLeftForGood() {
  const unsigned Trips = Dice.between(2, 4);
  Stmt Loop = newLoop(Stmt::For);
  Loop.Declared = newVariable("I", U32);
  const Expr Counter = nameOf(Loop.Declared);
  Loop.Start = constant(U32, 0);
  Loop.Value = isLess(Counter, declare(below(Trips + 1), "N"));
  Loop.Step = increment(Counter);
  Here.Mask = nullptr;
  StatementsLeft = 5;
  Loop.Body = nested([&] {
    enterLoop(Loop, Sameness::Group, Trips);
    for (Target &Each : Here.Targets)
      if (Each.Jump.Text == "break")
        Each.Needs = Varying;
    Here.Names.push_back({Counter, Sameness::Group});
    tryJump();
    tryBarrier();
    statements();
  });
  emit(std::move(Loop));
  if (Dice.oneIn(3) && uses(Feature::DivergentBarriers))
    emit({Stmt::Barrier});
}

bool Generator::tryStrideLoop() {
  std::vector<Region> Regions = regionsIn({Mode::Read, Mode::Own});
  std::erase_if(Regions, [](const Region &Each) {
    return Each.Now.Layout != Mode::Interleaved;
  });
  if (Regions.empty() || Here.Repeats * 4 > MostRepeats ||
      !uses(Feature::StrideLoops))
    return false;
  const Region Walked = Dice.pick(Regions);
  const Ids &Position = Here.Position;
  const Type Ty = indexType();
  const unsigned Most =
      std::min(Walked.Cells, 4 * (Walked.IsPerGroup ? GroupItems : GridItems));
  Stmt Loop = newLoop(Stmt::For);
  Loop.Declared = newVariable("I", Ty);
  const Expr Index = nameOf(Loop.Declared);
  Loop.Start = convert(Ty, Walked.IsPerGroup ? Position.Local : Position.Id);
  Loop.Value = isLess(Index, Most - Dice.below(Most / 4 + 1));
  Loop.Step = advance(
      Index, convert(Ty, Walked.IsPerGroup ? Position.Items : Position.Total));
  Loop.Body = nested([&] {
    enterLoop(Loop, Varying, 4);
    const Expr Cell = element(Walked.Base, Index);
    const bool IsOwn = Walked.Now.Use == Mode::Own;
    Here.Names.push_back({Index});
    Here.Names.push_back({Cell, Varying, IsOwn});
    IsOwn ? store(Cell) : absorb(Cell);
    if (Dice.oneIn(2))
      statement();
  });
  emit(std::move(Loop));
  return true;
}

} // namespace offload::test::generated
