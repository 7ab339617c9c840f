// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "ptx/Interpreter.h"

#include "ptx/Block.h"

#include <algorithm>
#include <list>
#include <thread>

namespace fakecuda::ptx {

void run(Launch &Work, Environment &Device) {
  // Last block first, to expose code that counts on an order.
  uint64_t Unstarted = volume(Work.Grid);
  GlobalMemory Global(Device);
  std::list<Block> Slots;
  while (Slots.size() < (Work.Cooperative ? Unstarted : 1))
    Slots.emplace_back(Work, Global);

  for (bool Busy = true; Busy && !Device.isCancelled();) {
    Activity Most = Activity::None;
    Busy = false;
    for (Block &Slot : Slots) {
      if (Unstarted > 0 && Slot.hasFinished())
        Slot.start(pointIn(Work.Grid, --Unstarted));
      Most = std::max(Most, Slot.advance());
      Busy |= Unstarted > 0 || !Slot.hasFinished();
    }
    if (Busy && Most == Activity::Slept)
      std::this_thread::sleep_for(std::chrono::microseconds(20));
  }
}

} // namespace fakecuda::ptx
