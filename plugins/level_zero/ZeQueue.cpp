// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What all kinds of queue share.

#include "level_zero/ZeQueue.h"

#include "common/Waiting.h"
#include "level_zero/ZeKernel.h"

#include <thread>

namespace offload {
namespace {

/// One query frees about this many events.
constexpr size_t EventBatch = 32;
constexpr Clock::duration StopLimit = std::chrono::seconds(10);

} // namespace

ZeQueueTy::ZeQueueTy(ZeContextTy &Context, ZeDeviceTy &Device,
                     ze_command_list_handle_t List, bool OwnsList)
    : Context(Context), Device(Device), Ze(Context.Ze), List(List),
      OwnsList(OwnsList), NextDrop(EventBatch) {}

void ZeQueueTy::close() {
  bool MayDestroy = Context.mayDestroy();
  if (MayDestroy && OwnsList && !waitUntilStopped()) {
    Context.abandon();
    MayDestroy = false;
  }
  Context.removeQueue(*this);
  if (MayDestroy && OwnsList)
    Ze.zeCommandListDestroy(List);
  else if (!MayDestroy)
    for (EventUse &Each : Uses)
      Each.Event.resetWithoutRelease();
}

Error ZeQueueTy::appendWith(CommandFn Command, ZeEvent *Signal,
                            ArrayRef<ZeEvent *> Waits) {
  ze_event_handle_t Handles[2];
  ZeOrdering Order = {Signal ? Signal->Handle : nullptr};
  for (ZeEvent *Each : Waits)
    if (Each) {
      Handles[Order.NumWaits++] = Each->Handle;
      Order.Waits = Handles;
    }
  EndsInSignal = false;
  if (Error Err = Command(Order))
    return Err;
  EndsInSignal = Signal != nullptr;
  for (ZeEvent *Each : Waits)
    if (Each)
      Uses.push_back({Each, false});
  if (Signal)
    Uses.push_back({Signal, true});
  return Error::success();
}

bool ZeQueueTy::dropOldEvents() {
  auto Middle = Uses.begin() + ptrdiff_t(Uses.size() / 2);
  auto Witness = std::find_if(Middle, Uses.end(),
                              [](const EventUse &Use) { return Use.IsSignal; });
  bool Found = Witness != Uses.end();
  // An error here comes again from the next query that reports to somebody.
  if (Found &&
      Ze.zeEventQueryStatus(Witness->Event->Handle) == ZE_RESULT_SUCCESS)
    Uses.erase(Uses.begin(), std::next(Witness));
  NextDrop = Uses.size() + EventBatch;
  return Found;
}

Error ZeQueueTy::submit(CommandFn Command, ZeEventRef Signal,
                        ZeEvent *Awaited) {
  {
    std::lock_guard Guard(Lock);
    if (LLVM_UNLIKELY(Uses.size() >= NextDrop) && !dropOldEvents() && !Signal)
      if (Error Err = Context.Events.take(Device).moveInto(Signal))
        return Err;
    Busy = true;
    Appending.store(true, std::memory_order_relaxed);
    Error Err = appendInOrder(Command, std::move(Signal), Awaited);
    Appending.store(false, std::memory_order_relaxed);
    if (Err)
      return Err;
  }
  return afterOperation();
}

Error ZeQueueTy::launch(GenericKernelTy &Kernel, const LaunchTy &Launch) {
  auto &Own = static_cast<ZeKernelTy &>(Kernel);
  Error Err = submit(
      [&](const ZeOrdering &Order) { return Own.append(List, Launch, Order); });
  // The core names only the kernels whose launch has returned.
  if (LLVM_UNLIKELY(Err) && scopeOf(Err) != ErrorScope::Call)
    return withContext(std::move(Err), "launching kernel '{0}'", Own.Name);
  return Err;
}

bool ZeQueueTy::markWithoutCommand(ZeMarkerTy &Marker) {
  std::lock_guard Guard(Lock);
  if (Marker.Timed || Exposed || (Busy && (!EndsInSignal || Uses.empty())))
    return false;
  Marker.Event = Busy ? Uses.back().Event : nullptr;
  return true;
}

Error ZeQueueTy::mark(GenericMarkerTy &Marker) {
  auto &Own = static_cast<ZeMarkerTy &>(Marker);
  if (markWithoutCommand(Own))
    return Error::success();
  Expected<ZeEventRef> Event =
      (Own.Timed ? Context.TimedEvents : Context.Events).take(Device);
  if (!Event)
    return Event.takeError();
  auto Command = [&](const ZeOrdering &Order) {
    // A kernel timestamp would wrap around within minutes.
    return Own.Timed ? ZE_APPEND(zeCommandListAppendWriteGlobalTimestamp, Order,
                                 (*Event)->Timestamp)
                     : barrier(Order);
  };
  if (Error Err = submit(Command, *Event))
    return Err;
  Own.Event = std::move(*Event);
  return Error::success();
}

Error ZeQueueTy::waitFor(GenericMarkerTy &Marker) {
  ZeEvent *Awaited = static_cast<ZeMarkerTy &>(Marker).Event.get();
  if (!Awaited)
    return Error::success();
  return submit([&](const ZeOrdering &Order) { return barrier(Order); },
                nullptr, Awaited);
}

Expected<bool> ZeQueueTy::isEmpty() {
  return Device.isReady(Ze.zeCommandListHostSynchronize(List, 0),
                        "zeCommandListHostSynchronize");
}

Expected<bool> ZeQueueTy::checkEmpty() {
  if (!Busy && !Exposed)
    return true;
  Expected<bool> Empty = isEmpty();
  if (Empty && *Empty) {
    Busy = false;
    Uses.clear();
    NextDrop = EventBatch;
  }
  return Empty;
}

Expected<bool> ZeQueueTy::hasPendingWork() {
  std::unique_lock Guard(Lock, std::try_to_lock);
  while (!Guard && !Appending.load(std::memory_order_relaxed)) {
    std::this_thread::yield();
    std::ignore = Guard.try_lock();
  }
  Expected<bool> Empty =
      Context.unlessFailed(Device, Guard ? checkEmpty() : false);
  if (!Empty)
    return Empty;
  return !*Empty;
}

Error ZeQueueTy::handOut() {
  std::lock_guard Guard(Lock);
  if (!Exposed)
    if (Error Err = expose())
      return Err;
  Exposed = true;
  return Error::success();
}

Expected<void *> ZeQueueTy::nativeHandle() {
  if (Error Err = handOut())
    return Err;
  return List;
}

Error ZeQueueTy::runNative(llvm::function_ref<void(void *)> Enqueue) {
  if (Error Err = handOut())
    return Err;
  Enqueue(List);
  return afterOperation();
}

void ZeQueueTy::handBack() {
  std::lock_guard Guard(Lock);
  Busy = Exposed = false;
}

Expected<bool> ZeQueueTy::hasStopped() {
  if (Device.isLost())
    return true;
  return checkEmpty();
}

std::unique_lock<std::mutex> ZeQueueTy::lockIfIdle() {
  std::unique_lock Guard(Lock, std::try_to_lock);
  if (Guard && !llvm::expectedToStdOptional(hasStopped()).value_or(false))
    Guard.unlock();
  return Guard;
}

bool ZeQueueTy::waitUntilStopped() {
  Clock::time_point Limit = Clock::now() + StopLimit;
  for (PollingPace Pace; !lockIfIdle(); Pace.pause())
    if (Pace.isSleeping() && Clock::now() > Limit)
      return false;
  return true;
}

} // namespace offload
