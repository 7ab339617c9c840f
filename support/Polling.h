// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Waits for what cannot wake us: they spin briefly, and then sleep in steps.

#ifndef OFFLOAD_SUPPORT_POLLING_H
#define OFFLOAD_SUPPORT_POLLING_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"

#include <chrono>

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

} // namespace offload

#endif // OFFLOAD_SUPPORT_POLLING_H
