// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A queue's held commands, and who goes on with them.

#ifndef OFFLOAD_QUEUE_BACKLOG_H
#define OFFLOAD_QUEUE_BACKLOG_H

#include "command/StoredCommand.h"
#include "queue/Executor.h"
#include "timeline/BusySet.h"

namespace offload {

/// Drivers run their callbacks on one thread that may not call them, and a wait
/// for host code inside a driver's queue deadlocks with the driver's own syncs.
/// So a step, and all behind it, stays here until one thread at a time passes
/// it on. The queue's submission lock guards it.
class Backlog {
public:
  using Locked = std::unique_lock<decltype(DriverQueue::Lock)>;

  Backlog(Timeline &Q, Executor &Steps, BusySet &Busy, QueueServices &Services)
      : Q(Q), Steps(Steps), Busy(Busy), Services(Services) {}

  /// Unlocks. With \p RunsAtOnce and nothing before it, this thread runs the
  /// command, and gets an error that spoils only the call.
  Error hold(Locked Guard, StoredCommand Work, bool RunsAtOnce);
  /// Until what is held now has been issued or dropped.
  void keep(std::shared_ptr<void> Kept);
  /// Runs the library's steps itself, if no other thread has begun to.
  Error awaitIssued(uint64_t Position);
  void listWaits(uint64_t Last, std::vector<Point> &Awaited);
  /// The queue has failed.
  void drop();

private:
  /// Who is to go on.
  enum class Phase : uint8_t {
    Direct,    ///< Nothing is held.
    Open,      ///< A thread that waits for the queue, or else a worker.
    ForWorker, ///< A worker, whose stack is fit for the application's code.
    Running,   ///< Some thread is at it.
    Parked,    ///< Nobody, until another queue issues an event.
  };
  enum class Thread : uint8_t { Submitter, Waiter, Worker };

  bool isScheduled() const {
    const Phase Now = Current;
    return Now == Phase::Open || Now == Phase::ForWorker;
  }
  // These take the lock over.
  Error run(Locked Guard, uint64_t Last, Thread Caller);
  void handOn(Locked Guard);

  bool canRunAtOnce(const Command &Next, Thread Caller) const;
  Poller::Task taskFor(const Command &Next);

  Timeline &Q;
  Executor &Steps;
  BusySet &Busy;
  QueueServices &Services;

  std::atomic<Phase> Current = Phase::Direct;
  /// The first has the position behind the issued work, and the running step.
  std::deque<StoredCommand> Held;
  size_t NumWaits = 0;
  std::vector<std::shared_ptr<void>> KeptForRunningStep;
  /// A step is using the caller's memory, so even a failed wait must go on.
  std::atomic<bool> IsCopying = false;
};

} // namespace offload

#endif // OFFLOAD_QUEUE_BACKLOG_H
