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
             std::shared_ptr<GenericQueueTy> Native)
    : Owner(&Owner), Dev(Resources.Dev), Resources(Resources),
      Native(std::move(Native)) {}

Queue::~Queue() = default;

OpenQueue::~OpenQueue() {
  if (Line)
    Line->Owner->Queues.close(*Line);
}

void Queue::listAsBusy() {
  Listed = true;
  Owner->Queues.listAsBusy(*this);
}

void Queue::noteFirstLaunch(const KernelName &Name) {
  // Often enough to bound the map, and seldom enough to cost nothing.
  if (Launches.size() >= 64 && llvm::isPowerOf2_64(Launches.size()))
    for (auto &[Key, Last] : llvm::make_early_inc_range(Launches))
      if (hasCompleted(Last.Position))
        Launches.erase(Key);
  Launches.try_emplace(Name.get(), Launch{Name, issued() + 1});
}

Expected<bool> Queue::submitUnlessHolding(NativeFn Direct) {
  std::unique_lock Guard(Lock);
  if (Error Err = Fault.check())
    return Err;
  if (isHolding())
    return false;
  if (Error Err = submitDirectly(Guard, Direct))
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

Expected<Event> Queue::recordEvent(bool Timed) {
  Event Made;
  Made.Line = this;
  Made.Timed = Timed;
  if (!Timed && !isExposed()) {
    Made.Position = submitted();
    if (!hasCompleted(Made.Position) && Dev.Info.CheapIdleQuery)
      if (Error Err = isDone().takeError())
        return Err;
    if (hasCompleted(Made.Position)) {
      if (Error Err = Fault.check())
        return Err;
      return Made;
    }
  }

  if (Error Err = Resources.markers(Timed).take().moveInto(Made.Mark))
    return Fault.get() ? fail(std::move(Err)) : refuse(std::move(Err));
  Error Err = submit(
      [&](GenericQueueTy &To) {
        Made.Position = submitted() + 1;
        return To.mark(*Made.Mark->Native);
      },
      [&] {
        Made.Position = submitted() + 1;
        return [Mark = Made.Mark, Timed](Queue &Self) -> Expected<StepResult> {
          if (!Timed && Self.hasCompleted(Self.issued()) && !Self.isExposed())
            return StepResult::Complete;
          return Self.issueStep(
              [&](GenericQueueTy &To) { return To.mark(*Mark->Native); });
        };
      });
  if (Err)
    return Err;
  return Made;
}

Expected<Ref<Marker>> Queue::markIssued(uint64_t &Position) {
  Expected<Ref<Marker>> Mark = Resources.markers(false).take();
  if (!Mark)
    return refuse(Mark.takeError());
  std::unique_lock Guard(Lock);
  if (isSettled())
    return nullptr;
  Position = issued();
  Error Err = Native->mark(*(*Mark)->Native);
  Guard.unlock();
  if (Err)
    return refuse(std::move(Err));
  return Mark;
}

bool Queue::canWaitNatively(const Event &Awaited) const {
  const Queue &Source = *Awaited.Line;
  return Dev.sharesDriverWith(Source.Dev) &&
         (Owner == Source.Owner ||
          Dev.Native->canWaitFor(*Owner->Native, *Source.Owner->Native));
}

Error Queue::waitNatively(const Event &Awaited) {
  // An event that completed while it was held has recorded nothing.
  if (Awaited.Line->hasCompleted(Awaited.Position))
    return Error::success();
  if (Error Err = Native->waitFor(*Awaited.Mark->Native))
    return Err;
  // The driver knows nothing of failures that come from another device.
  if (&Awaited.Line->Dev != &Dev || Awaited.Line->NumDependencies != 0) {
    std::lock_guard Guard(LinksLock);
    Dependencies.push_back({Awaited, issued() + 1});
    NumDependencies = Dependencies.size();
  }
  return Error::success();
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

Error Queue::submitWait(const Event &Awaited) {
  Queue &Source = *Awaited.Line;
  if (&Source == this || Source.hasCompleted(Awaited.Position))
    return Fault.check();
  if (Source.Fault.get())
    if (Error Err = Awaited.isComplete().takeError())
      return fail(std::move(Err));
  if (NumDependencies > ManyDependencies)
    if (Error Err = checkDependencies(submitted()))
      return Err;

  std::unique_lock Guard(Lock);
  if (Error Err = Fault.check())
    return Err;
  if (isHolding() || !Source.hasIssued(Awaited.Position) ||
      !canWaitNatively(Awaited))
    return hold(Guard, {nullptr, Awaited});
  auto Direct = [&](GenericQueueTy &) { return waitNatively(Awaited); };
  return submitDirectly(Guard, Direct);
}

Error Queue::submitHostFunction(ol_host_function_cb_t Callback,
                                void *UserData) {
  std::unique_lock Guard(Lock);
  return hold(Guard, {[Callback, UserData](Queue &Self) {
                return Self.runHostFunction(Callback, UserData);
              }});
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

void *Queue::expose() {
  if (!isExposed()) {
    std::lock_guard Guard(Lock);
    Exposed = true;
    if (!Listed)
      listAsBusy();
  }
  return *Native->nativeHandle();
}

} // namespace offload
