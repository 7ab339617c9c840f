// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Barriers, shuffles, votes, matches and reductions. Lanes may meet at
// different instructions, and those that have exited are not waited for.

#include "Concat.h"
#include "ptx/Warp.h"

namespace fakecuda::ptx {
namespace {

/// The lane to read, if it is within the segment.
std::optional<unsigned> shuffleSource(Meeting Kind, int Lane, uint64_t Offset,
                                      uint64_t Limits) {
  const int Step = Offset & 31, Segment = Limits >> 8 & 31;
  const int Bound = (Lane & Segment) | (Limits & 31 & ~Segment);
  int Source = (Lane & Segment) | (Step & ~Segment);
  if (Kind == Meeting::ShuffleUp)
    Source = Lane - Step;
  else if (Kind == Meeting::ShuffleDown)
    Source = Lane + Step;
  else if (Kind == Meeting::ShuffleButterfly)
    Source = Lane ^ Step;
  if (Kind == Meeting::ShuffleUp ? Source < Bound : Source > Bound)
    return std::nullopt;
  return Source;
}

uint64_t verdict(Meeting Kind, Tally Votes) {
  if (Kind == Meeting::All)
    return Votes.Against == 0;
  if (Kind == Meeting::Any)
    return Votes.For != 0;
  if (Kind == Meeting::Uniform)
    return Votes.For == 0 || Votes.Against == 0;
  return Votes.For;
}

/// What each member of an exchange brings.
struct Offers {
  LaneMask Members;
  std::array<uint64_t, WarpSize> Values;

  LaneMask matching(uint64_t Value) const {
    LaneMask Found = 0;
    forEachLane(Members, [&](unsigned Lane) {
      Found |= LaneMask{Values[Lane] == Value} << Lane;
    });
    return Found;
  }

