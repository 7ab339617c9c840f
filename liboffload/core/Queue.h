// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// An in-order timeline over a native queue.
//
// Each submission takes the next position, and three counts tell where things
// stand: Completed <= Issued <= Submitted. Issued work is with the driver, or
// has run on the host. The rest is held: it lies behind a step that needs host
// code, and one thread at a time passes it on in order.

#ifndef OFFLOAD_CORE_QUEUE_H
#define OFFLOAD_CORE_QUEUE_H

#include "common/Waiting.h"
#include "core/Device.h"
#include "core/Diversion.h"
#include "core/Fence.h"
#include "core/SpareEvent.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/FunctionExtras.h"

#include <map>
#include <shared_mutex>

namespace offload {

struct DeviceResources;
struct QueueOptions;

/// How a step leaves the queue.
enum class StepResult : uint8_t {
  Issued,   ///< The driver may still be at work.
  Complete, ///< The step and everything before it are done.
};

/// A submission that runs in its turn, with no lock held.
using Step = llvm::unique_function<Expected<StepResult>(Queue &)>;

class Queue : public RefCounted<Queue> {
public:
  Queue(Context &Owner, DeviceResources &Resources,
        std::shared_ptr<GenericQueueTy> Native, const QueueOptions &Options);
  [[gnu::noinline]] ~Queue();

  // Submitting: Queue.cpp.

  /// With nothing held, calls \p Direct with the native queue. Otherwise holds
  /// the Step that \p MakeStep gives.
  template <typename DirectFn, typename MakeStepFn>
  OFFLOAD_HOT Error submit(DirectFn Direct, MakeStepFn MakeStep) {
    Lock.lock();
    return submitLocked(Direct, MakeStep);
  }
  /// The same for an operation that owns all that it needs.
  template <typename OperationFn> Error submit(OperationFn Operation) {
    return submit(std::ref(Operation), [&] {
      return [Operation = std::move(Operation)](Queue &Self) {
        return Self.issueStep(Operation);
      };
    });
  }
  using NativeFn = llvm::function_ref<Error(GenericQueueTy &)>;
  /// Gives false, doing nothing, if work is held.
  Expected<bool> submitUnlessHolding(NativeFn Direct);

  /// Holds a step that reads or writes the caller's memory on the host. If
  /// nothing is before it and \p RunNow is set, this thread runs it.
  Error submitCopyStep(Step Copy, bool RunNow);
  /// Holds \p Last behind the held work, however much that is, or drops it if
  /// there is none.
  void followHeldWork(Step Last);
  Error submitHostFunction(ol_host_function_cb_t Callback, void *UserData);
  Error submitNativeWork(olx_native_cb_t Callback, void *UserData);
  Error submitWait(const Event &Awaited);
  /// Fills in \p Made, which is empty.
  Error recordEvent(bool Timed, Event &Made);

  /// For a running step: calls \p Operation with the native queue.
  Error issue(NativeFn Operation);
  Expected<StepResult> issueStep(NativeFn Operation);
  /// For an operation that has just given the native queue a kernel.
  OFFLOAD_HOT void noteLaunch(const KernelName &Name) {
    if (LLVM_UNLIKELY(Name != LastLaunch.Name))
      noteOtherLaunch(Name);
    LastLaunch.Position = issued() + 1;
  }
  /// Records a marker behind the issued work, whose position it stores, without
  /// waiting for held work. Gives null if the queue is settled.
  Expected<Ref<Marker>> markIssued(uint64_t &Position);
  /// From now on, others may submit through the native handle.
  void expose();

  // Asking and waiting: QueueProgress.cpp.

  uint64_t submitted() const {
    return Submitted.load(std::memory_order_acquire);
  }
  uint64_t issued() const { return Issued.load(std::memory_order_acquire); }
  bool hasIssued(uint64_t Position) const { return issued() >= Position; }
  bool hasCompleted(uint64_t Position) const {
    return Completed.load(std::memory_order_acquire) >= Position;
  }
  bool isExposed() const { return Exposed.load(std::memory_order_acquire); }
  /// Whether the counts alone show that there is no work.
  bool isIdle() const { return hasCompleted(submitted()) && !isExposed(); }
  /// Whether no work is left and none can come: it is retired or has failed.
  bool isSettled() const { return Settled.load(std::memory_order_acquire); }

  Error sync() {
    return isIdle() && !Dev.Fault.get() ? Fault.check() : waitForSubmitted();
  }
  [[gnu::noinline]] Expected<bool> isDone();
  /// Gives false if \p Limit passed first. It leaves held work to others.
  Expected<bool> syncFor(Clock::duration Limit);
  /// Waits for the issued work.
  Error drain();
  /// \p Mark was recorded on this queue, behind \p Position.
  Expected<bool> pollMarker(Marker &Mark, uint64_t Position);
  Error waitForMarker(Marker &Mark, uint64_t Position);
  /// Notes that the driver has finished the work up to \p Position.
  Error advance(uint64_t Position);

