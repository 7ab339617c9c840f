// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "ptx/Block.h"

#include <algorithm>

namespace fakecuda::ptx {

Block::Block(Launch &Work, GlobalMemory &Global) : Shared(Work) {
  for (unsigned Index = 0; Index * WarpSize < volume(Work.Block); ++Index)
    Warps.emplace_back(Work, Global, Shared, Index);
}

void Block::start(const Shape &Id) {
  Shared.refresh();
  Barriers = {};
  LiveWarps = lowBits(Warps.size());
  for (Warp &Each : Warps)
    Each.start(Id);
}

Activity Block::advance() {
  Activity Most = Activity::None;
  forEachLane(LiveWarps, [&](unsigned Index) {
    Warp &Each = Warps[Index];
    Most = std::max(Most, Each.advance());
    if (Each.hasFinished()) {
      LiveWarps &= ~(1U << Index);
      for (unsigned Number = 0; Number < NumBarriers; ++Number)
        releaseIfComplete(Number);
    } else if (const std::optional<Arrival> Arrived = Each.takeArrival()) {
      arrive(Index, *Arrived);
    }
  });
  if (Most == Activity::None && !hasFinished())
    Warps[std::countr_zero(LiveWarps)].faultOnDeadlock();
  return Most;
}

void Block::arrive(unsigned Index, const Arrival &Arrived) {
  Barrier &At = Barriers[Arrived.Number];
  At.Expected = Arrived.Expected;
  At.Arrived += WarpSize;
  At.ArrivedWarps |= 1U << Index;
  At.Votes.For += Arrived.Votes.For;
  At.Votes.Against += Arrived.Votes.Against;
  releaseIfComplete(Arrived.Number);
}

void Block::releaseIfComplete(unsigned Number) {
  Barrier &At = Barriers[Number];
  const bool IsFull = At.Expected != 0 && At.Arrived >= At.Expected;
  if (At.Arrived == 0 || (!IsFull && (LiveWarps & ~At.ArrivedWarps) != 0))
    return;
  forEachLane(At.ArrivedWarps, [&](unsigned Index) {
    Warps[Index].leaveBarrier(Number, At.Votes);
  });
  At = {};
}

} // namespace fakecuda::ptx
