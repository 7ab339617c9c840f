// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "core/Fence.h"

#include "core/Queue.h"

namespace offload {

Fence::Fence(Queue &Busy)
    : Line(&Busy), Position(Busy.submitted()), Uncounted(Busy.isExposed()) {}

bool Fence::hasPassed() const {
  return Passed || Line->isSettled() ||
         (!Uncounted && Line->hasCompleted(Position));
}

bool Fence::isHeld() const {
  return !Line->hasIssued(Position) && !Line->Fault.get();
}

void Fence::leaveOutHeldWork() {
  uint64_t Issued = Line->issued();
  // A running step gives the driver its work before that is counted.
  Uncounted |= Issued < Position;
  Position = std::min(Position, Issued);
}

void Fence::arm() {
  // Without a marker, poll and wait fall back on the whole queue.
  if (!Mark && !hasPassed() && !isHeld() && !Line->Fault.get())
    llvm::consumeError(Line->markIssued(MarkPosition).moveInto(Mark));
}

bool Fence::poll() {
  arm();
  if (hasPassed())
    return true;
  if (!Line->Fault.get() && !isHeld()) {
    Expected<bool> Done =
        Mark ? Line->pollMarker(*Mark, MarkPosition) : Line->isDone();
    Passed = Done && *Done;
    llvm::consumeError(Done.takeError());
  }
  return Passed || (Line->Fault.get() && Line->settleFailure(false));
}

void Fence::wait() {
  arm();
  if (hasPassed())
    return;
  if (!Line->Fault.get())
    Passed = !llvm::errorToBool(Mark ? Line->waitForMarker(*Mark, MarkPosition)
                                     : Line->drain());
  if (!Passed && Line->Fault.get())
    Line->settleFailure(true);
}

} // namespace offload
