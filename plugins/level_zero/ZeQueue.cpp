// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "level_zero/ZeQueue.h"

#include "level_zero/ZeKernel.h"

#include "llvm/Support/MathExtras.h"

namespace offload {
namespace {

bool refusesFlags(ze_result_t Result) {
  return Result == ZE_RESULT_ERROR_INVALID_ENUMERATION ||
         Result == ZE_RESULT_ERROR_UNSUPPORTED_ENUMERATION ||
         Result == ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
}

/// Gives whether the driver keeps its order.
Expected<bool> createList(ZeMemory &Context, ZeDeviceTy &Device,
                          olx_priority_t Priority,
                          ze_command_list_handle_t &List) {
  const ZeLoader &Ze = Context.Ze;
  ze_command_queue_desc_t Wanted = {
      .stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
      .ordinal = Device.Ordinal,
      .mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS,
      .priority = Priority == OLX_PRIORITY_HIGH
                      ? ZE_COMMAND_QUEUE_PRIORITY_PRIORITY_HIGH
                  : Priority == OLX_PRIORITY_LOW
                      ? ZE_COMMAND_QUEUE_PRIORITY_PRIORITY_LOW
                      : ZE_COMMAND_QUEUE_PRIORITY_NORMAL};
  // An older driver may ignore a flag that it does not know.
  if (Device.Mode != CommandMode::Async && Ze.zeCommandListHostSynchronize &&
      Device.Driver.hasVersion(ZE_API_VERSION_1_7))
    Wanted.flags |= ZE_COMMAND_QUEUE_FLAG_IN_ORDER;
  if (Device.Driver.hasVersion(ZE_API_VERSION_1_14))
    Wanted.flags |= ZE_COMMAND_QUEUE_FLAG_COPY_OFFLOAD_HINT;

  auto Create = [&] {
    return Ze.zeCommandListCreateImmediate(Context.Handle, Device.Handle,
                                           &Wanted, &List);
  };
  ze_result_t Result = Create();
  for (uint32_t Flag : {ZE_COMMAND_QUEUE_FLAG_COPY_OFFLOAD_HINT,
                        ZE_COMMAND_QUEUE_FLAG_IN_ORDER})
    if (refusesFlags(Result) && (Wanted.flags & Flag) != 0) {
      Wanted.flags &= ~Flag;
      Result = Create();
    }
  if (Error Err = Device.check(Result, "zeCommandListCreateImmediate"))
    return Err;
  return (Wanted.flags & ZE_COMMAND_QUEUE_FLAG_IN_ORDER) != 0;
}

Error checkCanWrap(ZeMemory &Context, ZeDeviceTy &Device,
                   ze_command_list_handle_t List) {
  const ZeLoader &Ze = Context.Ze;
  if (!List)
    return makeError(OL_ERRC_INVALID_ARGUMENT,
                     "Level Zero has no default command list");
  ze_bool_t IsImmediate = true;
  ze_context_handle_t ItsContext = Context.Handle;
  ze_device_handle_t ItsDevice = Device.Handle;
  if (Device.Driver.hasVersion(ZE_API_VERSION_1_9) &&
      Ze.zeCommandListIsImmediate && Ze.zeCommandListGetContextHandle &&
      Ze.zeCommandListGetDeviceHandle) {
    Error Err = ZE_CALL(zeCommandListIsImmediate, List, &IsImmediate);
    keepFirst(Err, ZE_CALL(zeCommandListGetContextHandle, List, &ItsContext));
    keepFirst(Err, ZE_CALL(zeCommandListGetDeviceHandle, List, &ItsDevice));
    if (Err)
      return Err;
  }
  if (!IsImmediate || ItsContext != Context.Handle ||
      ItsDevice != Device.Handle)
    return makeError(OL_ERRC_INVALID_ARGUMENT,
                     "the handle is not an immediate command list of the "
                     "queue's context and device");
  return Error::success();
}

} // namespace

Expected<bool> ZeMarkerTy::isComplete() {
  return Context.unlessFailed(
      Device, Event
                  ? Device.isReady(Context.Ze.zeEventQueryStatus(Event->Handle),
                                   "zeEventQueryStatus")
                  : true);
}

Expected<float> ZeMarkerTy::millisecondsSince(GenericMarkerTy &Start) {
  uint64_t Ticks =
      *Event->Timestamp - *static_cast<ZeMarkerTy &>(Start).Event->Timestamp;
  return float(1000.0 *
               double(llvm::SignExtend64(Ticks, Device.TimestampBits)) /
               double(Device.Info.TimerHz));
}

ZeQueueTy::ZeQueueTy(ZeContextTy &Context, ZeDeviceTy &Device,
                     ze_command_list_handle_t List, bool OwnsList,
                     bool IsChained)
    : Context(Context), Device(Device), Ze(Context.Ze), List(List),
      OwnsList(OwnsList), Commands(Device, Context.Events, List, IsChained) {
  Context.addList(Commands);
}

Expected<std::unique_ptr<GenericQueueTy>>
ZeQueueTy::create(ZeContextTy &Context, ZeDeviceTy &Device,
                  const QueueOptionsTy &Options) {
  auto *List =
      static_cast<ze_command_list_handle_t>(Options.Borrowed.value_or(nullptr));
  // In a wrapped list barriers keep the order, whether or not it is in-order.
  bool IsInOrder = false;
  if (Error Err = Options.Borrowed ? checkCanWrap(Context.Memory, Device, List)
                                   : createList(Context.Memory, Device,
                                                Options.Priority, List)
                                         .moveInto(IsInOrder))
    return Err;
  std::unique_ptr<ZeQueueTy> Queue(
      new ZeQueueTy(Context, Device, List, !Options.Borrowed, !IsInOrder));
  if (Options.Borrowed)
    if (Error Err = Queue->Commands.expose())
      return Err;
  return Queue;
}

Error ZeQueueTy::submit(ArrayRef<DeviceCommand> Work) {
  return issueEach(*this, Work);
}

Error ZeQueueTy::issue(const LaunchTy &Launch) {
  auto &Kernel = *static_cast<ZeKernelTy *>(Launch.Kernel);
  Error Err = append([&](const ZeOrdering &Order) {
    return Kernel.append(List, Launch, Order);
  });
  // The core names only the kernels whose launch has returned.
  if (LLVM_UNLIKELY(Err) && scopeOf(Err) != ErrorScope::Call)
    return withContext(std::move(Err), "launching kernel '{0}'", Kernel.Name);
  return Err;
}

Error ZeQueueTy::issue(const MarkTy &Mark) {
  auto &Marker = *static_cast<ZeMarkerTy *>(Mark.Marker);
  if (!Marker.Timed && Commands.findEnd(Marker.Event))
    return Error::success();
  Expected<ZeEventRef> Event =
      (Marker.Timed ? Context.TimedEvents : Context.Events).take(Device);
  if (!Event)
    return Event.takeError();
  auto Command = [&](const ZeOrdering &Order) {
    // A kernel timestamp would wrap around within minutes.
    return Marker.Timed ? ZE_APPEND(zeCommandListAppendWriteGlobalTimestamp,
                                    Order, (*Event)->Timestamp)
                        : Commands.barrier(Order);
  };
  if (Error Err = append(Command, *Event))
    return Err;
  Marker.Event = std::move(*Event);
  return Error::success();
}

Error ZeQueueTy::issue(const WaitTy &Wait) {
  ZeEvent *Awaited = static_cast<ZeMarkerTy *>(Wait.Marker)->Event.get();
  if (!Awaited)
    return Error::success();
  return append(
      [&](const ZeOrdering &Order) { return Commands.barrier(Order); }, nullptr,
      Awaited);
}

Expected<bool> ZeQueueTy::hasPendingWork() {
  return negated(Context.unlessFailed(Device, Commands.isEmpty()));
}

Expected<void *> ZeQueueTy::nativeHandle() {
  if (Error Err = Commands.expose())
    return Err;
  return List;
}

Error ZeQueueTy::runNative(llvm::function_ref<void(void *)> Enqueue) {
  if (Error Err = Commands.expose())
    return Err;
  Enqueue(List);
  return waitIfSynchronous();
}

} // namespace offload
