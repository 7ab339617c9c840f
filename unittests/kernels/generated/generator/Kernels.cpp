// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The frame of a kernel: its features, launch, parameters, start and end.

#include "kernels/generated/generator/Generate.h"
#include "kernels/generated/generator/Generator.h"

#include <algorithm>
#include <utility>

namespace offload::test::generated {
namespace {

unsigned dimensionsOf(const Shape &Sizes) {
  return Sizes[2] > 1 ? 3 : 1 + (Sizes[1] > 1);
}

Shape groupSize(Random &Dice, bool IsFlat, bool IsRagged) {
  if (Dice.oneIn(16)) {
    if (IsFlat)
      return {IsRagged ? Dice.between(257, 1023) : 512U << Dice.below(2), 1, 1};
    return IsRagged ? Shape{31, 11, 3} : Shape{32, 32, 1};
  }
  if (IsFlat && IsRagged)
    return {Dice.pick({1U, 2U, 17U, 31U, 33U, 42U, 65U, Dice.between(3, 200),
                       Dice.between(3, 200)}),
            1, 1};
  if (IsFlat)
    return {Dice.pick({32U, 64U, 64U, 96U, 128U, 256U}), 1, 1};
  if (IsRagged)
    return Dice.pick<Shape>(
        {{5, 6, 3},
         {1, 37, 1},
         {33, 2, 1},
         {3, 1, 11},
         {Dice.between(2, 20), Dice.between(2, 5), Dice.between(1, 2)}});
  return Dice.pick<Shape>(
      {{16, 16, 1}, {16, 4, 1}, {32, 2, 2}, {8, 4, 1}, {4, 4, 4}, {2, 32, 1}});
}

} // namespace

Kernel generateKernel(uint64_t Seed, const Features &Without, Features *Used) {
  Generator Maker(Seed, Without);
  Kernel Made = Maker.generate();
  if (Used)
    *Used |= Maker.Used;
  return Made;
}

Generator::Generator(uint64_t Seed, const Features &Without)
    : Dice(Random(Seed).next()), Made{Seed} {
  // With few features, each gets many statements. The rarer ones need these.
  static const Features Common =
      featuresNamed("Branches,Loops,BreakAndContinue,Barriers,LocalMemory,"
                    "Calls,Shuffles,NestedLaneMask,RaggedGroups");
  const unsigned Percent = Dice.pick({20, 35, 50, 80});
  for (size_t I = 0; I < Enabled.size(); ++I)
    Enabled[I] = Dice.below(100) < (Common[I] ? 70 : Percent);
  Enabled &= ~Without;
}

bool Generator::uses(Feature Wanted) {
  if (has(Wanted))
    Used.set(size_t(Wanted));
  return has(Wanted);
}

Kernel Generator::generate() {
  chooseShape();
  std::string Specifiers = "__gpu_kernel ";
  if (Dice.oneIn(2) && uses(Feature::RequiredGroupSize)) {
    const auto [X, Y, Z] = Made.GroupSize;
    Specifiers += "__attribute__((reqd_work_group_size(" + std::to_string(X) +
                  ", " + std::to_string(Y) + ", " + std::to_string(Z) + "))) ";
  }
  Made.Functions.push_back(
      {"kernel" + std::to_string(Made.Seed), Specifiers, Nothing});

  Block Body;
  Output = &Body;
  Here.Together = Sameness::Group;
  Here.Mask = AllLanes;
  Here.MayAskLaneMask = Here.MayEnd = true;
  Here.Position = declareIds();
  Here.Hashes = addBuffer("Hashes", U32, GridItems, Mode::Own);
  Here.Hash =
      declare((Here.Position.Id + 1) * (uint32_t(Dice.next()) | 1), "H");
  addValueParameters();
  addGridRegions();
  addGroupRegions();
  for (StatementsLeft = Dice.between(4, 22); StatementsLeft > 0;)
    statement();
  finishKernel();
  dropUnusedIds(Body, Here.Position);
  Made.Functions[0].Body = std::move(Body);
  return std::move(Made);
}

void Generator::chooseShape() {
  const bool IsFlat = Dice.oneIn(4) || !uses(Feature::Dimensions);
  const bool IsRagged = !Dice.oneIn(4) && uses(Feature::RaggedGroups);
  Made.GroupSize = groupSize(Dice, IsFlat, IsRagged);
  GroupItems = volumeOf(Made.GroupSize);
  const unsigned First = IsFlat ? 0 : Dice.below(3);
  for (unsigned I = 0; I < (IsFlat ? 1 : 3); ++I) {
    const unsigned Room = 400 / (GroupItems * volumeOf(Made.Groups));
    Made.Groups[(First + I) % 3] =
        std::clamp(Dice.between(1, 4), 1U, std::max(Room, 1U));
  }
  Made.Dimensions =
      std::max(dimensionsOf(Made.GroupSize), dimensionsOf(Made.Groups));
  GridItems = GroupItems * volumeOf(Made.Groups);
  MostRepeats = std::clamp(8000 / GridItems, 6U, 40U);
}

Ids Generator::declareIds() {
  const bool HasSuffix = Dice.oneIn(2);
  const auto Ask = [&](Op Kind, const std::string &Name, unsigned Dimension) {
    const std::string Rest = HasSuffix
                                 ? std::string{'_', "xyz"[Dimension], '(', ')'}
                                 : std::string{'(', "012"[Dimension], ')'};
    return node(Kind, U32, "__gpu_" + Name + Rest, {}, Dimension);
  };
  Expr Local, Items, Group, Groups;
  for (unsigned I = Made.Dimensions; I-- > 0;) {
    const Expr ItemId = Ask(Op::ItemId, "thread_id", I);
    const Expr Size = Ask(Op::GroupSize, "num_threads", I);
    const Expr GroupId = Ask(Op::GroupId, "block_id", I);
    const Expr Count = Ask(Op::GroupCount, "num_blocks", I);
    Local = Local ? Local * Size + ItemId : ItemId;
    Items = Items ? Items * Size : Size;
    Group = Group ? Group * Count + GroupId : GroupId;
    Groups = Groups ? Groups * Count : Count;
  }
  const auto Declare = [&](const char *Name, const Expr &Value) {
    const auto Declared = std::make_shared<VariableInfo>(
        VariableInfo{.Name = Name, .Ty = U32, .Specifiers = "const "});
    emit({.Kind = Stmt::Declare, .Value = Value, .Declared = Declared});
    return nameOf(Declared);
  };
  Ids Position = {Declare("Local", Local), Declare("Items", Items),
                  Declare("Group", Group)};
  Position.Id = Declare("Id", Position.Group * Position.Items + Position.Local);
  Position.Total = Declare("Total", Groups * Position.Items);
  return Position;
}

void Generator::dropUnusedIds(Block &Body, const Ids &Position) {
  for (const Expr &Id : {Position.Total, Position.Id, Position.Group,
                         Position.Items, Position.Local}) {
    bool IsUsed = false;
    forEachNode(Body,
                [&](const Node &Each) { IsUsed |= Each.Named == Id->Named; });
    std::erase_if(Body, [&](const Stmt &Each) {
      return !IsUsed && Each.Declared == Id->Named;
    });
  }
}

Expr Generator::addParameter(const Type &Ty, const Expr &Argument,
                             const std::string &Name, bool IsRestricted) {
  const auto Added = std::make_shared<VariableInfo>(
      VariableInfo{.Name = Name, .Ty = Ty, .IsRestricted = IsRestricted});
  Made.Functions[0].Parameters.push_back(Added);
  Made.Arguments.push_back(Argument);
  return nameOf(Added);
}

void Generator::addValueParameters() {
  const auto PlainType = [&] {
    return Dice.oneIn(4) && uses(Feature::Floats) ? Dice.pick({F32, F64})
                                                  : plainIntegerType();
  };
  for (unsigned Left = Dice.between(1, 3); Left > 0; --Left) {
    Type Ty = PlainType();
    if (Dice.oneIn(3) && uses(Feature::Structs)) {
      const std::vector<Type> Members = {Ty, arrayType(PlainType(), 3),
                                         PlainType()};
      Ty = structType(fileScopeName("Record"), Members);
    }
    const Expr Argument = literal(Ty);
    const Expr Added = addParameter(Ty, Argument, freshName("P"));
    const bool IsWritable = Dice.oneIn(3);
    Here.Names.push_back({Added, IsWritable ? anySameness() : Sameness::Group,
                          IsWritable, IsWritable});
  }
}

void Generator::finishKernel() {
  const auto Finish = [&] {
    for (const Name &Each : std::vector(Here.Names))
      if (Each.IsResult)
        absorb(Each.Place);
    storeHash();
  };
  if (Dice.oneIn(2) && has(Feature::Barriers) &&
      uses(Feature::LeavingBarrierLoops)) {
    loopLeftForGood();
    return Finish();
  }
  const auto ReadGroupRegionsAndFinish = [&] {
    const auto IsUnread = [](const Region &Each) {
      return Each.IsPerGroup && Each.Now.Use != Mode::Read;
    };
    if (std::ranges::any_of(Here.Regions, IsUnread) &&
        uses(Feature::Barriers)) {
      emit({Stmt::Barrier});
      for (Region &Each : Here.Regions)
        Each.Now = Each.IsPerGroup ? Mode{Mode::Read} : Each.Now;
    }
    for (const Region &Each : regionsIn({Mode::Read, Mode::Own}))
      if (Each.IsPerGroup || Each.Now.Use == Mode::Own)
        absorb(cellOf(Each));
    Finish();
  };
  if (!Dice.oneIn(4) || !uses(Feature::EarlyReturns))
    return ReadGroupRegionsAndFinish();

  // Those that fail the guard end at once, so the others stay together.
  storeHash();
  Stmt Guard = {Stmt::If, condition(Varying)};
  Block *const Outer = std::exchange(Output, &Guard.Body);
  for (StatementsLeft = 4; StatementsLeft > 0;)
    statement();
  ReadGroupRegionsAndFinish();
  Output = Outer;
  emit(std::move(Guard));
}

void Generator::storeHash() {
  emit(assign(element(Here.Hashes, Here.Position.Id), Here.Hash));
}

} // namespace offload::test::generated
