// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// How work enters a queue.

#include "core/Queue.h"

#include "core/Context.h"

namespace offload {
namespace {

/// Past this many, a submission looks for dependencies that have ended.
constexpr size_t ManyDependencies = 256;

} // namespace

Queue::Queue(Context &Owner, DeviceResources &Resources,
             std::shared_ptr<GenericQueueTy> Native,
             const QueueOptions &Options)
    : Owner(&Owner), Dev(Resources.Dev), Resources(Resources),
      Native(std::move(Native)), IsBorrowed(Options.Borrowed),
      IsOrdinary(!IsBorrowed && Options.Priority == OLX_PRIORITY_NORMAL) {}

Queue::~Queue() = default;

OpenQueue::~OpenQueue() {
  if (!Line)
    return;
  if (Line->IsBorrowed)
    Line->handBack();
  Line->Owner->Memory.stopKeepingFor(*Line);
  Line->Owner->Queues.close(*Line);
}

void Queue::listAsBusy() {
  Listed = true;
  Owner->Queues.listAsBusy(*this);
}

void Queue::noteOtherLaunch(const KernelName &Name) {
  // Often enough to bound the map, and seldom enough to cost nothing.
  if (Launches.size() >= NextLaunchPruning) {
    for (auto &[Key, Last] : llvm::make_early_inc_range(Launches))
      if (hasCompleted(Last.Position))
        Launches.erase(Key);
    NextLaunchPruning = 2 * Launches.size() + 64;
  }
  // Swapping the names, since copying one takes an atomic operation.
  if (LastLaunch.Name)
    std::swap(Launches[LastLaunch.Name.get()], LastLaunch);
  std::swap(Launches[Name.get()], LastLaunch);
  if (!LastLaunch.Name)
    LastLaunch.Name = Name;
}

Expected<bool> Queue::submitUnlessHolding(NativeFn Direct) {
  std::unique_lock Guard(Lock);
  if (Error Err = Fault.check())
    return Err;
  if (isHolding())
    return false;
  Guard.release();
  if (Error Err = submitDirectly(Direct))
    return Err;
  return true;
}

Error Queue::issue(NativeFn Operation) {
  std::lock_guard Guard(Lock);
  return Operation(*Native);
}

Expected<StepResult> Queue::issueStep(NativeFn Operation) {
  if (Error Err = issue(Operation))
    return Err;
  return StepResult::Issued;
}

OFFLOAD_HOT Error Queue::recordEvent(bool Timed, Event &Made) {
  if (!Timed && !isExposed()) {
    uint64_t Position = submitted();
    if (Dev.Info.CheapIdleQuery && !hasCompleted(Position))
      if (Error Err = isDone().takeError())
        return Err;
    if (hasCompleted(Position)) {
      Made.Line = this;
      Made.Position = Position;
      return Fault.check();
    }
  }

  Made.Timed = Timed;
  Lock.lock();
  if (Timed || !Spare.take(Made)) {
    Made.Line = this;
    if (Error Err = Resources.markers(Timed).take(Made.Mark)) {
      Lock.unlock();
      return Fault.get() ? fail(std::move(Err)) : refuse(std::move(Err));
    }
  }
  return submitLocked(
      [&](GenericQueueTy &To) {
        Made.Position = submitted() + 1;
        return To.mark(*Made.Mark->Native);
      },
      [&Made] {
        Made.Position = Made.Line->submitted() + 1;
        return [Mark = Made.Mark,
                Timed = Made.Timed](Queue &Self) -> Expected<StepResult> {
          if (!Timed && Self.hasCompleted(Self.issued()) && !Self.isExposed())
            return StepResult::Complete;
          return Self.issueStep(
              [&](GenericQueueTy &To) { return To.mark(*Mark->Native); });
        };
      });
}

Expected<Ref<Marker>> Queue::markIssued(uint64_t &Position) {
  Ref<Marker> Mark;
  if (Error Err = Resources.markers(false).take(Mark))
    return refuse(std::move(Err));
  std::unique_lock Guard(Lock);
  if (isSettled())
    return nullptr;
  Position = issued();
  Error Err = Native->mark(*Mark->Native);
  Guard.unlock();
  if (Err)
    return refuse(std::move(Err));
  return Mark;
}

OFFLOAD_HOT bool Queue::canWaitNatively(const Event &Awaited) const {
  const Queue &Source = *Awaited.Line;
  return LLVM_LIKELY(Owner == Source.Owner) ||
         (Dev.sharesDriverWith(Source.Dev) &&
          Dev.Native->canWaitFor(*Owner->Native, *Source.Owner->Native));
}

OFFLOAD_HOT Error Queue::waitNatively(const Event &Awaited) {
  // An event that completed while it was held has recorded nothing.
  if (Awaited.Line->hasCompleted(Awaited.Position))
    return Error::success();
  if (Error Err = Native->waitFor(*Awaited.Mark->Native))
    return Err;
  // The driver knows nothing of failures that come from another device.
  if (LLVM_UNLIKELY(&Awaited.Line->Dev != &Dev ||
                    Awaited.Line->NumDependencies != 0))
    addDependency(Awaited);
  return Error::success();
}

void Queue::addDependency(const Event &Awaited) {
  std::lock_guard Guard(LinksLock);
  Dependencies.push_back({Awaited, issued() + 1});
  NumDependencies = Dependencies.size();
}

Expected<StepResult> Queue::runWait(const Event &Awaited) {
  if (Awaited.Line->Fault.get())
    if (Error Err = Awaited.isComplete().takeError())
      return Err;
  if (canWaitNatively(Awaited))
    return issueStep([&](GenericQueueTy &) { return waitNatively(Awaited); });
  if (Error Err = Awaited.wait())
    return Err;
  return StepResult::Issued;
}

OFFLOAD_HOT Error Queue::submitWait(const Event &Awaited) {
  Queue &Source = *Awaited.Line;
  if (&Source == this || Source.hasCompleted(Awaited.Position))
    return Fault.check();
  if (LLVM_UNLIKELY(Source.Fault.get() || NumDependencies > ManyDependencies))
    if (Error Err = lookForFailureBefore(Awaited))
      return Err;

  Lock.lock();
  if (LLVM_UNLIKELY(Fault.get() || isHolding() ||
                    !Source.hasIssued(Awaited.Position) ||
                    !canWaitNatively(Awaited)))
    return holdWait(Awaited);
  auto Direct = [&](GenericQueueTy &) { return waitNatively(Awaited); };
  return submitDirectly(Direct);
}

Error Queue::lookForFailureBefore(const Event &Awaited) {
  if (Error Err = Awaited.checkIsReal())
    return Err;
  if (Error Err = Awaited.isComplete().takeError())
    return fail(std::move(Err));
  return checkDependencies(submitted());
}

Error Queue::holdWait(const Event &Awaited) {
  Locked Guard(Lock, std::adopt_lock);
  if (Error Err = Awaited.checkIsReal())
    return Err;
  return hold(Guard, {nullptr, Awaited});
}

Error Queue::submitHostFunction(ol_host_function_cb_t Callback,
                                void *UserData) {
  std::unique_lock Guard(Lock);
  return hold(Guard, {[Callback, UserData](Queue &Self) {
                return Self.runHostFunction([&] { Callback(UserData); });
              }});
}

Error Queue::submitNativeWork(olx_native_cb_t Callback, void *UserData) {
  return submitCopyStep(
      [=](Queue &Self) { return Self.runNativeWork(Callback, UserData); },
      !Dev.Info.SharesHostMemory);
}

Error Queue::submitCopyStep(Step Copy, bool RunNow) {
  HeldStep Work = {std::move(Copy), Event(), true};
  std::unique_lock Guard(Lock);
  if (!RunNow || isHolding())
    return hold(Guard, std::move(Work));
  if (Error Err = append(std::move(Work)))
    return Err;
  if (Error Err = runSteps(Guard, submitted(), true))
    return Err;
  return Fault.check();
}

void Queue::followHeldWork(Step Last) {
  std::lock_guard Guard(Lock);
  // A failed queue keeps its error, and runs nothing more.
  if (isHolding() && !Fault.get())
    appendUnchecked({std::move(Last)});
}

void Queue::expose() {
  if (isExposed())
    return;
  std::lock_guard Guard(Lock);
  Exposed = true;
  if (!Listed)
    listAsBusy();
}

} // namespace offload
