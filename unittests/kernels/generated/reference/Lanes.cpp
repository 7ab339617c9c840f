// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The operations in which the lanes of a warp take part together.

#include "kernels/generated/reference/Interpreter.h"

#include <algorithm>

namespace offload::test::generated {

void Interpreter::exchange(const Node &Root, const Columns &Operands,
                           const Items &Active, Column &Result) {
  const bool HasMask = Root.Kind != Op::LaneMask;
  std::map<std::pair<uint32_t, uint64_t>, Items> ByWarpAndMask;
  for (const Item Each : Active)
    ByWarpAndMask[{Each / LaneCount, HasMask ? Operands[0][Each] : 0}]
        .push_back(Each);
  for (const auto &[Key, Lanes] : ByWarpAndMask) {
    if (HasMask)
      meet(Lanes, Key.second, Active);
    if (Root.Kind == Op::SyncLanes) {
      Storage.synchronize(Lanes);
      continue;
    }
    for (const Item Each : Lanes)
      Result.set(Each, exchangeFor(Each, Root, Operands, Lanes));
  }
}

void Interpreter::meet(const Items &Lanes, uint64_t Mask, const Items &Active) {
  for (const Item Each : Lanes) {
    const uint64_t Own = uint64_t(1) << Each % LaneCount;
    require((Mask & Own) != 0, "a lane is not in its own mask");
    require(Lives[Each] == Life::Running, "a mask names a missing lane");
    require(Storage.barriersPassed(Each) == Storage.barriersPassed(Lanes[0]),
            "a lane waits for one that is at a barrier");
    Mask &= ~Own;
  }
  const Item First = Lanes[0] / LaneCount * LaneCount;
  for (Item Other = First; Other < std::min(First + LaneCount, GroupSize);
       ++Other) {
    if ((Mask >> (Other - First) & 1) == 0 || Lives[Other] == Life::Ended)
      continue;
    require(std::ranges::count(Active, Other) == 0, "masks overlap");
    Lives[Other] = Life::Missed;
  }
}

Bits Interpreter::exchangeFor(Item Each, const Node &Root,
                              const Columns &Operands,
                              const Items &Lanes) const {
  const auto MaskWhere = [&](const auto &Holds) {
    uint64_t Mask = 0;
    for (const Item Other : Lanes)
      Mask |= uint64_t(Holds(Other)) << Other % LaneCount;
    return Mask;
  };
  const auto Agrees = [&](Item Other) {
    return Operands[1][Other] == Operands[1][Each];
  };
  switch (Root.Kind) {
  case Op::LaneMask:
    return MaskWhere([](Item) { return true; });
  case Op::Ballot:
    return MaskWhere([&](Item Other) { return Operands[1][Other] != 0; });
  case Op::MatchAny:
    return MaskWhere(Agrees);
  case Op::MatchAll:
    return std::ranges::all_of(Lanes, Agrees) ? MaskWhere(Agrees) : 0;
  case Op::ReadFirstLane:
    return Operands[1][std::ranges::min(Lanes)];
  case Op::Shuffle: {
    const uint32_t Width = Operands[3][Each];
    const Item Source = Each - Each % Width + Operands[1][Each] % Width;
    return std::ranges::count(Lanes, Source) != 0 ? Operands[2][Source] : 0;
  }
  default: {
    Bits Sum = Operands[1][Each];
    for (const Item Other : Lanes)
      if (Other < Each || (Other > Each && Root.Kind == Op::LaneSum))
        Sum = combined(Op::Add, *Root.Ty, Sum, Operands[1][Other]);
    return Sum;
  }
  }
}

} // namespace offload::test::generated
