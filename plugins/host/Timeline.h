// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The order and progress of one queue's work. Markers keep it alive.

#ifndef OFFLOAD_PLUGINS_HOST_TIMELINE_H
#define OFFLOAD_PLUGINS_HOST_TIMELINE_H

#include "host/Job.h"
#include "host/Scheduler.h"

#include <list>
#include <map>

namespace offload::host {

class Timeline;

/// Reached when a timeline has finished so many steps.
struct Point {
  Expected<bool> isReached() const;
  /// Gives false if it was abandoned.
  Expected<bool> wait(KeepWaitingFn KeepWaiting) const;

  std::shared_ptr<Timeline> Line;
  uint64_t Steps = 0;
};

/// Holds a thread only while it has a step that can run.
class Timeline : public std::enable_shared_from_this<Timeline> {
public:
  Timeline(Scheduler &Workers, olx_priority_t Priority)
      : Workers(Workers), Urgency(Scheduler::urgencyOf(Priority)) {}

  /// After a failure, steps are dropped.
  Error add(std::shared_ptr<Job> Work);
  Error addWait(Point Other);

  Point end() { return {shared_from_this(), Submitted}; }
  /// Never true again after a failure.
  bool isIdle() const { return Finished == Submitted; }

private:
  friend Point;

  /// A job, or without one, a wait.
  struct Step {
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
  std::atomic<bool> Failed = false;
  /// Constant once Failed is set.
  std::optional<OffloadError> Failure;
  Signal Progress;

  std::mutex Lock;
  /// The first is running, scheduled or parked. Whoever ends it removes it.
  std::list<Step> Steps;
  /// Other timelines, by the step of this one that they wait for.
  std::multimap<uint64_t, std::shared_ptr<Timeline>> Parked;
};

} // namespace offload::host

#endif // OFFLOAD_PLUGINS_HOST_TIMELINE_H
