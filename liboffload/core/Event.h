// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A position on a queue's timeline.

#ifndef OFFLOAD_CORE_EVENT_H
#define OFFLOAD_CORE_EVENT_H

#include "core/Marker.h"

namespace offload {

class Queue;

struct Event {
  /// In the position of an event that was made while recording. No queue gets
  /// that far, so such an event takes only the slow paths.
  static constexpr uint64_t InGraph = uint64_t(1) << 63;

  /// Both fail if the work before the event did.
  Expected<bool> isComplete() const;
  Error wait() const;

  /// Fails for an event that only stands for a point in a graph.
  Error checkIsReal() const;

  Expected<float> millisecondsSince(const Event &Start) const;

  Ref<Queue> Line;
  /// Null if the event was born complete. Recorded once Position is issued.
  Ref<Marker> Mark;
  uint64_t Position = 0;
  bool Timed = false;

private:
  [[gnu::noinline]] Error waitWhileIncomplete() const;
  /// What the counts say; nothing if only the marker can tell.
  Expected<std::optional<bool>> knownState() const;
};

} // namespace offload

#endif // OFFLOAD_CORE_EVENT_H
