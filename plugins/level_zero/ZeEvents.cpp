// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "level_zero/ZeEvents.h"

namespace offload {
namespace {

constexpr uint32_t EventsPerBlock = 256;

} // namespace

void ZeEvent::Release() {
  if (References.fetch_sub(1, std::memory_order_acq_rel) != 1)
    return;
  std::lock_guard Guard(Pool.Lock);
  Pool.FreeEvents.push_back(this);
}

Error ZeEventPool::addBlock(ZeDeviceTy &For) {
  ze_event_pool_desc_t Visible = {ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, nullptr,
                                  ZE_EVENT_POOL_FLAG_HOST_VISIBLE,
                                  EventsPerBlock};
  // Intel's driver would otherwise turn them into counters of their lists,
  // which the host cannot signal for a lost device.
  if (Memory.Members.size() > 1)
    Visible.flags |= ZE_EVENT_POOL_FLAG_IPC;
  llvm::SmallVector<ze_device_handle_t> Devices;
  for (const ZeMemory::Member &Member : Memory.Members)
    Devices.push_back(Member.Device.Handle);
  Block Added;
  if (Error Err = ZE_CALL_ON(For, zeEventPoolCreate, Memory.Handle, &Visible,
                             Devices.size(), Devices.data(), &Added.Handle))
    return Err;
  if (Timed)
    if (Error Err =
            Memory.allocateInternal(For, EventsPerBlock * sizeof(uint64_t))
                .moveInto(Added.Timestamps)) {
      Ze.zeEventPoolDestroy(Added.Handle);
      return Err;
    }
  Blocks.push_back(Added);
  return Error::success();
}

Error ZeEventPool::addEvent(ZeDeviceTy &For) {
  if (Blocks.empty() || Blocks.back().NumEvents == EventsPerBlock)
    if (Error Err = addBlock(For))
      return Err;
  Block &Last = Blocks.back();
  // With a narrower scope, the host could see the event before the results.
  ze_event_desc_t Scoped = {ZE_STRUCTURE_TYPE_EVENT_DESC, nullptr,
                            Last.NumEvents, ZE_EVENT_SCOPE_FLAG_HOST,
                            ZE_EVENT_SCOPE_FLAG_HOST};
  ze_event_handle_t Handle = nullptr;
  if (Error Err = ZE_CALL_ON(For, zeEventCreate, Last.Handle, &Scoped, &Handle))
    return Err;
  FreeEvents.push_back(&All.emplace_back(
      *this, Handle,
      Timed ? static_cast<uint64_t *>(Last.Timestamps) + Last.NumEvents
            : nullptr));
  ++Last.NumEvents;
  return Error::success();
}

Expected<ZeEventRef> ZeEventPool::take(ZeDeviceTy &Signaller) {
  std::unique_lock Guard(Lock);
  if (FreeEvents.empty())
    if (Error Err = addEvent(Signaller))
      return Err;
  ZeEventRef Taken(FreeEvents.back());
  FreeEvents.pop_back();
  bool WasUsed = std::exchange(Taken->Signaller, &Signaller) != nullptr;
  Taken->SignalledByHost = false;
  Guard.unlock();
  if (WasUsed)
    if (Error Err = ZE_CALL_ON(Signaller, zeEventHostReset, Taken->Handle))
      return Err;
  return Taken;
}

void ZeEventPool::signalForLostDevices() {
  std::lock_guard Guard(Lock);
  for (ZeEvent &Event : All)
    if (Event.Signaller && Event.Signaller->isLost() &&
        !std::exchange(Event.SignalledByHost, true))
      Ze.zeEventHostSignal(Event.Handle);
}

void ZeEventPool::clear() {
  for (const ZeEvent &Event : All)
    Ze.zeEventDestroy(Event.Handle);
  for (const Block &Used : Blocks)
    Ze.zeEventPoolDestroy(Used.Handle);
}

} // namespace offload
