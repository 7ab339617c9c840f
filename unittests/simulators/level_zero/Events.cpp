// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Event pools and events.

#include "Driver.h"

#include <utility>

namespace fakeze {
namespace {

void createPool(ze_context_handle_t Handle, const ze_event_pool_desc_t *Desc,
                uint32_t NumDevices, ze_device_handle_t *Devices,
                ze_event_pool_handle_t *Out) {
  typed(Desc, ZE_STRUCTURE_TYPE_EVENT_POOL_DESC);
  if (Desc->pNext)
    throw Refusal{ZE_RESULT_ERROR_UNSUPPORTED_FEATURE};
  Context &Owner = driver().find<Context>(Handle);
  std::set<Gpu *> Seen;
  for (uint32_t I = 0; I < NumDevices; ++I)
    Seen.insert(&driver().find<Gpu>(Devices[I]));
  EventPool &Made = driver().make<EventPool>(&Owner);
  Made.IsHostVisible = (Desc->flags & ZE_EVENT_POOL_FLAG_HOST_VISIBLE) != 0;
  Made.IsShared = (Desc->flags & ZE_EVENT_POOL_FLAG_IPC) != 0;
  Made.Gpus = Seen.empty() ? Owner.Gpus : Seen;
  Made.Taken.resize(Desc->count);
  handOut(Out, Made);
}

void destroyPool(ze_event_pool_handle_t Handle) {
  driver().destroy(driver().find<EventPool>(Handle));
}

void createEvent(ze_event_pool_handle_t Handle, const ze_event_desc_t *Desc,
                 ze_event_handle_t *Out) {
  EventPool &Pool = driver().find<EventPool>(Handle);
  require(typed(Desc, ZE_STRUCTURE_TYPE_EVENT_DESC).index < Pool.Taken.size() &&
              !Pool.Taken[Desc->index],
          "an event needs a free index of its pool");
  Pool.Taken[Desc->index] = true;
  Event &Made = driver().make<Event>(&Pool);
  Made.Index = Desc->index;
  Made.HasHostScope = (Desc->signal & ZE_EVENT_SCOPE_FLAG_HOST) != 0;
  handOut(Out, Made);
}

Event &unused(ze_event_handle_t Handle) {
  Event &Found = driver().find<Event>(Handle);
  require(Found.NumUses == 0, "a command still signals or waits for the event");
  return Found;
}

Event &visible(ze_event_handle_t Handle) {
  Event &Found = driver().find<Event>(Handle);
  require(Found.pool().IsHostVisible && Found.HasHostScope,
          "an event that the host uses needs a visible pool and host scope");
  return Found;
}

void destroyEvent(ze_event_handle_t Handle) {
  Event &Doomed = unused(Handle);
  Doomed.pool().Taken[Doomed.Index] = false;
  driver().destroy(Doomed);
}

/// Intel's driver writes to that list.
void forgetList(Event &Own) {
  const auto List = std::exchange(Own.RemembersList, std::nullopt);
  require(!List || !List->expired(),
          "an event must be queried or reset before its list is destroyed");
}

void resetEvent(ze_event_handle_t Handle) {
  Event &Own = unused(Handle);
  Own.Signalled = false;
  forgetList(Own);
}

void signalEvent(ze_event_handle_t Handle) {
  if (visible(Handle).IsCounter)
    throw Refusal{ZE_RESULT_ERROR_UNSUPPORTED_FEATURE};
  visible(Handle).Signalled = true;
  visible(Handle).RemembersList.reset();
  driver().wakeLists();
}

ze_result_t queryEvent(ze_event_handle_t Handle) {
  if (!visible(Handle).Signalled)
    return notReady();
  forgetList(visible(Handle));
  return ZE_RESULT_SUCCESS;
}

} // namespace
} // namespace fakeze

using namespace fakeze;

ze_result_t zeGetEventPoolProcAddrTable(ze_api_version_t,
                                        ze_event_pool_dditable_t *Table) {
  FAKE_ZE_ENTRY(EventPool, Create, createPool);
  FAKE_ZE_ENTRY(EventPool, Destroy, destroyPool);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeGetEventProcAddrTable(ze_api_version_t,
                                    ze_event_dditable_t *Table) {
  FAKE_ZE_ENTRY(Event, Create, createEvent);
  FAKE_ZE_ENTRY(Event, Destroy, destroyEvent);
  FAKE_ZE_ENTRY(Event, HostReset, resetEvent);
  FAKE_ZE_ENTRY(Event, HostSignal, signalEvent);
  FAKE_ZE_ENTRY(Event, QueryStatus, queryEvent);
  return ZE_RESULT_SUCCESS;
}
