// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "host/Timeline.h"

using namespace std::chrono_literals;

namespace offload::host {
namespace {

/// How often a sleeping waiter asks whether to go on.
constexpr auto WaitSlice = 50ms;

} // namespace

Expected<bool> Point::isReached() const {
  if (!Line)
    return true;
  // In this order, since Finished is final once Failed is set.
  bool Failed = Line->Failed;
  if (Line->Finished >= Steps)
    return true;
  if (!Failed)
    return false;
  return withScope(llvm::make_error<OffloadError>(*Line->Failure),
                   ErrorScope::Queue);
}

Expected<bool> Point::wait(KeepWaitingFn KeepWaiting) const {
  while (Line && !Line->Progress.waitFor(
                     WaitSlice, [&] { return Line->isSettled(Steps); }))
    if (!KeepWaiting())
      return false;
  return isReached();
}

Error Timeline::add(std::shared_ptr<Job> Work) {
  unsigned Threads = Work->Cooperative ? Work->Units : 1;
  return addStep({std::move(Work), {}}, Threads);
}

Error Timeline::addWait(Point Other) {
  if (!Other.Line || Other.Line.get() == this ||
      Other.Line->Finished >= Other.Steps)
    return Error::success();
  return addStep({nullptr, std::move(Other)}, 1);
}

Error Timeline::addStep(Step Next, unsigned Threads) {
  if (Error Err = Workers.reserve(Threads))
    return Err;
  {
    std::lock_guard Guard(Lock);
    if (Failed)
      return Error::success();
    ++Submitted;
    Steps.push_back(std::move(Next));
    if (Steps.size() > 1)
      return Error::success();
  }
  schedule();
  return Error::success();
}

void Timeline::schedule() {
  Workers.post(
      [Self = shared_from_this()](Scratch &Memory) { Self->advance(Memory); },
      Urgency);
}

void Timeline::advance(Scratch &Memory) {
  for (;;) {
    std::unique_lock Guard(Lock);
    Step Current = Steps.front();
    Guard.unlock();

    if (Current.Work) {
      if (!start(Current.Work, Memory) || !finishStep(Current.Work->Failure))
        return;
    } else {
      if (parkUntil(Current.Awaited))
        return;
      const Timeline &Other = *Current.Awaited.Line;
      bool Reached = Other.Finished >= Current.Awaited.Steps;
      if (!finishStep(Reached ? std::nullopt : Other.Failure))
        return;
    }
    // Let other queues have their turn.
    if (Workers.hasBacklog())
      return schedule();
  }
}

/// Gives true if the job ended on this thread. Otherwise the thread that ends
/// it carries the timeline on, so that none waits for another.
bool Timeline::start(const std::shared_ptr<Job> &Work, Scratch &Memory) {
  unsigned Threads = std::min<uint64_t>(Work->Units, Workers.MaxThreads);
  if (Threads == 1)
    return Work->work(Memory, 1);

  auto Help = [Self = shared_from_this(), Work, Threads](Scratch &Own) {
    if (Work->work(Own, Threads) && Self->finishStep(Work->Failure))
      Self->advance(Own);
  };
  // If it took a unit out of turn, two cooperative jobs could each hold a part
  // of the threads for ever.
  if (Work->Cooperative) {
    Workers.post(Help, Scheduler::Cooperative, Threads);
    return false;
  }
  Workers.post(Help, Urgency, Threads - 1);
  return Work->work(Memory, Threads);
}

/// Gives false if there is nothing to wait for.
bool Timeline::parkUntil(const Point &Awaited) {
  Timeline &Other = *Awaited.Line;
  std::lock_guard Guard(Other.Lock);
  if (Other.isSettled(Awaited.Steps))
    return false;
  Other.Parked.emplace(Awaited.Steps, shared_from_this());
  return true;
}

/// Gives true if the caller is to run another step.
bool Timeline::finishStep(const std::optional<OffloadError> &Outcome) {
  std::list<Step> Retired;
  llvm::SmallVector<std::shared_ptr<Timeline>, 4> Woken;
  bool More = false;
  {
    std::lock_guard Guard(Lock);
    if (Outcome) {
      Failure = Outcome;
      Failed = true;
      Retired.swap(Steps);
    } else {
      ++Finished;
      Retired.splice(Retired.end(), Steps, Steps.begin());
    }
    More = !Steps.empty();
    while (!Parked.empty() && isSettled(Parked.begin()->first))
      Woken.push_back(std::move(Parked.extract(Parked.begin()).mapped()));
  }
  Progress.notifyAll();
  for (const std::shared_ptr<Timeline> &Waiter : Woken)
    Waiter->schedule();
  return More;
}

} // namespace offload::host
