// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "timeline/Fence.h"

namespace offload {

Fence::Fence(Timeline &Busy, bool CoversRunningStep)
    : Source(&Busy), Position(Busy.Counts.issued()),
      Uncounted(Busy.Counts.isExposed() ||
                (CoversRunningStep && Position < Busy.Counts.submitted())) {}

bool Fence::hasPassed() const {
  return Passed || Source->Counts.isSettled() ||
         (!Uncounted && Source->Counts.hasCompleted(Position));
}

void Fence::arm() {
  // Without a marker, poll and wait fall back on the whole queue.
  if (!Mark && !hasPassed() && !Source->Counts.Fault.get())
    llvm::consumeError(Source->markIssued(MarkPosition).moveInto(Mark));
}

bool Fence::poll() {
  // Until there is later work, asking about the whole queue is as good.
  if (Uncounted || Source->Counts.issued() != Position)
    arm();
  if (!hasPassed() && !Source->Counts.Fault.get())
    Passed = llvm::expectedToStdOptional(
                 Mark ? Source->pollMarker(*Mark, MarkPosition)
                      : Source->pollIssued())
                 .value_or(false);
  return hasPassed() ||
         (Source->Counts.Fault.get() && Source->settleFailure(false));
}

void Fence::wait() {
  arm();
  if (!hasPassed() && !Source->Counts.Fault.get())
    Passed = !llvm::errorToBool(
        Mark ? Source->waitForMarker(*Mark, MarkPosition) : Source->drain());
  if (!hasPassed() && Source->Counts.Fault.get())
    Source->settleFailure(true);
}

} // namespace offload
