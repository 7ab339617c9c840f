// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Queues and events.

#include "api/Answer.h"
#include "api/Implementations.h"

namespace offload::api {
namespace {

/// Polls for some nanoseconds, and leaves held work to others. It refuses a
/// host function that \p Position has to follow.
Error pollUpTo(Queue &Q, uint64_t Position, uint64_t Nanoseconds,
               bool &IsComplete, llvm::function_ref<Expected<bool>()> IsDone) {
  Expected<bool> Done = IsDone();
  if (!Done || *Done || Nanoseconds == 0)
    return std::move(Done).moveInto(IsComplete);
  const std::chrono::nanoseconds Limit(
      std::min<uint64_t>(Nanoseconds, INT64_MAX));
  return Q.Services.Waits.whileWaitingFor(Q, Position, [&] {
    return pollFor(Limit,
                   [&]() -> Expected<bool> {
                     if (Error Err = Q.Dev.Env.Background.checkNotExiting())
                       return Err;
                     return IsDone();
                   })
        .moveInto(IsComplete);
  });
}

Error openQueue(ol_context_handle_t ContextHandle,
                ol_device_handle_t DeviceHandle, const QueueOptionsTy &Options,
                ol_queue_handle_t &Created) {
  return withResources(
      ContextHandle, DeviceHandle,
      [&](Context &Ctx, DeviceResources &Resources) -> Error {
        Expected<QueueOwner> Opened = Ctx.openQueue(Resources.Dev, Options);
        if (!Opened)
          return Opened.takeError();
        Queue &Q = **Opened;
        if (Error Err =
                handles::Queues.add(std::move(*Opened)).moveInto(Created))
          return Err;
        Q.Handle = Created;
        return Error::success();
      });
}

Expected<bool> isQueueDone(Queue &Q) {
  if (Error Err = Q.Intercepted.checkNotRecording("be queried"))
    return Err;
  return Q.isDone();
}

Error describeQueue(ol_queue_handle_t Handle, ol_queue_info_t Query,
                    Answer Reply) {
  auto Found = handles::Queues.find(Handle);
  if (!Found)
    return Found.error();
  Queue &Q = **Found;
  switch (Query) {
  case OL_QUEUE_INFO_DEVICE:
    return Reply.is<ol_device_handle_t>(Q.Dev.Handle);
  case OL_QUEUE_INFO_CONTEXT:
    return Reply.is<ol_context_handle_t>(Q.Ctx->Handle);
  case OL_QUEUE_INFO_EMPTY:
    return Reply.from<bool>([&] { return isQueueDone(Q); });
  case OL_QUEUE_INFO_NATIVE_HANDLE: {
    Expected<void *> Native =
        Q.Dev.failDeviceIfFatal(Q.Driver.Native->nativeHandle());
    if (!Native)
      return withContext(Native.takeError(), "on {0}", Q.Dev.Label);
    return Reply.from<void *>([&] {
      Q.expose();
      return *Native;
    });
  }
  default:
    return unknownQuery(Query, "ol_queue_info_t");
  }
}

Error describeEvent(ol_event_handle_t Handle, ol_event_info_t Query,
                    Answer Reply) {
  auto Found = handles::Events.find(Handle);
  if (!Found)
    return Found.error();
  switch (Query) {
  case OL_EVENT_INFO_QUEUE:
    return Reply.is<ol_queue_handle_t>(Found->Source->Handle);
  case OL_EVENT_INFO_IS_COMPLETE:
    return Reply.from<bool>([&] { return Found->isComplete(); });
  default:
    return unknownQuery(Query, "ol_event_info_t");
  }
}

} // namespace

Result createQueue(ol_context_handle_t Context, ol_device_handle_t Device,
                   ol_queue_handle_t *Queue) {
  return openQueue(Context, Device, {}, *Queue);
}

Result createQueue(ol_context_handle_t Context, ol_device_handle_t Device,
                   olx_priority_t Priority, ol_queue_handle_t *Queue) {
  return openQueue(Context, Device, {.Priority = Priority}, *Queue);
}

Result wrapQueue(ol_context_handle_t Context, ol_device_handle_t Device,
                 void *NativeQueue, ol_queue_handle_t *Queue) {
  return openQueue(Context, Device, {.Borrowed = NativeQueue}, *Queue);
}

Result destroyQueue(ol_queue_handle_t Queue) {
  Ref<offload::Queue> Borrowed;
  if (auto Q = handles::Queues.find(Queue); Q && (*Q)->Driver.IsBorrowed)
    Borrowed = &**Q;
  if (!Borrowed)
    return handles::Queues.remove(Queue);
  if (Error Err = Borrowed->Services.Waits.checkCanWait(*Borrowed))
    return Err;
  if (Error Err = handles::Queues.remove(Queue))
    return Err;
  // Now, although a call on another thread may keep the handle's value alive.
  QueueSet::handBack(*Borrowed);
  return Error::success();
}

OFFLOAD_HOT Result syncQueue(ol_queue_handle_t Queue) {
  auto Q = handles::Queues.find(Queue);
  if (!Q)
    return Q.error();
  if (Error Err = (*Q)->Intercepted.checkNotRecording("be waited for"))
    return Err;
  return (*Q)->sync();
}

Result syncQueueFor(ol_queue_handle_t Queue, uint64_t Nanoseconds,
                    bool *IsComplete) {
  auto Q = handles::Queues.find(Queue);
  if (!Q)
    return Q.error();
  if (Error Err = (*Q)->Intercepted.checkNotRecording("be waited for"))
    return Err;
  Progress &Counts = (*Q)->Counts;
  const uint64_t Position = Counts.submitted();
  return pollUpTo(
      **Q, Position, Nanoseconds, *IsComplete, [&]() -> Expected<bool> {
        // Behind held work, only the driver knows of a failure.
        if (Counts.isHolding())
          llvm::consumeError((*Q)->pollIssued().takeError());
        Expected<bool> Done = (*Q)->isDone();
        return !Done || *Done ? std::move(Done) : Counts.isClearUpTo(Position);
      });
}

Result queryQueue(ol_queue_handle_t Queue, bool *IsQueueWorkCompleted) {
  auto Q = handles::Queues.find(Queue);
  if (!Q)
    return Q.error();
  Expected<bool> Done = isQueueDone(**Q);
  if (Done && IsQueueWorkCompleted)
    *IsQueueWorkCompleted = *Done;
  return Done.takeError();
}

OFFLOAD_HOT Result waitEvents(ol_queue_handle_t Queue,
                              ol_event_handle_t *Events, size_t NumEvents) {
  auto Q = handles::Queues.find(Queue);
  if (!Q)
    return Q.error();
  // All are checked first, so that a refused call adds no wait.
  for (size_t I = 0; I < NumEvents; ++I)
    if (LLVM_UNLIKELY(!handles::Events.peek(Events[I])))
      return withContext(badHandle(HandleKind::Event, Events[I]), "Events[{0}]",
                         I);
  for (size_t I = 0; I < NumEvents; ++I) {
    auto Awaited = handles::Events.find(Events[I]);
    if (!Awaited)
      return Awaited.error();
    if (Error Err = (*Q)->submit(Wait{&*Awaited}))
      return Err;
  }
  return (*Q)->Counts.Fault.check();
}

Result launchHostFunction(ol_queue_handle_t Queue,
                          ol_host_function_cb_t Callback, void *UserData) {
  auto Q = handles::Queues.find(Queue);
  return Q ? (*Q)->submit(HostCall{Callback, UserData}) : Q.error();
}

Result enqueueNative(ol_queue_handle_t Queue, olx_native_cb_t Callback,
                     void *UserData) {
  auto Q = handles::Queues.find(Queue);
  return Q ? (*Q)->submit(NativeCall{Callback, UserData}) : Q.error();
}

Result getQueueInfo(ol_queue_handle_t Queue, ol_queue_info_t PropName,
                    size_t PropSize, void *PropValue) {
  return describeQueue(Queue, PropName, {PropSize, PropValue});
}

Result getQueueInfoSize(ol_queue_handle_t Queue, ol_queue_info_t PropName,
                        size_t *PropSizeRet) {
  return describeQueue(Queue, PropName, Answer(PropSizeRet));
}

OFFLOAD_HOT Result createEvent(ol_queue_handle_t Queue, ol_event_flags_t Flags,
                               ol_event_handle_t *Event) {
  auto Q = handles::Queues.find(Queue);
  if (!Q)
    return Q.error();
  if (Error Err = handles::Events.addFilled(
          *Event, [&](offload::Event &Marked) OFFLOAD_HOT {
            Marked.Timed = Flags == OL_EVENT_FLAGS_ENABLE_PROFILING;
            return (*Q)->submit(Mark{&Marked});
          }))
    return Err;
  Context::of(*(*Q)->Ctx).Events.add(*Event);
  return Error::success();
}

OFFLOAD_HOT Result destroyEvent(ol_event_handle_t Event) {
  return handles::Events.remove(Event);
}

OFFLOAD_HOT Result syncEvent(ol_event_handle_t Event) {
  auto Found = handles::Events.find(Event);
  return Found ? Found->wait() : Found.error();
}

Result syncEventFor(ol_event_handle_t Event, uint64_t Nanoseconds,
                    bool *IsComplete) {
  auto Found = handles::Events.find(Event);
  if (!Found)
    return Found.error();
  return pollUpTo(Queue::of(*Found->Source), Found->Position, Nanoseconds,
                  *IsComplete, [&] { return Found->isComplete(); });
}

Result getEventElapsedTime(ol_event_handle_t StartEvent,
                           ol_event_handle_t EndEvent, float *ElapsedTime) {
  auto Start = handles::Events.find(StartEvent);
  if (!Start)
    return Start.error();
  auto End = handles::Events.find(EndEvent);
  if (!End)
    return End.error();
  return End->millisecondsSince(*Start).moveInto(*ElapsedTime);
}

Result getEventInfo(ol_event_handle_t Event, ol_event_info_t PropName,
                    size_t PropSize, void *PropValue) {
  return describeEvent(Event, PropName, {PropSize, PropValue});
}

Result getEventInfoSize(ol_event_handle_t Event, ol_event_info_t PropName,
                        size_t *PropSizeRet) {
  return describeEvent(Event, PropName, Answer(PropSizeRet));
}

} // namespace offload::api
