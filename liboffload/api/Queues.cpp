// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Queues and events.

#include "api/Answer.h"
#include "api/Implementations.h"

namespace offload::api {
namespace {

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
    return Reply.from<bool>([&] { return Line.isDone(); });
  case OL_QUEUE_INFO_NATIVE_HANDLE:
    if (!Line.Native->nativeHandle())
      return makeError(OL_ERRC_UNSUPPORTED,
                       "the queues of {0} have no native handle",
                       Line.Dev.Label);
    return Reply.from<void *>([&] { return Line.expose(); });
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
  auto Owner = handles::Contexts.find(Context);
  if (!Owner)
    return Owner.error();
  auto Dev = findDevice(Device);
  if (!Dev)
    return Dev.takeError();
  Expected<OpenQueue> Opened = (*Owner)->openQueue(*Dev);
  if (!Opened)
    return Opened.takeError();
  ol_queue_handle_t &Handle = (*Opened)->Handle;
  if (Error Err = handles::Queues.add(std::move(*Opened)).moveInto(Handle))
    return Err;
  *Queue = Handle;
  return Error::success();
}

Result destroyQueue(ol_queue_handle_t Queue) {
  return handles::Queues.remove(Queue);
}

OFFLOAD_HOT Result syncQueue(ol_queue_handle_t Queue) {
  auto Line = handles::Queues.find(Queue);
  return Line ? (*Line)->sync() : Line.error();
}

Result queryQueue(ol_queue_handle_t Queue, bool *IsQueueWorkCompleted) {
  auto Line = handles::Queues.find(Queue);
  if (!Line)
    return Line.error();
  Expected<bool> Done = (*Line)->isDone();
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
    if (Error Err = Awaited ? (*Line)->submitWait(*Awaited) : Awaited.error())
      return Err;
  }
  return submitted(**Line, (*Line)->Fault.check());
}

Result launchHostFunction(ol_queue_handle_t Queue,
                          ol_host_function_cb_t Callback, void *UserData) {
  auto Line = handles::Queues.find(Queue);
  if (!Line)
    return Line.error();
  return submitted(**Line, (*Line)->submitHostFunction(Callback, UserData));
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
        return submitted(**Line, (*Line)->recordEvent(Timed, Made));
      });
}

OFFLOAD_HOT Result destroyEvent(ol_event_handle_t Event) {
  return handles::Events.remove(Event);
}

OFFLOAD_HOT Result syncEvent(ol_event_handle_t Event) {
  auto Found = handles::Events.find(Event);
  return Found ? Found->wait() : Found.error();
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
