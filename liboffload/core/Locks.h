// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Locks for hot paths. Each costs one atomic operation, where a mutex costs
// two.

#ifndef OFFLOAD_CORE_LOCKS_H
#define OFFLOAD_CORE_LOCKS_H

#include "common/Waiting.h"
#include "core/Hot.h"

#include <atomic>
#include <mutex>
#include <sched.h>

namespace offload {

/// For sections of a few instructions. Never call a driver under it.
class SpinLock {
public:
  void lock() {
    if (LLVM_UNLIKELY(Locked.exchange(true, std::memory_order_acquire)))
      spin();
  }
  void unlock() { Locked.store(false, std::memory_order_release); }

private:
  [[gnu::cold, gnu::noinline]] void spin() {
    for (unsigned Tries = 0; Locked.load(std::memory_order_relaxed) ||
                             Locked.exchange(true, std::memory_order_acquire);)
      if (++Tries > 256)
        sched_yield();
  }

  std::atomic<bool> Locked = false;
};

/// For sections that may be long. Unlocking wakes nobody: the first in line
/// polls, and the others sleep behind it. A thread that keeps coming back
/// cannot pass that one.
class PolledLock {
public:
  // NOLINTNEXTLINE(readability-identifier-naming): the standard's name.
  bool try_lock() {
    return !HasLine.load(std::memory_order_relaxed) && tryTake();
  }
  void lock() {
    if (LLVM_UNLIKELY(!try_lock()))
      waitInLine();
  }
  void unlock() { Locked.store(false, std::memory_order_release); }

private:
  bool tryTake() { return !Locked.exchange(true, std::memory_order_acquire); }

  [[gnu::cold, gnu::noinline]] void waitInLine() {
    auto Taken = [&] {
      return !Locked.load(std::memory_order_relaxed) && tryTake();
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

  std::atomic<bool> Locked = false;
  std::atomic<bool> HasLine = false;
  std::mutex Line;
};

} // namespace offload

#endif // OFFLOAD_CORE_LOCKS_H
