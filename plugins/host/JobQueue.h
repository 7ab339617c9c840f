// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The order and progress of one queue's work. Markers keep it alive.

#ifndef OFFLOAD_PLUGINS_HOST_JOBQUEUE_H
#define OFFLOAD_PLUGINS_HOST_JOBQUEUE_H

#include "host/Job.h"
#include "host/Scheduler.h"

#include <list>
#include <map>

namespace offload::host {

class JobQueue;

/// Reached when a queue has finished so many steps.
struct Point {
  Expected<bool> isReached() const;
  /// Gives false if it was abandoned.
  Expected<bool> wait(KeepWaitingFn KeepWaiting) const;

  std::shared_ptr<JobQueue> Jobs;
  uint64_t Steps = 0;
};

/// Holds a thread only while it has a step that can run.
class JobQueue : public std::enable_shared_from_this<JobQueue> {
public:
  JobQueue(Scheduler &Workers, olx_priority_t Priority)
      : Workers(Workers), Urgency(Scheduler::urgencyOf(Priority)) {}

  /// Both may wait for room. After a failure, steps are dropped.
  Error add(std::shared_ptr<Job> Work);
  Error addWait(Point Other);

  Point end() { return {shared_from_this(), Submitted}; }
  /// Never true again after a failure.
  bool isIdle() const { return Finished == Submitted; }

private:
  friend Point;

  /// A job, or without one, a wait.
  struct Step {
    size_t footprint() const {
      return Work ? Work->Footprint : Job::LeastFootprint;
    }

    std::shared_ptr<Job> Work;
    Point Awaited;
  };

  Error addStep(Step Next, unsigned Threads);
  void schedule(Step First);
  void advance(Step First, Scratch &Memory);
  bool share(const std::shared_ptr<Job> &Work, Scratch &Memory);
  void helpUntil(uint64_t Last, Scratch &Memory);
  bool parkUntil(const Point &Awaited);
  std::optional<Step> finishStep(const std::optional<OffloadError> &Outcome);
  Step firstStep();
  unsigned threadsFor(const Job &Work) const {
    return std::min<uint64_t>(Work.Units, Workers.MaxThreads);
  }
  bool isSettled(uint64_t Steps) const { return Finished >= Steps || Failed; }

  Scheduler &Workers;
  const int Urgency;
  std::atomic<uint64_t> Submitted = 0;
  std::atomic<uint64_t> Finished = 0;
  /// Of the steps. It changes under the lock.
  std::atomic<size_t> Footprint = 0;
  std::atomic<bool> Failed = false;
  /// Constant once Failed is set.
  std::optional<OffloadError> Failure;
  Signal Progress;

  Mutex<Rank::NativeQueue> Lock;
  /// The first is running, scheduled or parked. Whoever ends it removes it.
  std::list<Step> Steps;
  /// Other queues, by the step of this one that they wait for.
  std::multimap<uint64_t, std::shared_ptr<JobQueue>> Parked;
};

} // namespace offload::host

#endif // OFFLOAD_PLUGINS_HOST_JOBQUEUE_H
