// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The work that a queue had at some moment.

#ifndef OFFLOAD_TIMELINE_EVENT_H
#define OFFLOAD_TIMELINE_EVENT_H

#include "timeline/Timeline.h"

namespace offload {

struct Event : Point {
  /// In the position of an event that was made while recording. No queue gets
  /// that far, so such an event takes only the slow paths.
  static constexpr uint64_t InGraph = uint64_t(1) << 63;

  /// Both fail if the work before the event did.
  Expected<bool> isComplete() const;
  OFFLOAD_HOT Error wait() const {
    return Source->Counts.hasCompleted(Position) ? Error::success()
                                                 : waitWhileIncomplete();
  }

  /// Fails for an event that only stands for a point in a graph.
  Error checkIsReal() const;
  Expected<float> millisecondsSince(const Event &Start) const;

  bool Timed = false;

private:
  [[gnu::noinline]] Error waitWhileIncomplete() const;
};

} // namespace offload

#endif // OFFLOAD_TIMELINE_EVENT_H
