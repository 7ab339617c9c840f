// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Locks, which know their place in LockOrder.h.

#ifndef OFFLOAD_SUPPORT_MUTEX_H
#define OFFLOAD_SUPPORT_MUTEX_H

#include "support/LockOrder.h"

#include "llvm/Support/Compiler.h"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <shared_mutex>

namespace offload {

#ifdef OFFLOAD_CHECKS
/// Ends the process, with \p Rule as the reason, unless it holds.
void check(bool Holds, const char *Rule);
void noteLocking(Rank Taken, bool MayBlock);
void noteUnlocking(Rank Released);
void checkHoldsNoneFrom(Rank First, const char *Rule);
#else
inline void check(bool, const char *) {}
inline void noteLocking(Rank, bool) {}
inline void noteUnlocking(Rank) {}
inline void checkHoldsNoneFrom(Rank, const char *) {}
#endif

inline void checkMayAwaitApplication() {
  checkHoldsNoneFrom(Rank::Lifecycle,
                     "the application's code needs no lock held");
}
inline void checkMayAwaitDevice() {
  checkHoldsNoneFrom(Rank::Tracer,
                     "a wait for a device needs no inner lock held");
}

/// For sections of a few instructions. Like PolledLock it costs one atomic
/// operation, where a std::mutex costs two.
class SpinLock {
public:
  void lock() {
    if (LLVM_UNLIKELY(Locked.exchange(true, std::memory_order_acquire)))
      spin();
  }
  void unlock() { Locked.store(false, std::memory_order_release); }

private:
  [[gnu::cold]] void spin();

  std::atomic<bool> Locked = false;
};

// NOLINTBEGIN(readability-identifier-naming): the standard's names.

/// For sections that may be long. Unlocking wakes nobody: the first in line
/// polls, and the others sleep behind it. A thread that keeps coming back
/// cannot pass that one.
class PolledLock {
public:
  bool try_lock() {
    return !HasLine.load(std::memory_order_relaxed) &&
           !Locked.exchange(true, std::memory_order_acquire);
  }
  void lock() {
    if (LLVM_UNLIKELY(!try_lock()))
      waitInLine();
  }
  void unlock() { Locked.store(false, std::memory_order_release); }

private:
  [[gnu::cold]] void waitInLine();

  std::atomic<bool> Locked = false;
  std::atomic<bool> HasLine = false;
  std::mutex Line;
};

template <Rank Place, typename Kind = std::mutex> class Mutex {
public:
  void lock() {
    noteLocking(Place, true);
    Plain.lock();
  }
  /// It cannot deadlock, and so may go against the order.
  bool try_lock() {
    return Plain.try_lock() && (noteLocking(Place, false), true);
  }
  void unlock() {
    Plain.unlock();
    noteUnlocking(Place);
  }
  void lock_shared() {
    noteLocking(Place, true);
    Plain.lock_shared();
  }
  void unlock_shared() {
    Plain.unlock_shared();
    noteUnlocking(Place);
  }

private:
  friend class Condition;
  Kind Plain;
};

// NOLINTEND(readability-identifier-naming)

/// A condition variable for a Mutex, which the waiter holds.
class Condition {
public:
  /// Gives false if \p Limit passed before \p Done came true.
  template <Rank Place, typename DoneFn>
  bool waitFor(Mutex<Place> &Held, std::chrono::nanoseconds Limit,
               DoneFn Done) {
    std::unique_lock Guard(Held.Plain, std::adopt_lock);
    const bool Happened = Changed.wait_for(Guard, Limit, Done);
    Guard.release();
    return Happened;
  }
  template <Rank Place, typename DoneFn>
  void wait(Mutex<Place> &Held, DoneFn Done) {
    while (!waitFor(Held, std::chrono::hours(24), Done)) {
    }
  }
  void notifyOne() { Changed.notify_one(); }
  void notifyAll() { Changed.notify_all(); }

private:
  std::condition_variable Changed;
};

} // namespace offload

#endif // OFFLOAD_SUPPORT_MUTEX_H
