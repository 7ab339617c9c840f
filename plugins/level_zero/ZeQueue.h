// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A queue is one immediate command list, and a marker one event.

#ifndef OFFLOAD_PLUGINS_LEVEL_ZERO_ZEQUEUE_H
#define OFFLOAD_PLUGINS_LEVEL_ZERO_ZEQUEUE_H

#include "common/PluginHelpers.h"
#include "level_zero/ZeContext.h"

namespace offload {

class ZeMarkerTy final : public GenericMarkerTy {
public:
  ZeMarkerTy(ZeContextTy &Context, ZeDeviceTy &Device, bool Timed)
      : Timed(Timed), Context(Context), Device(Device) {}

  Expected<bool> isComplete() override;
  Expected<float> millisecondsSince(GenericMarkerTy &Start) override;

  const bool Timed;
  /// Of the last recording; null if there was nothing to wait for.
  ZeEventRef Event;

private:
  ZeContextTy &Context;
  ZeDeviceTy &Device;
};

class ZeQueueTy final : public GenericQueueTy {
public:
  static Expected<std::unique_ptr<GenericQueueTy>>
  create(ZeContextTy &Context, ZeDeviceTy &Device,
         const QueueOptionsTy &Options);
  ~ZeQueueTy() override { Context.removeList(Commands, OwnsList); }

  Error submit(ArrayRef<DeviceCommand> Work) override;
  Expected<bool> hasPendingWork() override;
  Expected<void *> nativeHandle() override;
  Error runNative(llvm::function_ref<void(void *)> Enqueue) override;
  void handBack() override { Commands.handBack(); }

  Error issue(const LaunchTy &Launch);
  Error issue(const MarkTy &Mark);
  Error issue(const WaitTy &Wait);
  // ZeTransfers.cpp
  Error issue(const CopyTy &Copy);
  Error issue(const FillTy &Fill);
  Error issue(const PrefetchTy &Hint);

private:
  ZeQueueTy(ZeContextTy &Context, ZeDeviceTy &Device,
            ze_command_list_handle_t List, bool OwnsList, bool IsChained);

  /// In that mode. The list's own synchronous mode would wait inside the
  /// append, with the kernel locked.
  Error waitIfSynchronous() {
    return LLVM_LIKELY(Device.Mode != CommandMode::Sync)
               ? Error::success()
               : withScope(drain([] { return true; }).takeError(),
                           ErrorScope::Queue);
  }
  Error append(ZeList::CommandFn Command, ZeEventRef Signal = nullptr,
               ZeEvent *Awaited = nullptr) {
    if (Error Err = Commands.append(Command, std::move(Signal), Awaited))
      return Err;
    return waitIfSynchronous();
  }
  Error copyRow(const CopyTy &Copy);
  Error waitIfPageable(const CopyTy &Copy);
  Error copyRegion(const CopyTy &Copy);
  Error fillFirstRow(const FillTy &Fill);
  Error fillAligned(char *To, ArrayRef<uint8_t> Pattern, size_t Size);
  Error storeBytes(char *To, ArrayRef<uint8_t> Bytes);

  ZeContextTy &Context;
  ZeDeviceTy &Device;
  const ZeLoader &Ze;
  const ze_command_list_handle_t List;
  const bool OwnsList;
  ZeList Commands;
};

} // namespace offload

#endif // OFFLOAD_PLUGINS_LEVEL_ZERO_ZEQUEUE_H
