// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Tells when the work that a queue has now can no longer touch memory.

#ifndef OFFLOAD_CORE_FENCE_H
#define OFFLOAD_CORE_FENCE_H

#include "core/Marker.h"

#include "llvm/ADT/SmallVector.h"

namespace offload {

class Queue;

/// Unlike an event, a fence costs nothing until it is armed, adds no work to
/// its queue, and also passes if that work fails: the queue keeps the error.
class Fence {
public:
  explicit Fence(Queue &Busy);

  /// Makes no driver call.
  bool hasPassed() const;
  /// Whether some of the work still waits for host code.
  bool isHeld() const;
  void leaveOutHeldWork();

  /// Records a marker, unless the fence is held, armed or passed.
  void arm();
  bool poll();
  /// The fence must not be held.
  void wait();

  Ref<Queue> Line;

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

#endif // OFFLOAD_CORE_FENCE_H