  /// The result of an exchange that gives all its members the same.
  uint64_t commonResult(const Instruction &I) const {
    const unsigned First = std::countr_zero(Members);
    switch (I.Collective) {
    case Meeting::Elect:
      return First;
    case Meeting::Ballot:
      return matching(1);
    case Meeting::MatchAll:
      return matching(Values[First]) == Members ? Members : 0;
    case Meeting::Reduce: {
      uint64_t Pair[] = {Values[First], 0};
      forEachLane(Members & (Members - 1), [&](unsigned Lane) {
        Pair[1] = Values[Lane];
        Pair[0] = I.Compute(I.How, Pair);
      });
      return Pair[0];
    }
    default:
      return verdict(I.Collective,
                     {static_cast<uint32_t>(std::popcount(matching(1))),
                      static_cast<uint32_t>(std::popcount(matching(0)))});
    }
  }
};

} // namespace

void Warp::resume(unsigned Lane, uint64_t Value, bool Predicate) {
  Frame &Waiting = *Innermost[Lane];
  const std::vector<uint32_t> &Outputs = Waiting.Next[Lane]++->Outputs;
  if (!Outputs.empty())
    Waiting.Registers[Outputs[0]].Lanes[Lane] = Value;
  if (Outputs.size() > 1)
    Waiting.Registers[Outputs[1]].Lanes[Lane] = Predicate;
  AtBarrier &= ~(1U << Lane);
  AtExchange &= ~(1U << Lane);
  Current = Outermost;
}

LaneMask Warp::awaitedLanes(unsigned Lane) const {
  return awaitedInput(Lane, awaited(Lane).Inputs.size() - 1) & Live;
}

void Warp::exchange(LaneMask Members) {
  const Instruction &I = awaited(std::countr_zero(Members));
  const Meeting Kind = I.Collective;
  Offers Offered = {Members, {}};
  Offered.Values.fill(JunkWord);
  forEachLane(Members, [&](unsigned Lane) {
    Offered.Values[Lane] = awaitedInput(Lane, 0);
  });
  if (Kind >= Meeting::ShuffleIndex && Kind <= Meeting::ShuffleButterfly)
    return forEachLane(Members, [&](unsigned Lane) {
      const std::optional<unsigned> Source = shuffleSource(
          Kind, Lane, awaitedInput(Lane, 1), awaitedInput(Lane, 2));
      resume(Lane, Offered.Values[Source.value_or(Lane)], Source.has_value());
    });
  if (Kind == Meeting::MatchAny)
    return forEachLane(Members, [&](unsigned Lane) {
      resume(Lane, Offered.matching(Offered.Values[Lane]));
    });
  const uint64_t Result = Offered.commonResult(I);
  forEachLane(Members, [&](unsigned Lane) {
    resume(Lane, Result, Kind == Meeting::Elect ? Lane == Result : Result != 0);
  });
}

void Warp::completeExchanges() {
  for (LaneMask Unchecked = AtExchange; Unchecked != 0;) {
    const unsigned First = std::countr_zero(Unchecked);
    const Instruction &Awaited = awaited(First);
    const LaneMask Members = awaitedLanes(First);
    if (!(Members >> First & 1))
      fault(Fault::IllegalInstruction, Awaited, "a lane is not in its mask");
    LaneMask Arrived = 0;
    forEachLane(Members & AtExchange, [&](unsigned Lane) {
      const Instruction &I = awaited(Lane);
      if (I.Collective == Awaited.Collective && I.Compute == Awaited.Compute &&
          awaitedLanes(Lane) == Members)
        Arrived |= 1U << Lane;
    });
    Unchecked &= ~Arrived;
    if (Arrived == Members)
      exchange(Members);
  }
}

std::optional<Arrival> Warp::takeArrival() {
  if (AtBarrier != Live || CountedAt)
    return std::nullopt;
  const unsigned First = std::countr_zero(Live);
  const Instruction &I = awaited(First);
  Arrival Arrived = {static_cast<uint32_t>(awaitedInput(First, 0)),
                     static_cast<uint32_t>(awaitedInput(First, 1)),
                     {}};
  if (Arrived.Number >= NumBarriers || Arrived.Expected % WarpSize != 0 ||
      Arrived.Expected > alignUp(volume(Work.Block), WarpSize))
    fault(Fault::IllegalInstruction, I,
          concat("there is no barrier ", Arrived.Number, " for ",
                 Arrived.Expected, " threads"));
  forEachLane(Live, [&](unsigned Lane) {
    const Instruction &Other = awaited(Lane);
    if (&Other != &I && (I.IsAligned || Other.IsAligned))
      fault(Fault::DivergentBarrier, I.IsAligned ? I : Other,
            concat("only some lanes of a warp come to this aligned barrier, "
                   "and others to that of line ",
                   I.IsAligned ? Other.Line : I.Line));
    if (awaitedInput(Lane, 0) != Arrived.Number)
      fault(Fault::IllegalInstruction, Other,
            "the lanes of a warp wait at barriers of different numbers");
    ++(awaitedInput(Lane, 2) ? Arrived.Votes.For : Arrived.Votes.Against);
  });
  forEachLane(Live, [&](unsigned Lane) {
    if (awaited(Lane).Collective == Meeting::Arrive)
      resume(Lane, 0);
  });
  if (AtBarrier != 0)
    CountedAt = Arrived.Number;
  return Arrived;
}

void Warp::leaveBarrier(unsigned Number, Tally Votes) {
  if (CountedAt != Number)
    return;
  CountedAt.reset();
  forEachLane(AtBarrier, [&](unsigned Lane) {
    resume(Lane, verdict(awaited(Lane).Collective, Votes));
  });
}

void Warp::faultOnDeadlock() const {
  fault(Fault::IllegalInstruction,
        awaited(std::countr_zero(AtExchange ? AtExchange : AtBarrier)),
        AtExchange ? "some lanes of the mask never arrive"
                   : "some threads of the barrier never arrive");
}

} // namespace fakecuda::ptx
