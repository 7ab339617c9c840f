// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "queue/Backlog.h"

namespace offload {
namespace {

/// How soon a waiter notices that the process is exiting.
constexpr std::chrono::milliseconds ExitCheckPeriod(100);

const Event *awaitedBy(const Command &Work) {
  const auto *Waiting = std::get_if<Wait>(&Work);
  return Waiting ? Waiting->Awaited : nullptr;
}

} // namespace

Error Backlog::hold(Locked Guard, StoredCommand Work, bool RunsAtOnce) {
  if (Held.size() >= Q.Dev.Env.Limits.HeldCommands)
    return makeError(OL_ERRC_OUT_OF_RESOURCES,
                     "a queue on {0} already holds {1} submissions behind host "
                     "code, which is the limit",
                     Q.Dev.Label, Held.size());
  const Event *Awaited = awaitedBy(*Work);
  const Runner Needed = Steps.runnerOf(*Work);
  // Another driver's work may be a kernel that runs on the host.
  if (Awaited
          ? Needed != Runner::Driver || Awaited->Source->Counts.awaitsHostCode()
          : Needed == Runner::Application)
    Q.Counts.noteHostCode();
  NumWaits += Awaited ? 1 : 0;
  Held.push_back(std::move(Work));
  const uint64_t Position = Q.Counts.addSubmission();
  Busy.noteWork(Q);
  Busy.noteHeld(Q, true);
  if (Current != Phase::Direct)
    return Error::success();

  Q.Counts.setHolding(true);
  if (!RunsAtOnce) {
    handOn(std::move(Guard));
    return Error::success();
  }
  if (Error Err = run(std::move(Guard), Position, Thread::Submitter))
    return Err;
  return Q.Counts.Fault.check();
}

void Backlog::keep(std::shared_ptr<void> Kept) {
  std::lock_guard Guard(Q.Driver.Lock);
  if (!Held.empty())
    Held.back().keep(std::move(Kept));
  else if (Current == Phase::Running)
    KeptForRunningStep.push_back(std::move(Kept));
}

void Backlog::listWaits(uint64_t Last, std::vector<Point> &Awaited) {
  std::lock_guard Guard(Q.Driver.Lock);
  uint64_t Position = Q.Counts.submitted() - Held.size();
  size_t Left = NumWaits;
  for (auto Work = Held.begin(); Left > 0 && ++Position <= Last; ++Work)
    if (const Event *Next = awaitedBy(**Work)) {
      Awaited.push_back({Next->Source, nullptr, Next->Position});
      --Left;
    }
}

/// A worker waits for no device, and a waiter runs none of the application's
/// code.
bool Backlog::canRunAtOnce(const Command &Next, Thread Caller) const {
  const Runner Needed = Steps.runnerOf(Next);
  const Event *Awaited = awaitedBy(Next);
  if (Awaited && !Awaited->Source->Counts.hasIssued(Awaited->Position))
    return false;
  if (Caller == Thread::Waiter)
    return Needed != Runner::Application;
  if (Awaited)
    return Needed == Runner::Driver ||
           Awaited->Source->Counts.hasCompleted(Awaited->Position);
  return !Steps.followsDevice(Next) || Q.Counts.isClearUpTo(Q.Counts.issued());
}

Error Backlog::run(Locked Guard, uint64_t Last, Thread Caller) {
  Current = Phase::Running;
  Error Refusal = Error::success();
  do {
    std::optional<StoredCommand> Work = std::move(Held.front());
    Held.pop_front();
    NumWaits -= awaitedBy(**Work) ? 1 : 0;
    IsCopying = std::holds_alternative<Copy>(**Work) ||
                std::holds_alternative<NativeCall>(**Work);
    Guard.unlock();
    Q.Counts.announce();

    // A waiter may have seen a failure, and left, just before IsCopying was
    // set.
    Expected<bool> Result =
        Q.Counts.Fault.get() ? Q.Counts.Fault.check() : Steps.run(**Work);
    const bool IsComplete = Result && *Result;
    if (Error Err = Result.takeError())
      keepFirst(Refusal, Caller == Thread::Submitter
                             ? Q.failCallOrQueue(std::move(Err))
                             : Q.fail(std::move(Err)));
    // It keeps programs and buffers, which must be free before the queue ends.
    Work.reset();

    // The counts and the phase change in one section, so that whoever sees the
    // last step done finds the queue direct again.
    Guard.lock();
    if (IsComplete)
      Q.Counts.raiseCompleted(Q.Counts.issued() + 1);
    if (!Refusal || !Q.Counts.Fault.get())
      Q.Counts.addIssued();
    Busy.noteWork(Q);
    IsCopying = false;
  } while (!Held.empty() && !Q.Counts.Fault.get() &&
           !Q.Counts.hasIssued(Last) && !Q.Dev.Env.Background.isExiting() &&
           canRunAtOnce(*Held.front(), Caller));
  handOn(std::move(Guard));
  return Refusal;
}

void Backlog::handOn(Locked Guard) {
  auto Kept = std::exchange(KeptForRunningStep, {});
  if (Q.Counts.Fault.get() && !Held.empty()) {
    auto Dropped = std::exchange(Held, {});
    NumWaits = 0;
    Current = Phase::Running;
    Guard.unlock();
    Dropped.clear();
    Guard.lock();
  }

  std::optional<Poller::Task> Task;
  const Event *Awaited = Held.empty() ? nullptr : awaitedBy(*Held.front());
  if (Held.empty()) {
    Current = Phase::Direct;
    Q.Counts.setHolding(false);
    Busy.noteHeld(Q, false);
  } else if (Awaited &&
             Awaited->Source->Counts.parkUnlessIssued(
                 Awaited->Position, [this, Alive = Ref<Timeline>(&Q)] {
                   if (Locked Again(Q.Driver.Lock); Current == Phase::Parked)
                     handOn(std::move(Again));
                 })) {
    Current = Phase::Parked;
  } else {
    Current = Steps.runnerOf(*Held.front()) == Runner::Application
                  ? Phase::ForWorker
                  : Phase::Open;
    Task = taskFor(*Held.front());
  }
  Guard.unlock();
  Q.Counts.announce();
  if (Task)
    Services.Watcher.add(std::move(*Task));
}

Poller::Task Backlog::taskFor(const Command &Next) {
  std::optional<Fence> Earlier;
  Event Awaited;
  if (Steps.followsDevice(Next))
    Earlier.emplace(Q);
  else if (awaitedBy(Next) && Steps.runnerOf(Next) != Runner::Driver)
    Awaited = *awaitedBy(Next);
  return {[this, Earlier, Awaited, Position = Q.Counts.issued() + 1]() mutable {
            if (!isScheduled() || Q.Counts.hasIssued(Position))
              return Poller::Answer::Obsolete;
            // The step meets an error again.
            const bool IsReady =
                Earlier ? Earlier->poll()
                        : !Awaited.Source ||
                              llvm::expectedToStdOptional(Awaited.isComplete())
                                  .value_or(true);
            return IsReady ? Poller::Answer::Ready : Poller::Answer::NotYet;
          },
          [this, Alive = Ref<Timeline>(&Q)](Error NoThread) {
            if (NoThread)
              return llvm::consumeError(Q.fail(std::move(NoThread)));
            if (Locked Guard(Q.Driver.Lock); isScheduled())
              llvm::consumeError(
                  run(std::move(Guard), UINT64_MAX, Thread::Worker));
          }};
}

void Backlog::drop() {
  Locked Guard(Q.Driver.Lock);
  if (Current != Phase::Running)
    return handOn(std::move(Guard));
  // The running thread drops the rest when its step ends.
  Guard.unlock();
  Q.Counts.announce();
}

Error Backlog::awaitIssued(uint64_t Position) {
  if (Q.Counts.hasIssued(Position))
    return Error::success();
  auto HasStopped = [&] { return Q.Counts.Fault.get() && !IsCopying; };
  return Services.Waits.whileWaitingFor(Q, Position, [&]() -> Error {
    while (!Q.Counts.hasIssued(Position)) {
      if (HasStopped())
        return Q.Counts.Fault.check();
      if (Error Err = Q.Dev.Env.Background.checkNotExiting())
        return Err;
      if (Current == Phase::Open)
        if (Locked Guard(Q.Driver.Lock);
            Current == Phase::Open && !Q.Counts.hasIssued(Position))
          llvm::consumeError(run(std::move(Guard), Position, Thread::Waiter));
      Q.Counts.Announced.waitFor(ExitCheckPeriod, [&] {
        return Q.Counts.hasIssued(Position) || HasStopped() ||
               Current == Phase::Open;
      });
    }
    return Error::success();
  });
}

} // namespace offload
