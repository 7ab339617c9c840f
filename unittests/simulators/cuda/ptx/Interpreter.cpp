// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "ptx/Interpreter.h"

#include "ptx/Warp.h"

#include <algorithm>
#include <list>
#include <thread>

namespace fakecuda::ptx {
namespace {

/// The room for one block, which the blocks of a grid take in turn.
class BlockSlot {
public:
  BlockSlot(Launch &Work, Environment &Device) : Memory(Work, Device) {
    for (unsigned Index = 0; Index * WarpSize < volume(Work.Block); ++Index)
      Warps.emplace_back(Work, Memory, Index);
  }

  void start(const Shape &Grid, uint64_t Number) {
    Shape Block;
    for (unsigned Axis = 0; Axis < 3; Number /= Grid[Axis++])
      Block[Axis] = Number % Grid[Axis];
    for (Warp &Each : Warps)
      Each.start(Block);
  }

  bool isFree() const { return std::ranges::all_of(Warps, &Warp::hasFinished); }

  /// Gives each warp a turn. Gives true if one asked to sleep.
  bool advance() {
    bool Sleeps = false;
    for (Warp &Each : Warps)
      Sleeps |= Each.advance();
    if (std::ranges::all_of(Warps, &Warp::isAtBarrier))
      std::ranges::for_each(Warps, &Warp::leaveBarrier);
    return Sleeps;
  }

private:
  BlockMemory Memory;
  std::vector<Warp> Warps;
};

} // namespace

void run(Launch &Work, Environment &Device) {
  // Last block first, to expose code that counts on an order.
  uint64_t Unstarted = volume(Work.Grid);
  std::list<BlockSlot> Slots;
  while (Slots.size() < (Work.Cooperative ? Unstarted : 1))
    Slots.emplace_back(Work, Device);

  for (bool Busy = true; Busy && !Device.isCancelled();) {
    bool Sleeps = false;
    Busy = false;
    for (BlockSlot &Slot : Slots) {
      if (Unstarted > 0 && Slot.isFree())
        Slot.start(Work.Grid, --Unstarted);
      Sleeps |= Slot.advance();
      Busy |= Unstarted > 0 || !Slot.isFree();
    }
    if (Sleeps)
      std::this_thread::sleep_for(std::chrono::microseconds(20));
  }
}

} // namespace fakecuda::ptx
