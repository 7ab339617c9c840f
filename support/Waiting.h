// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Waits that spin briefly, for latency, and then sleep.

#ifndef OFFLOAD_SUPPORT_WAITING_H
#define OFFLOAD_SUPPORT_WAITING_H

#include "support/Mutex.h"

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"

namespace offload {

using Clock = std::chrono::steady_clock;

/// Spins for some tens of microseconds at most; says whether \p Done came true.
bool spinUntil(llvm::function_ref<bool()> Done);

/// Paces a loop that polls a driver, which cannot wake us.
class PollingPace {
public:
  /// Returns at once at first, and later sleeps.
  void pause();
  void sleep();
  /// A small share of the time waited so far.
  Clock::duration sleepTime();
  bool isSleeping() const { return Sleeping; }

private:
  Clock::duration waited();

  unsigned Polls = 0;
  bool Sleeping = false;
  Clock::time_point Start;
};

/// Gives false if \p Limit passed before \p IsDone came true or failed.
llvm::Expected<bool> pollFor(Clock::duration Limit,
                             llvm::function_ref<llvm::Expected<bool>()> IsDone);

/// Lets threads wait for a condition on atomics. Whoever changes those calls
/// notifyAll, which makes no system call unless a waiter is asleep.
class Signal {
public:
  void waitUntil(llvm::function_ref<bool()> Done);
  /// Gives false if \p Limit passed first.
  bool waitFor(Clock::duration Limit, llvm::function_ref<bool()> Done);
  void notifyAll();

private:
  std::atomic<unsigned> Sleepers = 0;
  Mutex<Rank::Signal> Lock;
  Condition Changed;
};

/// Spreads a look at many things over calls, so that each call costs little.
class Throttle {
public:
  bool isDue(size_t NumThings) {
    constexpr size_t ThingsPerCall = 16;
    if (++Calls * ThingsPerCall < NumThings)
      return false;
    Calls = 0;
    return true;
  }

private:
  std::atomic<size_t> Calls = 0;
};

} // namespace offload

#endif // OFFLOAD_SUPPORT_WAITING_H
