// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Shuffles, votes and matches. Lanes may meet at different instructions.

#include "ptx/Warp.h"

namespace fakecuda::ptx {
namespace {

using Offers = std::array<std::array<uint64_t, 4>, WarpSize>;

struct Exchanged {
  uint64_t Value;
  bool Predicate = false;
};

Exchanged shuffle(Exchange Kind, const Offers &Offered, int Lane) {
  const int Step = Offered[Lane][1] & 31;
  const int Segment = Offered[Lane][2] >> 8 & 31;
  const int Bound = (Lane & Segment) | (Offered[Lane][2] & 31 & ~Segment);
  int Source = (Lane & Segment) | (Step & ~Segment);
  if (Kind == Exchange::ShuffleUp)
    Source = Lane - Step;
  else if (Kind == Exchange::ShuffleDown)
    Source = Lane + Step;
  else if (Kind == Exchange::ShuffleButterfly)
    Source = Lane ^ Step;
  const bool InRange =
      Kind == Exchange::ShuffleUp ? Source >= Bound : Source <= Bound;
  return {Offered[InRange ? Source : Lane][0], InRange};
}

Exchanged exchange(Exchange Kind, const Offers &Offered, LaneMask Members,
                   unsigned Lane) {
  LaneMask Agreeing = 0, Voting = 0;
  forEachLane(Members, [&](unsigned Other) {
    Agreeing |= LaneMask{Offered[Other][0] == Offered[Lane][0]} << Other;
    Voting |= (Offered[Other][0] & 1) << Other;
  });
  switch (Kind) {
  case Exchange::VoteAll:
    return {Voting == Members};
  case Exchange::VoteAny:
    return {Voting != 0};
  case Exchange::VoteUniform:
    return {Voting == 0 || Voting == Members};
  case Exchange::Ballot:
    return {Voting};
  case Exchange::MatchAny:
    return {Agreeing};
  case Exchange::MatchAll:
    return {Agreeing == Members ? Members : 0, Agreeing == Members};
  default:
    return shuffle(Kind, Offered, Lane);
  }
}

} // namespace

void Warp::completeExchanges() {
  forEachLane(AtExchange, [&](unsigned First) {
    if (!(AtExchange >> First & 1))
      return;
    const Instruction &Awaited = awaitedExchange(First);
    const LaneMask Members = read(Awaited.Inputs.back(), First) & Live;
    if (!(Members >> First & 1))
      fault(Fault::IllegalInstruction, Awaited, "a lane is not in its mask");
    bool AllArrived = (Members & ~AtExchange) == 0;
    forEachLane(Members & AtExchange, [&](unsigned Lane) {
      const Instruction &I = awaitedExchange(Lane);
      AllArrived &= I.Collective == Awaited.Collective &&
                    (read(I.Inputs.back(), Lane) & Live) == Members;
    });
    if (!AllArrived)
      return;

    AtExchange &= ~Members;
    Offers Offered = {};
    forEachLane(Members, [&](unsigned Lane) {
      readInputs(awaitedExchange(Lane), Lane, Offered[Lane].data());
    });
    forEachLane(Members, [&](unsigned Lane) {
      const Instruction &I = awaitedExchange(Lane);
      if (I.Outputs.empty())
        return;
      const Exchanged Result = exchange(I.Collective, Offered, Members, Lane);
      reg(I.Outputs[0].Value, Lane) = Result.Value;
      if (I.Outputs.size() > 1)
        reg(I.Outputs[1].Value, Lane) = Result.Predicate;
    });
  });
}

} // namespace fakecuda::ptx
