// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The queues of a context: the open ones, and the destroyed ones that still
// have work.

#ifndef OFFLOAD_QUEUE_QUEUESET_H
#define OFFLOAD_QUEUE_QUEUESET_H

#include "memory/Allocator.h"
#include "queue/Queue.h"

namespace offload {

class QueueSet;

/// The right to submit to a queue. When it ends, the queue is retired as soon
/// as its work is done.
class QueueOwner {
public:
  QueueOwner(QueueSet &Set, Ref<Queue> Q) : Set(Set), Q(std::move(Q)) {}
  QueueOwner(QueueOwner &&) noexcept = default;
  ~QueueOwner();

  Queue &operator*() const { return *Q; }
  Queue *operator->() const { return Q.get(); }

private:
  QueueSet &Set;
  Ref<Queue> Q;
};

class QueueSet {
public:
  QueueSet(ContextBase &Ctx, BusySet &Busy, Allocator &Memory,
           QueueServices &Services)
      : Ctx(Ctx), Busy(Busy), Memory(Memory), Services(Services) {}

  /// Reuses the native queue that finished last, if there is one.
  Expected<QueueOwner> open(DeviceResources &Resources,
                            const QueueOptions &Options);
  std::vector<Ref<Queue>> all();
  /// Waits for the work, or a failure, to run its course.
  static void finish(Queue &Q);
  /// Finishes a borrowed queue, and never uses its native one again.
  static void handBack(Queue &Q);
  /// Finishes every queue, and says whether any had work.
  bool finishAll();
  /// Refuses new queues and lets go of the others, which must be finished.
  void clear();

private:
  friend class QueueOwner;

  Expected<std::shared_ptr<GenericQueueTy>>
  takeNative(Device &Dev, const QueueOptions &Options);
  void close(Queue &Closed);
  bool tryRetire(Queue &Closed);
  void retireSome();

  ContextBase &Ctx;
  BusySet &Busy;
  Allocator &Memory;
  QueueServices &Services;

  Mutex<Rank::Table> Lock;
  bool IsCleared = false;
  llvm::DenseMap<Queue *, Ref<Queue>> All;
  std::deque<Ref<Queue>> Retiring;
  std::vector<std::pair<Device *, std::shared_ptr<GenericQueueTy>>> FreeNatives;
  Throttle Prunings;
};

} // namespace offload

#endif // OFFLOAD_QUEUE_QUEUESET_H
