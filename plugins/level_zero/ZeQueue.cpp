// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "level_zero/ZeQueue.h"

#include "llvm/Support/MathExtras.h"

namespace offload {
namespace {

/// Fewer cost less one by one.
constexpr size_t LeastLaunchesToRecord = 8;
/// With so many pending, the GPU is what takes the time.
constexpr size_t MaxCopiesOfLaunches = 16, MaxCopiesOfRows = 256;

Error encode(ZeEncoder &Into, const DeviceCommand &Work) {
  if (const auto *Launch = std::get_if<LaunchTy>(&Work))
    return Into.issue(*Launch);
  if (const auto *Copy = std::get_if<CopyTy>(&Work))
    return Into.issue(*Copy);
  return Into.issue(*std::get_if<FillTy>(&Work));
}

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
    : ZeEncoder(Context, Device, List), OwnsList(OwnsList),
      Commands(Device, Context.Events, List, IsChained) {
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
  if (LLVM_LIKELY(Work.size() < LeastLaunchesToRecord))
    return issueEach(*this, Work);
  return issueInRuns(*this, Work, [&](ArrayRef<DeviceCommand> Launches) {
    return issueLaunches(Launches);
  });
}

Expected<bool> ZeQueueTy::runRecorded(ZeRecordings &Copies, size_t MostCopies,
                                      uint64_t Version,
                                      ZeRecording::WriteFn Write) {
  if (!Device.Driver.AppendsLists)
    return false;
  Expected<std::shared_ptr<ZeRecording>> Taken =
      Copies.take(Context, Commands, MostCopies);
  if (!Taken)
    return Taken.takeError();
  ZeRecording *Copy = Taken->get();
  if (!Copy)
    return false;
  if (!Copy->holds(Version))
    if (Error Err = Copy->record(Version, Write))
      return Err;
  if (Error Err = append(
          [&](const ZeOrdering &Order) { return Copy->appendTo(List, Order); },
          {.Kept = std::move(*Taken)}))
    return Err;
  return true;
}

Error ZeQueueTy::issueLaunches(ArrayRef<DeviceCommand> Launches) {
  auto Write = [&](ZeEncoder &Into) -> Error {
    for (const DeviceCommand &Launch : Launches)
      if (Error Err = encode(Into, Launch))
        return Err;
    return Error::success();
  };
  if (Launches.size() >= LeastLaunchesToRecord)
    if (Expected<bool> HasRun =
            runRecorded(Scratch, MaxCopiesOfLaunches, ++NumRecorded, Write);
        !HasRun || *HasRun)
      return HasRun.takeError();
  return Write(*this);
}

Error ZeQueueTy::issue(const RunBatchTy &Run) {
  auto &Batch = *static_cast<ZeBatchTy *>(Run.Batch);
  auto Write = [&](ZeEncoder &Into) -> Error {
    for (const BatchNodeTy &Node : Run.Nodes)
      if (Error Err = encode(Into, Node.Work))
        return Err;
    return Error::success();
  };
  if (Expected<bool> HasRun =
          runRecorded(Batch.Copies, MaxCopiesOfLaunches, Batch.Version, Write);
      !HasRun || *HasRun)
    return HasRun.takeError();
  for (const BatchNodeTy &Node : Run.Nodes)
    if (Error Err = submit(Node.Work))
      return Err;
  return Error::success();
}

/// In a list of its own, which keeps it from the copy engines. For those,
/// Intel's driver cuts a region's offset to 32 bits, and aborts on many rows
/// with a large pitch.
template <typename CommandT> Error ZeQueueTy::issueRows(const CommandT &Work) {
  auto Write = [&](ZeEncoder &Into) { return Into.issue(Work); };
  if (!Device.Driver.AppendsLists)
    return Write(*this);
  for (PollingPace Pace;; Pace.pause()) {
    if (Expected<bool> HasRun =
            runRecorded(Scratch, MaxCopiesOfRows, ++NumRecorded, Write);
        !HasRun || *HasRun)
      return HasRun.takeError();
    if (Error Err = hasPendingWork().takeError())
      return Err;
  }
}

Error ZeQueueTy::issue(const FillTy &Fill) {
  return Fill.Extent.isOneRow() ? ZeEncoder::issue(Fill) : issueRows(Fill);
}

Error ZeQueueTy::issue(const CopyTy &Copy) {
  if (!Copy.Extent.isOneRow())
    return issueRows(Copy);
  if (Error Err = ZeEncoder::issue(Copy);
      Err || LLVM_LIKELY(!Commands.isExposed()))
    return Err;
  return waitIfPageable(Copy);
}

/// Intel's driver leaves it to the GPU if it has an event to wait for.
Error ZeQueueTy::appendSmallTransfer(ZeList::CommandFn Command) {
  Expected<ZeEventRef> End = markEnd();
  return End ? append(Command, {.Awaited = End->get()}) : End.takeError();
}

/// The driver uses such memory when the copy runs, but the caller may reuse a
/// source at once. So the copy blocks, as on the other GPUs.
Error ZeQueueTy::waitIfPageable(const CopyTy &Copy) {
  const void *OnHost = (Copy.To.Device ? Copy.From : Copy.To).Address;
  if ((Copy.To.Device && Copy.From.Device) ||
      Device.Pins.serves(Device.Handle, OnHost))
    return Error::success();
  ze_memory_allocation_properties_t Properties = {
      ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES};
  if (Ze.zeMemGetAllocProperties(Context.Memory.Handle, OnHost, &Properties,
                                 nullptr) == ZE_RESULT_SUCCESS &&
      Properties.type != ZE_MEMORY_TYPE_UNKNOWN)
    return Error::success();
  return finish();
}

Error ZeQueueTy::issue(const PrefetchTy &Hint) {
  const auto &[Address, Size, ToHost] = Hint;
  // Level Zero prefetches only shared memory of the context, towards a device.
  if (ToHost)
    return Error::success();
  ze_memory_allocation_properties_t Properties = {
      ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES};
  ze_device_handle_t Holder = nullptr;
  if (Error Err =
          ZE_CALL_ON(Device, zeMemGetAllocProperties, Context.Memory.Handle,
                     Address, &Properties, &Holder))
    return Err;
  if (Properties.type != ZE_MEMORY_TYPE_SHARED ||
      (Holder && Holder != Device.Handle))
    return Error::success();

  // It takes no events, so barriers around it carry them.
  return append([&](const ZeOrdering &Order) {
    if (Order.NumWaits != 0)
      if (Error Err = Commands.barrier({nullptr, Order.NumWaits, Order.Waits}))
        return Err;
    if (Error Err = ZE_CALL_ON(Device, zeCommandListAppendMemoryPrefetch, List,
                               Address, Size))
      return Err;
    return Order.Signal ? Commands.barrier({Order.Signal}) : Error::success();
  });
}

Expected<ZeEventRef> ZeQueueTy::markEnd() {
  ZeEventRef End;
  if (Commands.findEnd(End))
    return End;
  if (Error Err = Context.Events.take(Device).moveInto(End))
    return Err;
  if (Error Err = append(
          [&](const ZeOrdering &Order) { return Commands.barrier(Order); },
          {.Signal = End}))
    return Err;
  return End;
}

Error ZeQueueTy::issue(const MarkTy &Mark) {
  auto &Marker = *static_cast<ZeMarkerTy *>(Mark.Marker);
  if (!Marker.Timed)
    return markEnd().moveInto(Marker.Event);
  Expected<ZeEventRef> Event = Context.TimedEvents.take(Device);
  if (!Event)
    return Event.takeError();
  // A kernel timestamp would wrap around within minutes.
  auto Command = [&](const ZeOrdering &Order) {
    return ZE_APPEND(zeCommandListAppendWriteGlobalTimestamp, Order,
                     (*Event)->Timestamp);
  };
  if (Error Err = append(Command, {.Signal = *Event}))
    return Err;
  Marker.Event = std::move(*Event);
  return Error::success();
}

Error ZeQueueTy::issue(const WaitTy &Wait) {
  ZeEvent *Awaited = static_cast<ZeMarkerTy *>(Wait.Marker)->Event.get();
  if (!Awaited)
    return Error::success();
  return append(
      [&](const ZeOrdering &Order) { return Commands.barrier(Order); },
      {.Awaited = Awaited});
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