  // Held work: HeldWork.cpp.

  /// Runs the held work itself, if no other thread has begun to.
  Error waitUntilIssued(uint64_t Position);
  /// As pollFor, but refuses a host function that \p Position has to follow.
  Expected<bool> pollUpTo(uint64_t Position, Clock::duration Limit,
                          llvm::function_ref<Expected<bool>()> IsDone);
  static bool isInHostFunction();
  /// Fails if the calling host function is part of the queue's work, or is
  /// waited for by it.
  Error checkCanWait();

  // Failing and ending: QueueFailure.cpp.

  void fail(const Ref<Failure> &Cause);
  /// Makes \p Err the queue's failure, and gives that.
  [[gnu::cold, gnu::noinline]] Error fail(Error Err);
  /// A failed device tells its queues one by one. Whoever has heard from one of
  /// them must not find another still sound.
  void catchUpWithDevice() {
    if (LLVM_UNLIKELY(Dev.Fault.get()) && !Fault.get() && !isSettled())
      fail(Dev.Fault.get());
  }
  std::vector<std::string> kernelsInFlight();
  /// Asks the driver about the work that we gave it, without waiting.
  void lookForFailure();
  /// For a failed queue: says whether its last work has stopped.
  bool settleFailure(bool Wait);
  /// Waits for the work, or the failure, to run its course.
  void finish();
  /// Finishes a borrowed queue, and never uses its native one again.
  void handBack();
  /// Settles the queue if it is done. Nobody may submit to it any more.
  bool tryRetire();
  /// Takes the queue off its context's list of busy ones if it has no work.
  bool tryUnlist();
  /// Takes it off that list although it has work, which the fence covers. The
  /// next submission lists it again.
  std::optional<Fence> trySetAside();

  const Ref<Context> Owner;
  Device &Dev;
  DeviceResources &Resources;
  /// A retired queue passes it on to the next.
  const std::shared_ptr<GenericQueueTy> Native;
  const bool IsBorrowed;
  /// Whether any other queue could use its native one.
  const bool IsOrdinary;
  std::atomic<ol_queue_handle_t> Handle = nullptr;
  Diversion Detour;
  StickyFailure Fault;
  SpareEvent Spare;

private:
  /// Who is to pass on the held work.
  enum class Phase : uint8_t {
    Direct,    ///< Nothing is held.
    Scheduled, ///< The first worker or waiter to come.
    Running,   ///< Some thread is at it.
    Parked,    ///< Nobody, until another queue issues an event.
  };

  struct HeldStep {
    Step Run = nullptr;
    /// Must be issued before the step runs.
    Event Awaited = Event();
    bool IsCopy = false;
    uint64_t Position = 0;
  };

  struct Launch {
    KernelName Name;
    uint64_t Position = 0;
  };

  /// An event of another device, whose failure the driver would not pass on.
  struct Dependency {
    Event Awaited;
    uint64_t Position;
  };

  using Locked = std::unique_lock<PolledLock>;
  class HostFunctionWait;

  bool isHolding() const {
    return CurrentPhase.load(std::memory_order_relaxed) != Phase::Direct;
  }

  // These three take the lock over from their caller.
  template <typename DirectFn, typename MakeStepFn>
  OFFLOAD_HOT Error submitLocked(DirectFn Direct, MakeStepFn MakeStep) {
    if (LLVM_UNLIKELY(Fault.get() || isHolding()))
      return holdMade(MakeStep);
    return submitDirectly(Direct);
  }
  template <typename DirectFn>
  OFFLOAD_HOT Error submitDirectly(DirectFn &Direct) {
    Error Err = Direct(*Native);
    // Also on an error, since a part of the work may have been taken.
    Issued.store(issued() + 1, std::memory_order_release);
    countSubmission();
    Lock.unlock();
    return LLVM_UNLIKELY(Err) ? refuse(std::move(Err)) : Error::success();
  }
  template <typename MakeStepFn>
  [[gnu::noinline]] Error holdMade(MakeStepFn MakeStep) {
    Locked Guard(Lock, std::adopt_lock);
    return hold(Guard, {MakeStep()});
  }
  OFFLOAD_HOT uint64_t countSubmission() {
    uint64_t Position = submitted() + 1;
    Submitted.store(Position, std::memory_order_release);
    if (LLVM_UNLIKELY(!Listed))
      listAsBusy();
    return Position;
  }
  [[gnu::noinline]] void listAsBusy();
  [[gnu::noinline]] void noteOtherLaunch(const KernelName &Name);
  bool canWaitNatively(const Event &Awaited) const;
  Error waitNatively(const Event &Awaited);
  [[gnu::noinline]] void addDependency(const Event &Awaited);
  [[gnu::noinline]] Error lookForFailureBefore(const Event &Awaited);
  /// Takes the lock over from its caller.
  [[gnu::noinline]] Error holdWait(const Event &Awaited);
  Expected<StepResult> runWait(const Event &Awaited);

