// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "core/Queue.h"

namespace offload {

Error Event::checkIsReal() const {
  if (LLVM_LIKELY(Position < InGraph))
    return Error::success();
  return makeError(OL_ERRC_INVALID_ARGUMENT,
                   "the event was made while recording a graph, so only the "
                   "queues that record that graph can wait for it");
}

Expected<std::optional<bool>> Event::knownState() const {
  if (Error Err = checkIsReal())
    return Err;
  // In this order, so that a later failure is not taken for this event's.
  Failure *Fault = Line->Fault.get();
  bool Issued = Line->hasIssued(Position);
  if (Line->hasCompleted(Position))
    return true;
  if (Fault && (!Issued || Line->Dev.Fault.get()))
    return Fault->raise();
  return Issued ? std::nullopt : std::optional(false);
}

Expected<bool> Event::isComplete() const {
  Expected<std::optional<bool>> Known = knownState();
  if (!Known)
    return Known.takeError();
  return *Known ? **Known : Line->pollMarker(*Mark, Position);
}

OFFLOAD_HOT Error Event::wait() const {
  return Line->hasCompleted(Position) ? Error::success()
                                      : waitWhileIncomplete();
}

Error Event::waitWhileIncomplete() const {
  if (Error Err = checkIsReal())
    return Err;
  if (Error Err = Line->waitUntilIssued(Position))
    return Err;
  Expected<std::optional<bool>> Known = knownState();
  if (!Known || *Known)
    return Known.takeError();
  return Line->waitForMarker(*Mark, Position);
}

Expected<float> Event::millisecondsSince(const Event &Start) const {
  const std::pair<const Event *, const char *> Both[] = {{&Start, "start"},
                                                         {this, "end"}};
  for (auto [Each, Role] : Both)
    if (!Each->Timed)
      return makeError(OL_ERRC_INVALID_ARGUMENT,
                       "the {0} event was made without "
                       "OL_EVENT_FLAGS_ENABLE_PROFILING",
                       Role);
  Device &Dev = Line->Dev;
  if (&Start.Line->Dev != &Dev)
    return makeError(OL_ERRC_INVALID_DEVICE,
                     "the start event is of {0}, but the end event is of {1}",
                     Start.Line->Dev.Label, Dev.Label);
  for (auto [Each, Role] : Both) {
    Expected<bool> Complete = Each->isComplete();
    if (!Complete)
      return Complete.takeError();
    if (!*Complete)
      return makeError(OL_ERRC_INVALID_ARGUMENT,
                       "the {0} event is not complete; wait for it first",
                       Role);
  }
  return Dev.escalate(Mark->Native->millisecondsSince(*Start.Mark->Native));
}

} // namespace offload
