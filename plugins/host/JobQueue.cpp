// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "host/JobQueue.h"

using namespace std::chrono_literals;

namespace offload::host {
namespace {

/// How often a sleeping waiter asks whether to go on.
constexpr auto WaitSlice = 50ms;
/// As on a GPU, a caller that has run this far ahead waits.
constexpr size_t MaxFootprint = size_t(8) << 20;

} // namespace

Expected<bool> Point::isReached() const {
  if (!Jobs)
    return true;
  // In this order, since Finished is final once Failed is set.
  bool Failed = Jobs->Failed;
  if (Jobs->Finished >= Steps)
    return true;
  if (!Failed)
    return false;
  return withScope(llvm::make_error<OffloadError>(*Jobs->Failure),
                   ErrorScope::Queue);
}

Expected<bool> Point::wait(KeepWaitingFn KeepWaiting) const {
  if (Jobs && !Jobs->isSettled(Steps))
    Jobs->Workers.runAsGuest(
        [&](Scratch &Memory) { Jobs->helpUntil(Steps, Memory); },
        Jobs->Urgency);
  while (Jobs && !Jobs->Progress.waitFor(
                     WaitSlice, [&] { return Jobs->isSettled(Steps); }))
    if (!KeepWaiting())
      return false;
  return isReached();
}

Error JobQueue::add(std::shared_ptr<Job> Work) {
  unsigned Threads = Work->RunBy == Job::Kind::Cooperative ? Work->Units : 1;
  return addStep({std::move(Work), {}}, Threads);
}

Error JobQueue::addWait(Point Other) {
  if (!Other.Jobs || Other.Jobs.get() == this ||
      Other.Jobs->Finished >= Other.Steps)
    return Error::success();
  return addStep({nullptr, std::move(Other)}, 1);
}

Error JobQueue::addStep(Step Next, unsigned Threads) {
  if (Error Err = Workers.reserve(Threads))
    return Err;
  // It polls, so that the workers need not wake it after every step. A plain
  // kernel that submits could be waiting for itself.
  if (LLVM_UNLIKELY(Footprint > MaxFootprint) && !Scheduler::isWorker())
    for (PollingPace Pace; Footprint > MaxFootprint / 2 && !Failed;)
      Pace.sleep();
  {
    std::lock_guard Guard(Lock);
    if (Failed)
      return Error::success();
    ++Submitted;
    Footprint.store(Footprint + Next.footprint(), std::memory_order_relaxed);
    Steps.push_back(Next);
    if (Steps.size() > 1)
      return Error::success();
  }
  schedule(std::move(Next));
  return Error::success();
}

/// A job may have ended on another thread by the time that this task starts.
void JobQueue::schedule(Step First) {
  Workers.post([Self = shared_from_this(), First = std::move(First)](
                   Scratch &Memory) { Self->advance(First, Memory); },
               Urgency);
}

void JobQueue::advance(Step First, Scratch &Memory) {
  for (;;) {
    std::optional<Step> Next;
    if (First.Work) {
      if (share(First.Work, Memory))
        Next = finishStep(First.Work->Failure);
    } else if (!parkUntil(First.Awaited)) {
      const JobQueue &Other = *First.Awaited.Jobs;
      bool Reached = Other.Finished >= First.Awaited.Steps;
      Next = finishStep(Reached ? std::nullopt : Other.Failure);
    }
    if (!Next)
      return;
    // Let other queues have their turn.
    if (Workers.hasBacklog())
      return schedule(std::move(*Next));
    First = std::move(*Next);
  }
}

/// Gives true if the job ended on this thread. Otherwise the thread that ends
/// it carries the queue on, so that none waits for another.
bool JobQueue::share(const std::shared_ptr<Job> &Work, Scratch &Memory) {
  const unsigned Threads = threadsFor(*Work);
  // If it took a unit out of turn, two cooperative jobs could each hold a part
  // of the threads for ever.
  const bool Cooperates = Work->RunBy == Job::Kind::Cooperative && Threads > 1;
  const bool HasJoined = !Cooperates && Work->join(Threads);
  if (const unsigned Helpers = Work->takeVacancies(Threads))
    Workers.post(
        [Self = shared_from_this(), Work, Threads](Scratch &Theirs) {
          if (Work->join(Threads) && Work->work(Theirs, Threads))
            if (std::optional<Step> Next = Self->finishStep(Work->Failure))
              Self->advance(std::move(*Next), Theirs);
        },
        Cooperates ? Scheduler::Cooperative : Urgency, Helpers);
  return HasJoined && Work->work(Memory, Threads);
}

/// Takes a worker's place in the jobs up to step \p Last. A waiter that slept
/// would have to be woken, and one that spun would take a worker's core.
void JobQueue::helpUntil(uint64_t Last, Scratch &Memory) {
  for (;;) {
    std::unique_lock Guard(Lock);
    if (isSettled(Last))
      return;
    const uint64_t Before = Finished;
    const std::shared_ptr<Job> Work = Steps.front().Work;
    Guard.unlock();
    if (!Work || Work->RunBy != Job::Kind::AnyThread)
      return;
    const unsigned Threads = threadsFor(*Work);
    if (Work->join(Threads) && Work->work(Memory, Threads))
      if (std::optional<Step> Next = finishStep(Work->Failure))
        schedule(std::move(*Next));
    if (!spinUntil([&] { return isSettled(Before + 1); }))
      return;
  }
}

JobQueue::Step JobQueue::firstStep() {
  std::lock_guard Guard(Lock);
  return Steps.front();
}

/// Gives false if there is nothing to wait for.
bool JobQueue::parkUntil(const Point &Awaited) {
  JobQueue &Other = *Awaited.Jobs;
  std::lock_guard Guard(Other.Lock);
  if (Other.isSettled(Awaited.Steps))
    return false;
  Other.Parked.emplace(Awaited.Steps, shared_from_this());
  return true;
}

/// Gives the next step, which the caller is to run or schedule.
std::optional<JobQueue::Step>
JobQueue::finishStep(const std::optional<OffloadError> &Outcome) {
  std::list<Step> Retired;
  llvm::SmallVector<std::shared_ptr<JobQueue>, 4> Woken;
  std::optional<Step> Next;
  {
    std::lock_guard Guard(Lock);
    if (Outcome) {
      Failure = Outcome;
      Failed = true;
      Retired.swap(Steps);
    } else {
      Footprint.store(Footprint - Steps.front().footprint(),
                      std::memory_order_relaxed);
      ++Finished;
      Retired.splice(Retired.end(), Steps, Steps.begin());
    }
    if (!Steps.empty())
      Next = Steps.front();
    while (!Parked.empty() && isSettled(Parked.begin()->first))
      Woken.push_back(std::move(Parked.extract(Parked.begin()).mapped()));
  }
  Progress.notifyAll();
  for (const std::shared_ptr<JobQueue> &Waiter : Woken)
    Waiter->schedule(Waiter->firstStep());
  return Next;
}

} // namespace offload::host