  /// Calls \p Ask, unless the native queue has been handed back.
  template <typename AskFn>
  Expected<bool> askNative(bool IfHandedBack, AskFn Ask) {
    if (LLVM_LIKELY(!IsBorrowed))
      return Ask();
    std::shared_lock Guard(BorrowLock);
    return isSettled() ? IfHandedBack : Ask();
  }
  Expected<bool> hasPendingWork() {
    return askNative(false, [&] { return Native->hasPendingWork(); });
  }
  Expected<bool> drainNative(KeepWaitingFn KeepWaiting) {
    return askNative(true, [&] { return Native->drain(KeepWaiting); });
  }
  [[gnu::noinline]] Error waitForSubmitted();
  void raiseCompleted(uint64_t Position);
  [[gnu::noinline]] Error checkDependencies(uint64_t Position);
  Error checkProspects(uint64_t Position);
  bool keepWaiting(uint64_t Position);
  /// Acts on what the driver says of the work up to \p Position.
  Expected<bool> noteAnswer(Expected<bool> Complete, uint64_t Position);

  Error append(HeldStep Work);
  void appendUnchecked(HeldStep Work);
  [[gnu::noinline]] Error hold(Locked &Guard, HeldStep Work);
  void schedule();
  void giveWayToWaiter();
  void runHeld(uint64_t Last);
  Expected<StepResult> runStep(HeldStep &Work);
  Error runSteps(Locked &Guard, uint64_t Last, bool ForSubmitter);
  void callApplication(llvm::function_ref<void()> Code);
  Expected<StepResult> runHostFunction(llvm::function_ref<void()> Code);
  Expected<StepResult> runNativeWork(olx_native_cb_t Callback, void *UserData);
  bool parkUnlessIssued(uint64_t Position, Queue &Waiting);
  void announceProgress();
  void dropHeld(Locked &Guard);

  [[gnu::cold, gnu::noinline]] Error refuse(Error Err);
  /// Gives \p Err once the work before a failure has stopped, since whoever has
  /// synced may free what that uses.
  [[gnu::cold, gnu::noinline]] Error outlastIssuedWork(Error Err);
  void settle();

  /// Orders submissions. A submitter may wait under it for room in the
  /// driver's queue, so syncs and queries do without.
  PolledLock Lock;
  std::atomic<uint64_t> Submitted = 0;
  std::atomic<uint64_t> Issued = 0;
  std::atomic<uint64_t> Completed = 0;
  std::atomic<Phase> CurrentPhase = Phase::Direct;
  std::atomic<bool> Exposed = false;
  std::atomic<bool> Settled = false;
  /// A step is using the caller's memory, so even a failed wait must go on.
  std::atomic<bool> Copying = false;
  std::atomic<bool> TaskPosted = false;
  bool Listed = false;
  Launch LastLaunch;
  /// The last launch of each kernel before that one.
  llvm::SmallDenseMap<const std::string *, Launch, 4> Launches;
  size_t NextLaunchPruning = 0;
  std::deque<HeldStep> Held;
  size_t NumHeldWaits = 0;
  Signal Progress;

  std::shared_mutex BorrowLock;

  /// Guards the two lists. Nothing is locked under it.
  std::mutex LinksLock;
  /// Queues that wait for a position of this one to be issued.
  std::multimap<uint64_t, Ref<Queue>> ParkedQueues;
  std::deque<Dependency> Dependencies;
  std::atomic<size_t> NumDependencies = 0;
  /// From here on, work followed a dependency that may have failed.
  std::atomic<uint64_t> FirstUntrusted = UINT64_MAX;

  /// What the running host function waits for, under Runtime::WaitGraphLock.
  std::pair<Queue *, uint64_t> BlockedOn = {};
};

/// The event behind a handle.
struct UserEvent : Event {
  UserEvent() = default;
  UserEvent(const UserEvent &) = delete;
  OFFLOAD_HOT ~UserEvent() {
    if (Mark)
      Line->Spare.offer(*this);
  }
};

/// The right to submit to a queue. When it ends, the queue is retired as soon
/// as its work is done.
class OpenQueue {
public:
  explicit OpenQueue(Ref<Queue> Line) : Line(std::move(Line)) {}
  OpenQueue(OpenQueue &&) noexcept = default;
  ~OpenQueue();

  Queue &operator*() const { return *Line; }
  Queue *operator->() const { return Line.get(); }

private:
  Ref<Queue> Line;
};

} // namespace offload

#endif // OFFLOAD_CORE_QUEUE_H
