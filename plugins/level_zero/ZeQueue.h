// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A queue is one immediate command list, and a marker one event.

#ifndef OFFLOAD_PLUGINS_LEVEL_ZERO_ZEQUEUE_H
#define OFFLOAD_PLUGINS_LEVEL_ZERO_ZEQUEUE_H

#include "common/PluginHelpers.h"
#include "level_zero/ZeRecording.h"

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

class ZeQueueTy final : public GenericQueueTy, ZeEncoder {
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

  Error issue(const LaunchTy &Launch) { return ZeEncoder::issue(Launch); }
  Error issue(const CopyTy &Copy);
  Error issue(const FillTy &Fill);
  Error issue(const PrefetchTy &Hint);
  Error issue(const MarkTy &Mark);
  Error issue(const WaitTy &Wait);
  Error issue(const RunBatchTy &Run);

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
  Error append(ZeList::CommandFn Command, ZeList::Extras With) {
    if (Error Err = Commands.append(Command, std::move(With)))
      return Err;
    return waitIfSynchronous();
  }
  Error append(ZeList::CommandFn Command) override {
    return append(Command, {});
  }
  Error appendSmallTransfer(ZeList::CommandFn Command) override;
  /// Null if there is nothing to wait for.
  Expected<ZeEventRef> markEnd();
  Error waitIfPageable(const CopyTy &Copy);

  /// Gives false, having done nothing, if the driver cannot or every copy is
  /// busy.
  Expected<bool> runRecorded(ZeRecordings &Copies, size_t MostCopies,
                             uint64_t Version, ZeRecording::WriteFn Write);
  Error issueLaunches(ArrayRef<DeviceCommand> Launches);
  template <typename CommandT> Error issueRows(const CommandT &Work);

  const bool OwnsList;
  /// For work that runs once. They outlive the list's hold on them.
  ZeRecordings Scratch;
  uint64_t NumRecorded = 0;
  ZeList Commands;
};

} // namespace offload

#endif // OFFLOAD_PLUGINS_LEVEL_ZERO_ZEQUEUE_H
