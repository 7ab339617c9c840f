// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "support/Mutex.h"

#include "support/Polling.h"

#include <cstdio>
#include <sched.h>

namespace offload {

void SpinLock::spin() {
  for (unsigned Tries = 0; Locked.load(std::memory_order_relaxed) ||
                           Locked.exchange(true, std::memory_order_acquire);)
    if (++Tries > 256)
      sched_yield();
}

void PolledLock::waitInLine() {
  auto Taken = [&] {
    return !Locked.load(std::memory_order_relaxed) &&
           !Locked.exchange(true, std::memory_order_acquire);
  };
  if (spinUntil([&] { return !HasLine && Taken(); }))
    return;
  std::lock_guard Guard(Line);
  HasLine = true;
  if (!spinUntil(Taken))
    for (PollingPace Pace; !Taken();)
      Pace.sleep();
  HasLine = false;
}

#ifdef OFFLOAD_CHECKS
/// A bit for each rank.
static thread_local uint64_t HeldRanks = 0;

void check(bool Holds, const char *Rule) {
  if (Holds)
    return;
  std::fprintf(stderr, "liboffload broke a rule: %s (ranks held: %#lx)\n", Rule,
               HeldRanks);
  std::abort();
}

void checkHoldsNoneFrom(Rank First, const char *Rule) {
  check(HeldRanks >> unsigned(First) == 0, Rule);
}

void noteLocking(Rank Taken, bool MayBlock) {
  if (MayBlock)
    checkHoldsNoneFrom(Taken, "locks are taken in the order of LockOrder.h");
  HeldRanks |= uint64_t(1) << unsigned(Taken);
}

void noteUnlocking(Rank Released) {
  HeldRanks &= ~(uint64_t(1) << unsigned(Released));
}
#endif

} // namespace offload
