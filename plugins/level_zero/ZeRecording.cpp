// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "level_zero/ZeRecording.h"

namespace offload {

Expected<std::shared_ptr<ZeRecording>> ZeRecording::create(ZeContextTy &Context,
                                                           ZeDeviceTy &Device) {
  const ZeLoader &Ze = Context.Ze;
  const ze_command_list_desc_t InOrder = {ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC,
                                          nullptr, Device.Ordinal,
                                          ZE_COMMAND_LIST_FLAG_IN_ORDER};
  ze_command_list_handle_t List = nullptr;
  if (Error Err = ZE_CALL_ON(Device, zeCommandListCreate, Context.Memory.Handle,
                             Device.Handle, &InOrder, &List))
    return Err;
  return std::make_shared<ZeRecording>(Context, Device, List);
}

ZeRecording::~ZeRecording() {
  if (!Ze.isGone())
    Ze.zeCommandListDestroy(List);
}

Error ZeRecording::record(uint64_t Version, WriteFn Write) {
  Recorded = 0;
  IndirectAccess = Context.indirectAccess();
  PinChanges = Device.Pins.numChanges();
  if (!std::exchange(IsNew, false))
    if (Error Err = ZE_CALL_ON(Device, zeCommandListReset, List))
      return Err;
  if (Error Err = Write(*this))
    return Err;
  if (Error Err = ZE_CALL_ON(Device, zeCommandListClose, List))
    return Err;
  Recorded = Version;
  return Error::success();
}

Error ZeRecording::appendTo(ze_command_list_handle_t Immediate,
                            const ZeOrdering &Order) {
  ze_command_list_handle_t Only = List;
  return ZE_CALL_ON(Device, zeCommandListImmediateAppendCommandListsExp,
                    Immediate, 1, &Only, Order.Signal, Order.NumWaits,
                    Order.Waits);
}

std::shared_ptr<ZeRecording> ZeRecordings::takeIdle() {
  auto Idle = llvm::find_if(
      Copies, [](const auto &Copy) { return Copy.use_count() == 1; });
  if (Idle == Copies.end())
    return nullptr;
  std::rotate(Idle, std::next(Idle), Copies.end());
  return Copies.back();
}

Expected<std::shared_ptr<ZeRecording>>
ZeRecordings::take(ZeContextTy &Context, ZeList &For, size_t Most) {
  if (std::shared_ptr<ZeRecording> Idle = takeIdle())
    return Idle;
  For.releaseEndedRuns();
  if (std::shared_ptr<ZeRecording> Idle = takeIdle();
      Idle || Copies.size() >= Most)
    return Idle;
  Expected<std::shared_ptr<ZeRecording>> Added =
      ZeRecording::create(Context, For.Device);
  if (Added)
    Copies.push_back(*Added);
  return Added;
}

} // namespace offload
