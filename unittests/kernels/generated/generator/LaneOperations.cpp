// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Lane operations, and the ways to come by a mask for them.

#include "kernels/generated/generator/Generator.h"

#include <algorithm>

namespace offload::test::generated {
namespace {

std::string suffixOf(const Type &Ty) {
  return (Ty->Kind == TypeInfo::Float ? "_f" : "_u") +
         std::to_string(Ty->Width);
}

Expr laneId() { return builtin(Op::LaneId, U32, "__gpu_lane_id", {}); }

} // namespace

/// The last operand gives the function its type, and the mask is added.
Expr Generator::laneOperation(Op Kind, const std::string &Name,
                              std::vector<Expr> Operands) {
  const Type Ty = Operands.back()->Ty;
  Operands.insert(Operands.begin(), Here.Mask);
  return builtin(Kind, Kind == Op::MatchAny || Kind == Op::MatchAll ? U64 : Ty,
                 "__gpu_" + Name + suffixOf(Ty), std::move(Operands));
}

Expr Generator::ballot(const Expr &Vote) {
  return builtin(Op::Ballot, U64, "__gpu_ballot", {Here.Mask, Vote});
}

Expr Generator::shuffle(const Expr &Value) {
  const unsigned Distance = 1 << Dice.below(5);
  const Expr Source =
      Dice.pick({laneId() ^ Distance, laneId() + Distance, laneId() - Distance,
                 constant(U32, Dice.below(70)), value(U32, anySameness(), 1)});
  const Expr Width = Dice.oneIn(2) && uses(Feature::ShuffleWidths)
                         ? constant(U32, 1 << Dice.below(6))
                         : builtin(Op::LaneCount, U32, "__gpu_num_lanes", {});
  return builtin(Op::Shuffle, Value->Ty,
                 "__gpu_shuffle_idx" + suffixOf(Value->Ty),
                 {Here.Mask, Source, Value, Width});
}

Type Generator::laneType() { return Dice.pick({U32, U32, U32, U64, F32, F64}); }

Sameness Generator::samenessOfVotes() const {
  return Here.Mask == AllLanes ? Sameness::Warp : Varying;
}

void Generator::adoptMask(const Expr &Mask) {
  Here.Mask = Mask;
  std::erase_if(Here.Targets,
                [](const Target &Each) { return Each.Needs == Varying; });
  if (!tryShuffle() && !tryLaneSum() && !tryVote() && !tryMatch())
    keep(ballot(condition(Varying)));
}

bool Generator::tryVote() {
  if (!Here.Mask || !uses(Feature::Votes))
    return false;
  keep(Dice.oneIn(2) ? ballot(condition(Varying))
                     : laneOperation(Op::ReadFirstLane, "read_first_lane",
                                     {value(laneType())}),
       samenessOfVotes());
  return true;
}

bool Generator::tryMatch() {
  if (!Here.Mask || !uses(Feature::Matches))
    return false;
  const bool IsAll = Dice.oneIn(3);
  Expr Key = below(IsAll ? 2 : 5, IsAll ? anySameness() : Varying);
  if (Dice.oneIn(2))
    Key = convert(U64, Key) << Dice.pick({0, 31, 40});
  keep(IsAll ? laneOperation(Op::MatchAll, "match_all", {Key})
             : laneOperation(Op::MatchAny, "match_any", {Key}),
       IsAll ? samenessOfVotes() : Varying);
  return true;
}

bool Generator::tryShuffle() {
  if (!Here.Mask || !uses(Feature::Shuffles))
    return false;
  keep(shuffle(value(laneType())));
  return true;
}

bool Generator::tryLaneSum() {
  if (!Here.Mask || !uses(Feature::LaneSums))
    return false;
  const Expr Term = summable(laneType());
  if (Dice.oneIn(2))
    keep(laneOperation(Op::LaneSum, "lane_sum", {Term}), samenessOfVotes());
  else
    keep(laneOperation(Op::LaneScan, "lane_scan", {Term}));
  return true;
}

// Each lane writes a cell of its own, and reads that of another.
bool Generator::tryLaneSync() {
  const std::vector<Region> Regions = regionsIn({Mode::Own});
  if (!Here.Mask || Regions.empty() || !uses(Feature::LaneSyncs))
    return false;
  const Region In = Dice.pick(Regions);
  const Expr Own = declare(convert(U32, ownIndex(In, nullptr)));
  // Zero then stands for a lane that takes no part.
  const Expr Other = declare(shuffle(Own + 1));
  const Expr Sync =
      builtin(Op::SyncLanes, Nothing, "__gpu_sync_lane", {Here.Mask});
  store(element(In.Base, Own));
  emit(Sync);
  absorb(element(In.Base, select(Other, Other - 1, Own)));
  emit(Sync);
  return true;
}

bool Generator::tryLaneMask() {
  if (!Here.MayAskLaneMask || !uses(Feature::LaneMask))
    return false;
  if (Here.Depth > 0)
    uses(Feature::NestedLaneMask);
  emit({Stmt::Nest, nullptr, nested([&] {
          const Expr Mask = declare(
              builtin(Op::LaneMask, U64, "__gpu_lane_mask", {}), "Mask");
          absorb(Mask);
          Here.MayAskLaneMask &= has(Feature::NestedLaneMask);
          adoptMask(Mask);
          if (Dice.oneIn(2))
            statement();
        })});
  return true;
}

bool Generator::tryPartialMask() {
  if (!Here.Mask || !uses(Feature::PartialMasks))
    return false;
  const Expr Outer = Here.Mask;
  const auto Within = [&](const Expr &Mask) {
    return Outer == AllLanes ? Mask : Outer & Mask;
  };
  const auto Under = [&](const Expr &Mask) {
    return [this, Mask] {
      adoptMask(Mask);
      statements();
    };
  };
  switch (Dice.below(5)) {
  case 0: {
    const unsigned Size = 2 << Dice.below(4);
    const Expr Tile = constant(U64, lowBits(Size)) << (laneId() & (64 - Size));
    emit({Stmt::Nest, nullptr, nested(Under(declare(Within(Tile), "Mask")))});
    break;
  }
  case 1: {
    if (!uses(Feature::Matches))
      return false;
    const Expr Peers = laneOperation(Op::MatchAny, "match_any", {below(3)});
    emit({Stmt::Nest, nullptr, nested(Under(declare(Peers, "Mask")))});
    break;
  }
  case 2: {
    const unsigned Count = Dice.between(1, 40);
    const bool IsLow = Dice.oneIn(2);
    const Expr Mask = constant(U64, IsLow ? lowBits(Count) : Dice.next());
    emit({Stmt::If,
          IsLow ? isLess(laneId(), Count) : convert(U32, Mask >> laneId()) & 1,
          arm(Varying, Under(Within(Mask)))});
    break;
  }
  default: {
    const Expr Vote = declare(condition(Varying));
    const Expr Mask = declare(ballot(Vote), "Mask");
    emit({Stmt::If, Vote, arm(Varying, Under(Mask)),
          Dice.oneIn(2)
              ? arm(Varying, Under(Within(apply(Op::Complement, {Mask}))))
              : Block()});
  }
  }
  return true;
}

// A ballot in each iteration tells the lanes that stay from those that leave.
bool Generator::tryMaskedLoop() {
  const unsigned Trips = affordableTrips();
  if (!Here.Mask || Trips == 0 || !uses(Feature::PartialMasks))
    return false;
  const Expr Mask = declare(Here.Mask, "Mask");
  const Expr End = declare(below(Trips), "N");
  Stmt Loop = newLoop(Stmt::For);
  Loop.Declared = newVariable("I", U32);
  const Expr Counter = nameOf(Loop.Declared);
  Loop.Start = constant(U32, 0);
  Loop.Step = increment(Counter);
  Loop.Body = nested([&] {
    enterLoop(Loop, Varying, Trips);
    Here.Targets.clear();
    Here.Names.push_back({Counter, Sameness::Group});
    Here.Mask = Mask;
    const Expr Staying = declare(ballot(isLess(Counter, End)), "Mask");
    Stmt Leave = {Stmt::If, isZero(isLess(Counter, End)), nested([&] {
                    Here.MayAskLaneMask = false;
                    if (Dice.oneIn(2))
                      adoptMask(Mask & apply(Op::Complement, {Staying}));
                  })};
    Leave.Body.push_back(
        {.Kind = Stmt::Jump, .Labels = {Loop.Labels[0]}, .Text = "break"});
    emit(std::move(Leave));
    emit({.Kind = Stmt::Evaluate,
          .Value = assign(Mask, Staying),
          .IsEssential = true});
    adoptMask(Mask);
    statements();
  });
  emit(std::move(Loop));
  return true;
}

} // namespace offload::test::generated
