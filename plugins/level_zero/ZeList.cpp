// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "level_zero/ZeList.h"

#include "support/Waiting.h"

#include "llvm/Support/BuryPointer.h"

#include <thread>

namespace offload {

constexpr Clock::duration StopLimit = std::chrono::seconds(10);

Error ZeList::appendWith(CommandFn Command, ZeEvent *Signal,
                         ArrayRef<ZeEvent *> Waits) {
  ze_event_handle_t Handles[2];
  ZeOrdering Order = {Signal ? Signal->Handle : nullptr};
  for (ZeEvent *Awaited : Waits)
    if (Awaited && !llvm::is_contained(ArrayRef(Handles, Order.NumWaits),
                                       Awaited->Handle)) {
      Handles[Order.NumWaits++] = Awaited->Handle;
      Order.Waits = Handles;
    }
  EndsInSignal = false;
  if (Error Err = Command(Order))
    return Err;
  EndsInSignal = Signal != nullptr;
  for (ZeEvent *Awaited : Waits)
    if (Awaited)
      Uses.push_back({Awaited, false});
  if (Signal)
    Uses.push_back({Signal, true});
  return Error::success();
}

Error ZeList::appendInOrder(CommandFn Command, ZeEventRef Signal,
                            ZeEvent *Awaited) {
  if (LLVM_LIKELY(!IsChained))
    return appendWith(Command, Signal.get(), Awaited);
  if (Exposed) {
    // The caller's commands are not in the chain.
    if (Error Err = barrier({}))
      return Err;
    if (Error Err = appendWith(Command, nullptr, Awaited))
      return Err;
    // The signal comes last, so that whoever has seen it finds the list done.
    return withScope(
        appendWith([&](const ZeOrdering &Order) { return barrier(Order); },
                   Signal.get(), {}),
        ErrorScope::Queue);
  }
  if (!Signal)
    if (Error Err = Events.take(Device).moveInto(Signal))
      return Err;
  if (Error Err = appendWith(Command, Signal.get(), {Last.get(), Awaited}))
    return Err;
  Last = std::move(Signal);
  return Error::success();
}

void ZeList::dropEnded(size_t NumUses) {
  for (; NumUses > 0; --NumUses, Uses.pop_front())
    // Until a query has found it signalled, an event of Intel's driver points
    // to its list, and a reset would write there even if that is destroyed.
    if (Uses.front().IsSignal)
      Ze.zeEventQueryStatus(Uses.front().Event->Handle);
}

void ZeList::releaseEndedRuns() {
  std::lock_guard Guard(Lock);
  for (auto Run = Uses.begin(); Run != Uses.end();)
    if (!Run->Kept || !Run->IsSignal) {
      ++Run;
    } else if (Ze.zeEventQueryStatus(Run->Event->Handle) == ZE_RESULT_SUCCESS) {
      dropEnded(Run - Uses.begin() + 1);
      Run = Uses.begin();
    } else {
      return;
    }
}

bool ZeList::dropOldEvents() {
  auto Middle = Uses.begin() + ptrdiff_t(Uses.size() / 2);
  auto Witness = std::find_if(Middle, Uses.end(),
                              [](const EventUse &Use) { return Use.IsSignal; });
  bool Found = Witness != Uses.end();
  // An error here comes again from the next query that reports to somebody.
  if (Found &&
      Ze.zeEventQueryStatus(Witness->Event->Handle) == ZE_RESULT_SUCCESS)
    dropEnded(Witness - Uses.begin() + 1);
  NextDrop = Uses.size() + EventBatch;
  return Found;
}

Error ZeList::append(CommandFn Command, Extras With) {
  std::lock_guard Guard(Lock);
  const bool NeedsWitness =
      LLVM_UNLIKELY(Uses.size() >= NextDrop) && !dropOldEvents();
  if ((NeedsWitness || With.Kept) && !With.Signal)
    if (Error Err = Events.take(Device).moveInto(With.Signal))
      return Err;
  Busy = true;
  Appending.store(true, std::memory_order_relaxed);
  Error Err = appendInOrder(Command, std::move(With.Signal), With.Awaited);
  // An exposed list may have taken the command, and refused its barrier.
  if (With.Kept && (!Err || scopeOf(Err) != ErrorScope::Call))
    (Err ? Uses.emplace_back() : Uses.back()).Kept = std::move(With.Kept);
  Appending.store(false, std::memory_order_relaxed);
  return Err;
}

bool ZeList::findEnd(ZeEventRef &End) {
  std::lock_guard Guard(Lock);
  if (Exposed || (Busy && (!EndsInSignal || Uses.empty())))
    return false;
  End = Busy ? Uses.back().Event : nullptr;
  return true;
}

Expected<bool> ZeList::checkEmpty() {
  if (!Busy && !Exposed)
    return true;
  Expected<bool> Empty =
      !IsChained || Exposed
          ? Device.isReady(Ze.zeCommandListHostSynchronize(List, 0),
                           "zeCommandListHostSynchronize")
      : Last ? Device.isReady(Ze.zeEventQueryStatus(Last->Handle),
                              "zeEventQueryStatus")
             : true;
  if (Empty && *Empty) {
    // Only this has Intel's driver reuse patterns of fills, and print.
    if (IsChained && !Exposed && Ze.zeCommandListHostSynchronize &&
        Device.Driver.hasVersion(ZE_API_VERSION_1_7))
      Ze.zeCommandListHostSynchronize(List, 0);
    Busy = false;
    Last.reset();
    dropEnded(Uses.size());
    NextDrop = EventBatch;
  }
  return Empty;
}

Expected<bool> ZeList::isEmpty() {
  std::unique_lock Guard(Lock, std::try_to_lock);
  while (!Guard && !Appending.load(std::memory_order_relaxed)) {
    std::this_thread::yield();
    std::ignore = Guard.try_lock();
  }
  return Guard ? checkEmpty() : false;
}

Error ZeList::expose() {
  std::lock_guard Guard(Lock);
  if (IsChained && !Exposed) {
    // Nothing else would tell when the caller's own commands are done. Drivers
    // had the function before they claimed its version.
    ze_result_t Answer = Ze.zeCommandListHostSynchronize
                             ? Ze.zeCommandListHostSynchronize(List, 0)
                             : ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
    // The loader's answers for a function that the driver lacks.
    if (Answer == ZE_RESULT_ERROR_UNSUPPORTED_FEATURE ||
        Answer == ZE_RESULT_ERROR_UNSUPPORTED_VERSION ||
        Answer == ZE_RESULT_ERROR_UNINITIALIZED)
      return makeError(OL_ERRC_UNSUPPORTED,
                       "the driver cannot tell when the list's work is done");
    if (Error Err =
            Device.isReady(Answer, "zeCommandListHostSynchronize").takeError())
      return Err;
    if (Error Err = barrier({}))
      return Err;
  }
  Exposed = true;
  return Error::success();
}

void ZeList::handBack() {
  std::lock_guard Guard(Lock);
  Busy = Exposed = false;
  if (!Device.hasFailed())
    dropEnded(Uses.size());
}

std::unique_lock<ZeList::ListLock> ZeList::lockIfIdle() {
  std::unique_lock Guard(Lock, std::try_to_lock);
  if (Guard && !Device.isLost() &&
      !llvm::expectedToStdOptional(checkEmpty()).value_or(false))
    Guard.unlock();
  return Guard;
}

bool ZeList::waitUntilStopped() {
  Clock::time_point Limit = Clock::now() + StopLimit;
  for (PollingPace Pace; !lockIfIdle(); Pace.pause())
    if (Pace.isSleeping() && Clock::now() > Limit)
      return false;
  return true;
}

void ZeList::abandon() {
  llvm::BuryPointer(std::make_unique<std::deque<EventUse>>(std::move(Uses)));
}

} // namespace offload
