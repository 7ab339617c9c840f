// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Barriers, and the operations of a group or a sub-group.

#include "BuiltIns.h"

namespace fakeze::spirv {
namespace {

using namespace spv;
using Team = std::span<Subgroup>;

/// The variant is the group operation, and the literal the identity.
void foldTeam(const Step &S, Team Members) {
  std::optional<uint64_t> Sum;
  for (const Subgroup &Lanes : Members)
    Lanes.produce(S, [&](unsigned Lane) {
      const uint64_t Own = Lanes.row(S.In[0])[Lane];
      const uint64_t Before = Sum.value_or(S.Literal);
      Sum = Sum ? S.Combine(S.Out.Bits, *Sum, Own, 0) : Own;
      return S.Variant == GroupOperationExclusiveScan ? Before : *Sum;
    });
  if (S.Variant != GroupOperationInclusiveScan &&
      S.Variant != GroupOperationExclusiveScan)
    for (const Subgroup &Lanes : Members)
      Lanes.produce(S, [&](unsigned) { return *Sum; });
}

/// The literal is the size of a cluster.
void foldClusters(const Step &S, Subgroup &Lanes) {
  const LaneMask All = Lanes.Active;
  for (unsigned First = 0; First < MaxLanes; First += S.Literal) {
    Lanes.Active = All & lowBits(S.Literal) << First;
    foldTeam(S, {&Lanes, 1});
  }
  Lanes.Active = All;
}

/// Gives junk unless all name the same active work-item of the team.
void broadcastInTeam(const Step &S, Team Members) {
  const Subgroup &First = Members.front();
  const uint64_t Named = First.row(S.In[1])[std::countr_zero(First.Active)];
  bool Agree = true;
  uint64_t Found = Junk;
  for (const Subgroup &Lanes : Members)
    Lanes.forLanes([&](unsigned Lane) {
      Agree &= Lanes.row(S.In[1])[Lane] == Named;
      if (Lanes.itemOf(Lane) - First.itemOf(0) == Named)
        Found = Lanes.row(S.In[0])[Lane];
    });
  for (const Subgroup &Lanes : Members)
    Lanes.produce(S, [&](unsigned) { return Agree ? Found : Junk; });
}

template <Collective Together> void inSubgroup(const Step &S, Subgroup &Lanes) {
  Together(S, {&Lanes, 1});
}

void requireWholeSubgroup(const Step &S, Subgroup &Lanes) {
  if (Lanes.Active != Lanes.Present)
    Lanes.fail(S, std::countr_zero(Lanes.Present & ~Lanes.Active),
               "a work-item does not reach a barrier or group operation of its "
               "sub-group");
}

void shuffleLanes(const Step &S, Subgroup &Lanes) {
  Lanes.produce(S, [&](unsigned Lane) {
    const uint64_t From = Lanes.row(S.In[1])[Lane];
    return From < MaxLanes && (Lanes.Active >> From & 1) != 0
               ? Lanes.row(S.In[0])[From]
               : Junk;
  });
}

void castBallot(const Step &S, Subgroup &Lanes) {
  uint64_t Votes = 0;
  Lanes.forLanes(
      [&](unsigned Lane) { Votes |= Lanes.row(S.In[0])[Lane] << Lane; });
  Lanes.produce(S, [&](unsigned) { return Votes; });
}

void findFirstLane(const Step &S, Subgroup &Lanes) {
  Lanes.produce(S, [&](unsigned) { return std::countr_zero(Lanes.Active); });
}

bool isNonUniform(const Instruction &I) {
  return I.Opcode >= OpGroupNonUniformElect &&
         I.Opcode <= OpGroupNonUniformQuadSwap;
}

/// Or else its sub-group, all of which it needs unless it is non-uniform.
bool spansGroup(Translator &T, const Instruction &I) {
  const uint64_t Scope = T.Source.requiredLiteral(I[0]);
  if (Scope == ScopeWorkgroup && !isNonUniform(I))
    return true;
  if (Scope != ScopeSubgroup)
    throw BuildFailure{"OpenCL does not allow the execution scope " +
                       std::to_string(Scope) + " there"};
  if (!isNonUniform(I))
    T.emit({.Run = requireWholeSubgroup});
  return false;
}

void translateBarrier(Translator &T, const Instruction &I) {
  // One thread runs all the work-items of a launch.
  const uint64_t MemoryScope =
      T.Source.literal(I[1]).value_or(ScopeCrossDevice);
  if (MemoryScope == ScopeCrossDevice || MemoryScope == ScopeDevice)
    emitFence(T);
  if (spansGroup(T, I))
    T.meet(nullptr, {});
}

/// Runs the step on each scalar of \p Inputs, in the instruction's scope.
template <Collective Together>
void defineTogether(Translator &T, const Instruction &I, const Value &Inputs,
                    Step Each) {
  const bool IsOfGroup = spansGroup(T, I);
  if (!Each.Run)
    Each.Run = inSubgroup<Together>;
  Value Made;
  for (const Scalar Input : Inputs) {
    Each.In[0] = Input;
    Each.Out = Made.emplace_back(T.newScalar(Input.Bits));
    if (IsOfGroup)
      T.meet(Together, Each);
    else
      T.emit(Each);
  }
  T.define(I.Result, Made);
}

enum class Identity { Zero, One, Ones, Least, Most, RealOne, Below, Above };

uint64_t identityOf(Identity Which, unsigned Bits) {
  // clang-format off
  switch (Which) {
  case Identity::Zero: return 0;
  case Identity::One: return 1;
  case Identity::Ones: return lowBits(Bits);
  case Identity::Least: return signBit(Bits);
  case Identity::Most: return signBit(Bits) - 1;
  case Identity::RealOne: return encodeReal(1, Bits);
  case Identity::Below: return signBit(Bits) | infinityOf(Bits);
  case Identity::Above: return infinityOf(Bits);
  }
  // clang-format on
  return Junk;
}

void translateFold(Translator &T, const Instruction &I, Combiner Combine,
                   Identity Neutral) {
  Step Each = {.Literal = identityOf(Neutral, T.resultBits(I)),
               .Variant = I[1],
               .Combine = Combine};
  if (I[1] == GroupOperationClusteredReduce) {
    Each.Run = foldClusters;
    Each.Literal = T.Source.requiredLiteral(I[3]);
    if (!std::has_single_bit(Each.Literal) ||
        Each.Literal > T.Code.SubgroupSize)
      throw BuildFailure{"a cluster must be a power of two in a sub-group"};
  } else if (I[1] > GroupOperationClusteredReduce) {
    lack("the group operation " + std::to_string(I[1]));
  }
  defineTogether<foldTeam>(T, I, T.valueOf(I[2]), Each);
}

template <Identity Neutral, typename Fn> constexpr Rule::Action folding(Fn) {
  return [](Translator &T, const Instruction &I) {
    translateFold(T, I, Lanewise<Fn>::combine, Neutral);
  };
}

template <typename Fn> constexpr Rule::Action voting(Fn) {
  return [](Translator &T, const Instruction &I) {
    defineTogether<foldTeam>(
        T, I, T.valueOf(I[1]),
        {.Variant = GroupOperationReduce, .Combine = Lanewise<Fn>::combine});
  };
}

void translateBroadcast(Translator &T, const Instruction &I) {
  constexpr auto AddAxis = [](Unsigned Outer, Unsigned Own, Unsigned Size) {
    return Own < Size && Outer < UINT32_MAX ? Outer * Size + Own : Junk;
  };
  const Value &Ids = T.valueOf(I[2]);
  if (Ids.empty() || Ids.size() > Shape().size())
    throw BuildFailure{"a local id must have one to three components"};
  Scalar Linear = Ids.back();
  for (size_t Axis = Ids.size() - 1; Axis-- > 0;)
    Linear = T.compute(64, AddAxis, Linear, Ids[Axis],
                       builtInScalar(T, BuiltInWorkgroupSize, Axis));
  defineTogether<broadcastInTeam>(T, I, T.valueOf(I[1]),
                                  {.In = {Scalar(), Linear}});
}

Scalar ownLane(Translator &T) {
  return builtInScalar(T, BuiltInSubgroupLocalInvocationId);
}

Scalar firstLane(Translator &T) { return T.emit(32, {.Run = findFirstLane}); }

Value shuffled(Translator &T, Value From, Scalar Lane) {
  for (Scalar &Each : From)
    Each = T.emit(Each.Bits, {.Run = shuffleLanes, .In = {Each, Lane}});
  return From;
}

/// The lambda gives the lane to read for the own lane and the operand.
template <typename Fn> constexpr Rule::Action shuffling(Fn) {
  return [](Translator &T, const Instruction &I) {
    spansGroup(T, I);
    T.define(I.Result,
             shuffled(T, T.valueOf(I[1]),
                      T.compute(64, Fn(), ownLane(T), T.scalarOf(I[2]))));
  };
}

void broadcastFirst(Translator &T, const Instruction &I) {
  spansGroup(T, I);
  T.define(I.Result, shuffled(T, T.valueOf(I[1]), firstLane(T)));
}

void elect(Translator &T, const Instruction &I) {
  spansGroup(T, I);
  T.define(I.Result, T.compute(1, ops::Equal, ownLane(T), firstLane(T)));
}

void allEqual(Translator &T, const Instruction &I) {
  const Handler Compare = T.Source.typeOf(I[1]).component().Kind == OpTypeFloat
                              ? handlerOf(ops::FEqual)
                              : handlerOf(ops::Equal);
  const Value &Own = T.valueOf(I[1]);
  const Value First = shuffled(T, Own, firstLane(T));
  Scalar Equal = T.constant(1, 1);
  for (size_t Index = 0; Index < Own.size(); ++Index)
    Equal = T.compute(
        1, ops::And, Equal,
        T.emit(1, {.Run = Compare, .In = {Own[Index], First[Index]}}));
  defineTogether<foldTeam>(
      T, I, {Equal},
      {.Variant = GroupOperationReduce, .Combine = combinerOf(ops::And)});
}

void ballot(Translator &T, const Instruction &I) {
  spansGroup(T, I);
  const Scalar None = T.constant(0, 32);
  const Scalar Votes =
      T.emit(32, {.Run = castBallot, .In = {T.scalarOf(I[1])}});
  T.define(I.Result, Value{Votes, None, None, None});
}

/// The lambda gets a ballot's first word, the own lane and the number of lanes.
template <typename Fn> constexpr Rule::Action readingBallot(Fn) {
  return [](Translator &T, const Instruction &I) {
    spansGroup(T, I);
    const Scalar Lane = I.Opcode == OpGroupNonUniformBallotBitExtract
                            ? T.scalarOf(I[2])
                            : ownLane(T);
    const bool Counts = I.Opcode == OpGroupNonUniformBallotBitCount;
    T.define(I.Result, T.emit(T.resultBits(I),
                              {.Run = Lanewise<Fn>::run,
                               .In = {T.scalarOf(I[Counts ? 2 : 1]), Lane,
                                      builtInScalar(T, BuiltInSubgroupSize)},
                               .Variant = Counts ? I[1] : 0}));
  };
}

constexpr auto VoteOfLane = [](Unsigned Votes, Unsigned Lane, Unsigned Size) {
  return Lane < Size ? Votes >> Lane : Junk;
};
constexpr auto CountVotes = [](Unsigned Votes, Unsigned Lane, Unsigned Size,
                               const Step &S) {
  const Unsigned End = S.Variant == GroupOperationReduce
                           ? Size
                           : Lane + (S.Variant == GroupOperationInclusiveScan);
  return std::popcount(Votes & lowBits(End));
};
constexpr auto FirstVote = [](Unsigned Votes, Unsigned, Unsigned Size) {
  Votes &= lowBits(Size);
  return Votes != 0 ? std::countr_zero(Votes) : Junk;
};
constexpr auto LastVote = [](Unsigned Votes, Unsigned, Unsigned Size) {
  Votes &= lowBits(Size);
  return Votes != 0 ? std::bit_width(Votes) - 1 : Junk;
};

constexpr Rule GroupRules[] = {
    {OpControlBarrier, translateBarrier},
    {OpGroupAll, voting(ops::And)},
    {OpGroupAny, voting(ops::Or)},
    {OpGroupBroadcast, translateBroadcast},
    {OpGroupIAdd, folding<Identity::Zero>(ops::Add)},
    {OpGroupUMin, folding<Identity::Ones>(ops::UMin)},
    {OpGroupUMax, folding<Identity::Zero>(ops::UMax)},
    {OpGroupSMin, folding<Identity::Most>(ops::SMin)},
    {OpGroupSMax, folding<Identity::Least>(ops::SMax)},
    {OpGroupFAdd, folding<Identity::Zero>(ops::FAdd)},
    {OpGroupFMin, folding<Identity::Above>(ops::FMin)},
    {OpGroupFMax, folding<Identity::Below>(ops::FMax)},

    {OpGroupNonUniformElect, elect},
    {OpGroupNonUniformAll, voting(ops::And)},
    {OpGroupNonUniformAny, voting(ops::Or)},
    {OpGroupNonUniformAllEqual, allEqual},
    {OpGroupNonUniformBroadcast, translateBroadcast},
    {OpGroupNonUniformBroadcastFirst, broadcastFirst},
    {OpGroupNonUniformBallot, ballot},
    {OpGroupNonUniformInverseBallot, readingBallot(VoteOfLane)},
    {OpGroupNonUniformBallotBitExtract, readingBallot(VoteOfLane)},
    {OpGroupNonUniformBallotBitCount, readingBallot(CountVotes)},
    {OpGroupNonUniformBallotFindLSB, readingBallot(FirstVote)},
    {OpGroupNonUniformBallotFindMSB, readingBallot(LastVote)},
    {OpGroupNonUniformShuffle,
     shuffling([](Unsigned, Unsigned Lane) { return Lane; })},
    {OpGroupNonUniformShuffleXor, shuffling(ops::Xor)},
    {OpGroupNonUniformShuffleUp, shuffling(ops::Subtract)},
    {OpGroupNonUniformShuffleDown, shuffling(ops::Add)},
    {OpGroupNonUniformIAdd, folding<Identity::Zero>(ops::Add)},
    {OpGroupNonUniformIMul, folding<Identity::One>(ops::Multiply)},
    {OpGroupNonUniformUMin, folding<Identity::Ones>(ops::UMin)},
    {OpGroupNonUniformUMax, folding<Identity::Zero>(ops::UMax)},
    {OpGroupNonUniformSMin, folding<Identity::Most>(ops::SMin)},
    {OpGroupNonUniformSMax, folding<Identity::Least>(ops::SMax)},
    {OpGroupNonUniformFAdd, folding<Identity::Zero>(ops::FAdd)},
    {OpGroupNonUniformFMul, folding<Identity::RealOne>(ops::FMultiply)},
    {OpGroupNonUniformFMin, folding<Identity::Above>(ops::FMin)},
    {OpGroupNonUniformFMax, folding<Identity::Below>(ops::FMax)},
    {OpGroupNonUniformBitwiseAnd, folding<Identity::Ones>(ops::And)},
    {OpGroupNonUniformBitwiseOr, folding<Identity::Zero>(ops::Or)},
    {OpGroupNonUniformBitwiseXor, folding<Identity::Zero>(ops::Xor)},
    {OpGroupNonUniformLogicalAnd, folding<Identity::Ones>(ops::And)},
    {OpGroupNonUniformLogicalOr, folding<Identity::Zero>(ops::Or)},
    {OpGroupNonUniformLogicalXor, folding<Identity::Zero>(ops::Xor)},
};

} // namespace

std::span<const Rule> groupRules() { return GroupRules; }

} // namespace fakeze::spirv
