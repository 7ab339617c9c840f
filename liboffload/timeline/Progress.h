// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// How far a queue has come, and who waits for it to come further.
//
// Each submission takes the next position, and three counts tell where things
// stand: Completed <= Issued <= Submitted. Issued work is with the driver, or
// has run on the host. The rest is held.

#ifndef OFFLOAD_TIMELINE_PROGRESS_H
#define OFFLOAD_TIMELINE_PROGRESS_H

#include "device/Failure.h"
#include "support/Waiting.h"

#include "llvm/ADT/FunctionExtras.h"

#include <map>

namespace offload {

class Progress {
public:
  uint64_t submitted() const {
    return Submitted.load(std::memory_order_acquire);
  }
  uint64_t issued() const { return Issued.load(std::memory_order_acquire); }
  bool hasIssued(uint64_t Position) const { return issued() >= Position; }
  bool hasCompleted(uint64_t Position) const {
    return Completed.load(std::memory_order_acquire) >= Position;
  }
  /// Others may submit through the native handle, unseen.
  bool isExposed() const { return Exposed.load(std::memory_order_acquire); }
  /// Whether no work is left and none can come: it is retired or has failed.
  bool isSettled() const { return Settled.load(std::memory_order_acquire); }
  /// Whether new work has to be held.
  bool isHolding() const { return Holding.load(std::memory_order_acquire); }
  /// Whether the counts alone show that the driver has nothing up to there.
  bool isClearUpTo(uint64_t Position) const {
    return hasCompleted(Position) && !isExposed();
  }
  /// Whether held work is the application's code, or may wait for some. If not,
  /// it waits only for devices.
  bool awaitsHostCode() const {
    return !hasIssued(LastHostCode.load(std::memory_order_relaxed));
  }
  /// Whether work that writes the caller's memory is not known to be complete.
  /// Whoever completes a wait for that work must then pass the news on.
  bool mayWriteCallersMemory() const {
    return !hasCompleted(LastCallersWrite.load(std::memory_order_relaxed));
  }
  bool isIdle() const { return isClearUpTo(submitted()); }

  // These need the queue's submission lock.
  uint64_t addSubmission() {
    const uint64_t Position = submitted() + 1;
    check(issued() <= Position, "only submitted work is issued");
    Submitted.store(Position, std::memory_order_release);
    return Position;
  }
  void addIssued() { Issued.store(issued() + 1, std::memory_order_release); }
  void noteHostCode() {
    LastHostCode.store(submitted() + 1, std::memory_order_relaxed);
  }
  void noteCallersWrite() {
    LastCallersWrite.store(submitted() + 1, std::memory_order_relaxed);
  }
  void setHolding(bool Now) { Holding.store(Now, std::memory_order_release); }
  void expose() { Exposed = true; }
  void settle() { Settled = true; }

  void raiseCompleted(uint64_t Position) {
    check(Position <= issued() + 1, "only issued or running work completes");
    uint64_t Known = Completed.load(std::memory_order_relaxed);
    while (Known < Position && !Completed.compare_exchange_weak(
                                   Known, Position, std::memory_order_release,
                                   std::memory_order_relaxed)) {
    }
  }

  /// Has announce call \p Resume once the position is issued, or never will be.
  /// Gives false, doing nothing, if that is so already.
  bool parkUnlessIssued(uint64_t Position,
                        llvm::unique_function<void()> Resume);
  /// To be called with no lock held, after held work has moved or failed.
  void announce();

  FirstFailure Fault;
  /// For threads that wait for held work.
  Signal Announced;

private:
  std::atomic<uint64_t> Submitted = 0;
  std::atomic<uint64_t> Issued = 0;
  std::atomic<uint64_t> Completed = 0;
  std::atomic<uint64_t> LastHostCode = 0;
  std::atomic<uint64_t> LastCallersWrite = 0;
  std::atomic<bool> Holding = false;
  std::atomic<bool> Exposed = false;
  std::atomic<bool> Settled = false;

  Mutex<Rank::Table> Lock;
  std::multimap<uint64_t, llvm::unique_function<void()>> Parked;
};

} // namespace offload

#endif // OFFLOAD_TIMELINE_PROGRESS_H
