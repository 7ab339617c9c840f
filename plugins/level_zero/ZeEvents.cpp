// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "level_zero/ZeEvents.h"

#include "level_zero/ZeContext.h"

#include "llvm/Support/MathExtras.h"

namespace offload {
namespace {

constexpr uint32_t EventsPerBlock = 256;

} // namespace

void ZeEvent::Release() {
  if (References.fetch_sub(1, std::memory_order_acq_rel) != 1)
    return;
  std::lock_guard Guard(Home.Lock);
  Home.Spare.push_back(this);
}

Error ZeEventPool::addBlock(ZeDeviceTy &For) {
  const ZeLoader &Ze = Context.Ze;
  ze_event_pool_desc_t Visible = {ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, nullptr,
                                  ZE_EVENT_POOL_FLAG_HOST_VISIBLE,
                                  EventsPerBlock};
  auto Devices = Context.deviceHandles();
  Block Made;
  if (Error Err = ZE_CALL_ON(For, zeEventPoolCreate, Context.Handle, &Visible,
                             Devices.size(), Devices.data(), &Made.Handle))
    return Err;
  if (Timed)
    if (Error Err = Context.allocateOwn(For, EventsPerBlock * sizeof(uint64_t))
                        .moveInto(Made.Timestamps)) {
      Ze.zeEventPoolDestroy(Made.Handle);
      return Err;
    }
  Blocks.push_back(Made);
  return Error::success();
}

Error ZeEventPool::addEvent(ZeDeviceTy &For) {
  const ZeLoader &Ze = Context.Ze;
  if (Blocks.empty() || Blocks.back().NumMade == EventsPerBlock)
    if (Error Err = addBlock(For))
      return Err;
  Block &Last = Blocks.back();
  // With a narrower scope, the host could see the event before the results.
  ze_event_desc_t Scoped = {ZE_STRUCTURE_TYPE_EVENT_DESC, nullptr, Last.NumMade,
                            ZE_EVENT_SCOPE_FLAG_HOST, ZE_EVENT_SCOPE_FLAG_HOST};
  ze_event_handle_t Handle = nullptr;
  if (Error Err = ZE_CALL_ON(For, zeEventCreate, Last.Handle, &Scoped, &Handle))
    return Err;
  Spare.push_back(&All.emplace_back(
      *this, Handle,
      Timed ? static_cast<uint64_t *>(Last.Timestamps) + Last.NumMade
            : nullptr));
  ++Last.NumMade;
  return Error::success();
}

Expected<ZeEventRef> ZeEventPool::take(ZeDeviceTy &Signaller) {
  const ZeLoader &Ze = Context.Ze;
  std::unique_lock Guard(Lock);
  if (Spare.empty())
    if (Error Err = addEvent(Signaller))
      return Err;
  ZeEventRef Taken(Spare.back());
  Spare.pop_back();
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
  for (ZeEvent &Each : All)
    if (Each.Signaller && Each.Signaller->isLost() &&
        !std::exchange(Each.SignalledByHost, true))
      Context.Ze.zeEventHostSignal(Each.Handle);
}

void ZeEventPool::clear() {
  for (const ZeEvent &Each : All)
    Context.Ze.zeEventDestroy(Each.Handle);
  for (const Block &Each : Blocks)
    Context.Ze.zeEventPoolDestroy(Each.Handle);
}

Expected<bool> ZeMarkerTy::isComplete() {
  Expected<bool> Complete =
      Event ? Device.isReady(Context.Ze.zeEventQueryStatus(Event->Handle),
                             "zeEventQueryStatus")
            : true;
  return Context.unlessFailed(Device, std::move(Complete));
}

Expected<float> ZeMarkerTy::millisecondsSince(GenericMarkerTy &Start) {
  uint64_t Ticks =
      *Event->Timestamp - *static_cast<ZeMarkerTy &>(Start).Event->Timestamp;
  return float(1000.0 *
               double(llvm::SignExtend64(Ticks, Device.TimestampBits)) /
               double(Device.Info.TimerHz));
}

} // namespace offload
