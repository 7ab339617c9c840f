// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Gives each command its position, and passes it to the driver or the backlog.

#ifndef OFFLOAD_QUEUE_QUEUE_H
#define OFFLOAD_QUEUE_QUEUE_H

#include "queue/Backlog.h"
#include "queue/Interception.h"
#include "queue/SpareEvent.h"

namespace offload {

struct QueueOptions : QueueOptionsTy {
  Ref<Interceptor> Tracer = nullptr;
  bool Blocks = false;
};

class Queue final : public Timeline {
public:
  Queue(ContextBase &Ctx, DeviceResources &Resources, BusySet &Busy,
        QueueServices &Services, std::shared_ptr<GenericQueueTy> Native,
        const QueueOptions &Options);

  /// Every timeline is a queue's.
  static Queue &of(Timeline &Source) { return static_cast<Queue &>(Source); }

  /// The way in for the application's work. A copy or fill has been fitted.
  template <typename Kind> OFFLOAD_HOT Error submit(const Kind &Work) {
    return LLVM_UNLIKELY(Intercepted.isActive()) ? submitSlowly(Work)
                                                 : enqueue(Work);
  }
  /// The same for several commands, which no graph can hold. \p What completes
  /// "it cannot", and \p Submit uses submitTraced.
  Error submitSeveral(const char *What, llvm::function_ref<Error()> Submit);
  Error submitTraced(const Command &Work);

  // Neither recorded nor traced.
  template <typename Kind> OFFLOAD_HOT Error enqueue(const Kind &Work) {
    Driver.Lock.lock();
    return enqueueLocked(Work);
  }
  Error enqueue(const Launch &Work);
  Error enqueue(const Copy &Work);
  Error enqueue(const Fill &Work);
  Error enqueue(const Mark &Work);
  Error enqueue(const Wait &Work);
  Error enqueue(const Command &Work);
  /// Gives false, doing nothing, if work is held.
  template <DeviceWork Kind>
  Expected<bool> issueUnlessHolding(const Kind &Work) {
    Backlog::Locked Guard(Driver.Lock);
    if (Counts.isHolding())
      return false;
    Guard.release();
    if (Error Err = enqueueLocked(Work))
      return Err;
    return true;
  }

  /// From now on, others may submit through the native handle.
  void expose();

  Error awaitIssued(uint64_t Position) override {
    return Held.awaitIssued(Position);
  }
  void listHeldWaits(uint64_t Last, std::vector<Point> &Awaited) override {
    Held.listWaits(Last, Awaited);
  }

  DeviceResources &Resources;
  QueueServices &Services;
  /// Whether any other queue could use its native one.
  const bool IsOrdinary;
  Interception Intercepted;
  SpareEvent Spare;
  Executor Steps;
  Backlog Held;

private:
  /// Unlocks.
  template <typename Kind> OFFLOAD_HOT Error enqueueLocked(const Kind &Work) {
    if constexpr (DeviceWork<Kind>)
      if (LLVM_LIKELY(!Counts.Fault.get() && !Counts.isHolding() &&
                      Steps.runnerOf(Work) == Runner::Driver)) {
        // First, so that whoever builds a batch or stops batching sees it.
        Busy.noteWork(*this);
        Error Err = Steps.issue(Work);
        // Also on an error, since a part of the work may have been taken.
        Counts.addIssued();
        Counts.addSubmission();
        Driver.Lock.unlock();
        return LLVM_UNLIKELY(Err) ? failCallOrQueue(std::move(Err))
                                  : Error::success();
      }
    return hold(Work);
  }
  /// Unlocks. With \p CopiesSource, as for StoredCommand.
  [[gnu::noinline]] Error hold(const Command &Work, bool CopiesSource = false,
                               std::shared_ptr<void> Kept = nullptr);
  [[gnu::noinline]] Error submitSlowly(const Command &Work);
  Error blockIfForced();
  void dropHeldWork() override { Held.drop(); }

  // CallersMemory.cpp.
  [[gnu::noinline]] void noteBlindWrites(const Launch &Work);
  [[gnu::noinline]] Error enqueueWithCallersMemory(Copy Work);

  BusySet &Busy;
  /// The last position of work that may write the caller's memory unseen.
  std::atomic<uint64_t> LastBlindWrite = 0;
};

/// The event behind a handle.
struct UserEvent : Event {
  UserEvent() = default;
  UserEvent(const UserEvent &) = delete;
  OFFLOAD_HOT ~UserEvent() {
    if (Mark)
      Queue::of(*Source).Spare.offer(*this);
  }
};

} // namespace offload

#endif // OFFLOAD_QUEUE_QUEUE_H
