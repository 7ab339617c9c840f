// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "timeline/Event.h"

namespace offload {

Error Event::checkIsReal() const {
  if (LLVM_LIKELY(Position < InGraph))
    return Error::success();
  return makeError(OL_ERRC_INVALID_ARGUMENT,
                   "the event was made while recording a graph, so only the "
                   "queues that record that graph can wait for it");
}

Expected<bool> Event::isComplete() const {
  if (Error Err = checkIsReal())
    return Err;
  return Source->hasReached(Mark.get(), Position);
}

Error Event::waitWhileIncomplete() const {
  if (Error Err = checkIsReal())
    return Err;
  if (Error Err = Source->awaitIssued(Position))
    return Err;
  if (Source->Counts.hasCompleted(Position) || Source->Counts.Fault.get())
    if (Expected<bool> Known = isComplete(); !Known || *Known)
      return Known.takeError();
  if (Error Err = Source->sendUpTo(Position))
    return Err;
  return Source->waitForMarker(*Mark, Position);
}

Expected<float> Event::millisecondsSince(const Event &Start) const {
  const std::pair<const Event *, const char *> Both[] = {{&Start, "start"},
                                                         {this, "end"}};
  for (auto [Asked, Role] : Both)
    if (!Asked->Timed)
      return makeError(OL_ERRC_INVALID_ARGUMENT,
                       "the {0} event was made without "
                       "OL_EVENT_FLAGS_ENABLE_PROFILING",
                       Role);
  Device &Dev = Source->Dev;
  if (&Start.Source->Dev != &Dev)
    return makeError(OL_ERRC_INVALID_DEVICE,
                     "the start event is of {0}, but the end event is of {1}",
                     Start.Source->Dev.Label, Dev.Label);
  for (auto [Asked, Role] : Both) {
    Expected<bool> Complete = Asked->isComplete();
    if (!Complete)
      return Complete.takeError();
    if (!*Complete)
      return makeError(OL_ERRC_INVALID_ARGUMENT,
                       "the {0} event is not complete; wait for it first",
                       Role);
  }
  return Dev.failDeviceIfFatal(
      Mark->Native->millisecondsSince(*Start.Mark->Native));
}

} // namespace offload
