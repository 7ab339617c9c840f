// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The kinds of queue, and the choice among them.

#include "level_zero/ZeQueue.h"

namespace offload {
namespace {

/// The driver keeps the order, so a command has no event for that.
class InOrderQueue : public ZeQueueTy {
protected:
  using ZeQueueTy::ZeQueueTy;

  Error appendInOrder(CommandFn Command, ZeEventRef Signal,
                      ZeEvent *Awaited) override {
    return appendWith(Command, Signal.get(), Awaited);
  }
};

/// Each command waits for an event that the one before it signals.
class ChainedQueue : public ZeQueueTy {
protected:
  using ZeQueueTy::ZeQueueTy;

  Error appendInOrder(CommandFn Command, ZeEventRef Signal,
                      ZeEvent *Awaited) override {
    if (Exposed) {
      // The caller's commands are not in the chain.
      if (Error Err = barrier({}))
        return Err;
      if (Error Err = appendWith(Command, nullptr, Awaited))
        return Err;
      // The signal comes last, so that whoever has seen it finds the list done.
      return withScope(
          appendWith([&](const ZeOrdering &Order) { return barrier(Order); },
                     Signal.get(), {}),
          ErrorScope::Queue);
    }
    if (!Signal)
      if (Error Err = Context.Events.take(Device).moveInto(Signal))
        return Err;
    if (Error Err = appendWith(Command, Signal.get(), {Last.get(), Awaited}))
      return Err;
    Last = std::move(Signal);
    return Error::success();
  }

  Expected<bool> isEmpty() override {
    if (Exposed)
      return ZeQueueTy::isEmpty();
    if (!Last)
      return true;
    Expected<bool> Empty = Device.isReady(Ze.zeEventQueryStatus(Last->Handle),
                                          "zeEventQueryStatus");
    if (Empty && *Empty)
      Last.reset();
    return Empty;
  }

  Error expose() override {
    // Nothing else would tell when the caller's own commands are done. Drivers
    // had the function before they claimed its version.
    ze_result_t Answer = Ze.zeCommandListHostSynchronize
                             ? Ze.zeCommandListHostSynchronize(List, 0)
                             : ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
    // The loader's answers for a function that the driver lacks.
    if (Answer == ZE_RESULT_ERROR_UNSUPPORTED_FEATURE ||
        Answer == ZE_RESULT_ERROR_UNSUPPORTED_VERSION ||
        Answer == ZE_RESULT_ERROR_UNINITIALIZED)
      return makeError(OL_ERRC_UNSUPPORTED,
                       "the driver cannot tell when the list's work is done");
    if (Error Err =
            Device.isReady(Answer, "zeCommandListHostSynchronize").takeError())
      return Err;
    return barrier({});
  }

private:
  ZeEventRef Last;
};

/// Waits after each operation. The list's own synchronous mode would wait
/// inside the append, with the kernel locked.
template <typename Ordered> class WaitingQueue : public Ordered {
protected:
  using Ordered::Ordered;

  Error afterOperation() override {
    return withScope(this->drain([] { return true; }).takeError(),
                     ErrorScope::Queue);
  }
};

/// The context may call a queue from when it is whole until it begins to go.
template <typename Kind> class Listed final : public Kind {
public:
  Listed(ZeContextTy &Context, ZeDeviceTy &Device,
         ze_command_list_handle_t List, bool OwnsList)
      : Kind(Context, Device, List, OwnsList) {
    Context.addQueue(*this);
  }
  ~Listed() override { this->close(); }
};

template <typename Ordered>
std::unique_ptr<ZeQueueTy> makeQueue(ZeContextTy &Context, ZeDeviceTy &Device,
                                     ze_command_list_handle_t List,
                                     bool OwnsList) {
  if (Device.Mode == CommandMode::Sync)
    return std::make_unique<Listed<WaitingQueue<Ordered>>>(Context, Device,
                                                           List, OwnsList);
  return std::make_unique<Listed<Ordered>>(Context, Device, List, OwnsList);
}

bool refusesFlags(ze_result_t Result) {
  return Result == ZE_RESULT_ERROR_INVALID_ENUMERATION ||
         Result == ZE_RESULT_ERROR_UNSUPPORTED_ENUMERATION ||
         Result == ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
}

} // namespace

Expected<std::unique_ptr<GenericQueueTy>>
ZeQueueTy::create(ZeContextTy &Context, ZeDeviceTy &Device,
                  olx_priority_t Priority) {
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

  ze_command_list_handle_t List = nullptr;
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
  return (Wanted.flags & ZE_COMMAND_QUEUE_FLAG_IN_ORDER) != 0
             ? makeQueue<InOrderQueue>(Context, Device, List, true)
             : makeQueue<ChainedQueue>(Context, Device, List, true);
}

Expected<std::unique_ptr<GenericQueueTy>>
ZeQueueTy::wrap(ZeContextTy &Context, ZeDeviceTy &Device,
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

  // Barriers keep the order, whether or not the list is in-order.
  auto Made = makeQueue<ChainedQueue>(Context, Device, List, false);
  if (Error Err = Made->handOut())
    return Err;
  return Made;
}

} // namespace offload
