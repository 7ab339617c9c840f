// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Queues and events.

#include "api/Answer.h"
#include "api/Implementations.h"

namespace offload::api {
namespace {

Clock::duration asDuration(uint64_t Nanoseconds) {
  return std::chrono::nanoseconds(std::min<uint64_t>(Nanoseconds, INT64_MAX));
}

Error openQueue(ol_context_handle_t ContextHandle,
                ol_device_handle_t DeviceHandle, const QueueOptions &Options,
                ol_queue_handle_t &Made) {
  return withResources(
      ContextHandle, DeviceHandle,
      [&](Context &Owner, DeviceResources &Resources) -> Error {
        Expected<OpenQueue> Opened = Owner.openQueue(Resources.Dev, Options);
        if (!Opened)
          return Opened.takeError();
        Queue &Line = **Opened;
        if (Error Err = handles::Queues.add(std::move(*Opened)).moveInto(Made))
          return Err;
        Line.Handle = Made;
        return Error::success();
      });
}

Expected<bool> isQueueDone(Queue &Line) {
  if (Error Err = Line.Detour.checkNotRecording("be queried"))
    return Err;
  return Line.isDone();
}

Error describeQueue(ol_queue_handle_t Handle, ol_queue_info_t Query,
                    Answer Reply) {
  auto Found = handles::Queues.find(Handle);
  if (!Found)
    return Found.error();
  Queue &Line = **Found;
  switch (Query) {
  case OL_QUEUE_INFO_DEVICE:
    return Reply.is<ol_device_handle_t>(Line.Dev.Handle);
  case OL_QUEUE_INFO_CONTEXT:
    return Reply.is<ol_context_handle_t>(Line.Owner->Handle);
  case OL_QUEUE_INFO_EMPTY:
    return Reply.from<bool>([&] { return isQueueDone(Line); });
  case OL_QUEUE_INFO_NATIVE_HANDLE: {
    Expected<void *> Native = Line.Dev.escalate(Line.Native->nativeHandle());
    if (!Native)
      return withContext(Native.takeError(), "on {0}", Line.Dev.Label);
    return Reply.from<void *>([&] {
      Line.expose();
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
    return Reply.is<ol_queue_handle_t>(Found->Line->Handle);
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
  if (auto Line = handles::Queues.find(Queue); Line && (*Line)->IsBorrowed)
    Borrowed = &**Line;
  if (!Borrowed)
    return handles::Queues.remove(Queue);
  if (Error Err = Borrowed->checkCanWait())
    return Err;
  if (Error Err = handles::Queues.remove(Queue))
    return Err;
  // Now, although a call on another thread may keep the handle's value alive.
  Borrowed->handBack();
  return Error::success();
}

OFFLOAD_HOT Result syncQueue(ol_queue_handle_t Queue) {
  auto Line = handles::Queues.find(Queue);
  if (!Line)
    return Line.error();
  if (Error Err = (*Line)->Detour.checkNotRecording("be waited for"))
    return Err;
  return (*Line)->sync();
}

Result syncQueueFor(ol_queue_handle_t Queue, uint64_t Nanoseconds,
                    bool *IsComplete) {
  auto Line = handles::Queues.find(Queue);
  if (!Line)
    return Line.error();
  if (Error Err = (*Line)->Detour.checkNotRecording("be waited for"))
    return Err;
  return (*Line)->syncFor(asDuration(Nanoseconds)).moveInto(*IsComplete);
}

Result queryQueue(ol_queue_handle_t Queue, bool *IsQueueWorkCompleted) {
  auto Line = handles::Queues.find(Queue);
  if (!Line)
    return Line.error();
  Expected<bool> Done = isQueueDone(**Line);
  if (Done && IsQueueWorkCompleted)
    *IsQueueWorkCompleted = *Done;
  return Done.takeError();
}

OFFLOAD_HOT Result waitEvents(ol_queue_handle_t Queue,
                              ol_event_handle_t *Events, size_t NumEvents) {
  auto Line = handles::Queues.find(Queue);
  if (!Line)
    return Line.error();
  // All are checked first, so that a refused call adds no wait.
  for (size_t I = 0; I < NumEvents; ++I)
    if (LLVM_UNLIKELY(!handles::Events.peek(Events[I])))
      return withContext(badHandle(HandleKind::Event, Events[I]), "Events[{0}]",
                         I);
  for (size_t I = 0; I < NumEvents; ++I) {
    auto Awaited = handles::Events.find(Events[I]);
    if (!Awaited)
      return Awaited.error();
    if (Error Err = LLVM_UNLIKELY((*Line)->Detour.isActive())
                        ? (*Line)->Detour.submitWait(**Line, *Awaited)
                        : (*Line)->submitWait(*Awaited))
      return Err;
  }
  return (*Line)->Fault.check();
}

Result launchHostFunction(ol_queue_handle_t Queue,
                          ol_host_function_cb_t Callback, void *UserData) {
  auto Line = handles::Queues.find(Queue);
  if (!Line)
    return Line.error();
  auto Submit = [=](offload::Queue &To) {
    return To.submitHostFunction(Callback, UserData);
  };
  if (LLVM_LIKELY(!(*Line)->Detour.isActive()))
    return Submit(**Line);
  return (*Line)->Detour.submit(**Line, Operation{{"host function"}, Submit});
}

Result enqueueNative(ol_queue_handle_t Queue, olx_native_cb_t Callback,
                     void *UserData) {
  auto Found = handles::Queues.find(Queue);
  if (!Found)
    return Found.error();
  return (*Found)->Detour.submitNativeWork(**Found, Callback, UserData);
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
  auto Line = handles::Queues.find(Queue);
  if (!Line)
    return Line.error();
  bool Timed = Flags == OL_EVENT_FLAGS_ENABLE_PROFILING;
  return handles::Events.addFilled(
      *Event, [&](offload::Event &Made) OFFLOAD_HOT {
        if (LLVM_UNLIKELY((*Line)->Detour.isActive()))
          return (*Line)->Detour.recordEvent(**Line, Timed, Made);
        return (*Line)->recordEvent(Timed, Made);
      });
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
  return Found->Line
      ->pollUpTo(Found->Position, asDuration(Nanoseconds),
                 [&] { return Found->isComplete(); })
      .moveInto(*IsComplete);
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
