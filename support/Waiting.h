// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Waits that spin briefly, for latency, and then sleep.

#ifndef OFFLOAD_SUPPORT_WAITING_H
#define OFFLOAD_SUPPORT_WAITING_H

#include "support/Mutex.h"
#include "support/Polling.h"

namespace offload {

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
