// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Tells when the work that a queue has issued can no longer touch memory.

#ifndef OFFLOAD_TIMELINE_FENCE_H
#define OFFLOAD_TIMELINE_FENCE_H

#include "timeline/Timeline.h"

namespace offload {

/// Unlike an event, a fence costs nothing until it is armed, adds no work to
/// its queue, and also passes if that work fails: the queue keeps the error.
class Fence {
public:
  /// A running step gives the driver its work before that is counted.
  explicit Fence(Timeline &Busy, bool CoversRunningStep = false);

  /// Makes no driver call.
  bool hasPassed() const;
  /// Records a marker, unless the fence is armed or has passed.
  void arm();
  bool poll();
  /// The fence may still not have passed, as while the process exits.
  void wait();

  Ref<Timeline> Source;

private:
  uint64_t Position;
  /// Work may have entered the queue without being counted.
  bool Uncounted;
  bool Passed = false;
  Ref<Marker> Mark;
  uint64_t MarkPosition = 0;
};

using FenceList = llvm::SmallVector<Fence, 2>;

} // namespace offload

#endif // OFFLOAD_TIMELINE_FENCE_H
