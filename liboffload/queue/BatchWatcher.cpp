// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "queue/BatchWatcher.h"

#include <sched.h>

using namespace std::chrono_literals;

namespace offload {
namespace {

/// A batch is sent once nothing has joined it for the first, or at the second
/// age.
constexpr Clock::duration Quiet = 5us, MaxAge = 35us;
/// Each look takes a cache line from the submitter.
constexpr Clock::duration LookPeriod = 2us;
/// How long a queue is watched after its last batch.
constexpr Clock::duration Linger = 2ms;
/// A thread that submits this often, each time so soon after the last, wakes
/// it.
constexpr unsigned QuickSubmissions = 4;
constexpr Clock::duration Soon = 50us;
/// Looking at more would make all of them late.
constexpr size_t MaxWatched = 64;
/// So that batches form on a simulator too.
constexpr int SlownessIfEager = 40;

bool submitsQuickly() {
  thread_local Clock::time_point Last;
  thread_local unsigned Streak = 0;
  const Clock::time_point Now = Clock::now();
  Streak = Now - std::exchange(Last, Now) < Soon ? Streak + 1 : 1;
  return Streak % QuickSubmissions == 0;
}

} // namespace

bool BatchWatcher::admit(Timeline &Q) {
  const bool IsEager = Env.Config.Batching == BatchingMode::Eager;
  if (const State Seen = Current;
      NumWatched >= MaxWatched ||
      (!IsEager &&
       (Seen == State::Starting || (Seen == State::Off && !submitsQuickly()))))
    return false;
  std::lock_guard Guard(Lock);
  if (Current == State::Off &&
      !llvm::errorToBool(
          Env.Background.post([this] { spin(); }, WorkerPool::Span::Watching)))
    Current = State::Starting;
  if (Current != State::Spinning)
    return false;
  Arrivals.push_back({&Q});
  ++NumWatched;
  return Q.Driver.Batches.IsWatched = true;
}

bool BatchWatcher::look(Watched &At, Clock::time_point Now) {
  DriverQueue &Driver = At.Q->Driver;
  const uint64_t First = Driver.Batches.firstUnsent(),
                 Issued = At.Q->Counts.issued();
  if (std::exchange(At.Issued, Issued) != Issued)
    At.LastWork = Now;
  if (std::exchange(At.FirstUnsent, First) != First)
    At.LastBatch = Now;

  const int Slowness =
      Env.Config.Batching == BatchingMode::Eager ? SlownessIfEager : 1;
  const bool IsQuiet = Now - At.LastWork >= Slowness * Quiet;
  const bool IsOver = Now - At.LastBatch > Linger || At.Q->Counts.isSettled() ||
                      Env.Background.isExiting();
  if (!IsOver && (Driver.Batches.isEmpty() ||
                  (!IsQuiet && Now - At.LastBatch < Slowness * MaxAge)))
    return true;
  std::unique_lock Guard(Driver.Lock, std::try_to_lock);
  if (!Guard || Driver.Batches.firstUnsent() != First)
    return true;
  // Whoever asks about the queue next gets the error.
  if (!llvm::errorToBool(Driver.Batches.flush(
          IsQuiet ? Batcher::Reason::Quiet : Batcher::Reason::Age)) &&
      !IsOver)
    return true;
  Driver.Batches.IsWatched = false;
  Driver.Batches.discard();
  return false;
}

void BatchWatcher::spin() {
  std::vector<Watched> All;
  for (Clock::time_point Now = Clock::now(), LastArrival = Now;;
       sched_yield(), Now = Clock::now()) {
    if (Current != State::Spinning || All.size() != NumWatched ||
        (All.empty() &&
         (Now - LastArrival > Linger || Env.Background.isExiting()))) {
      std::lock_guard Guard(Lock);
      if (Current == State::Spinning && All.empty() && Arrivals.empty()) {
        Current = State::Off;
        return;
      }
      Current = State::Spinning;
      llvm::move(std::exchange(Arrivals, {}), std::back_inserter(All));
      LastArrival = Now;
    }

    NumWatched -=
        std::erase_if(All, [&](Watched &At) { return !look(At, Now); });
    spinUntil([&] { return Clock::now() - Now > LookPeriod; });
  }
}

} // namespace offload
