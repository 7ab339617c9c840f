// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A queue is one immediate command list. Its kinds, in ZeQueueKinds.cpp, differ
// in how they keep its commands in order.

#ifndef OFFLOAD_LEVEL_ZERO_ZEQUEUE_H
#define OFFLOAD_LEVEL_ZERO_ZEQUEUE_H

#include "level_zero/ZeContext.h"

namespace offload {

/// The events of one command.
struct ZeOrdering {
  ze_event_handle_t Signal = nullptr;
  uint32_t NumWaits = 0;
  ze_event_handle_t *Waits = nullptr;
};

/// Calls an append function of Ze for Device and List, with a ZeOrdering.
#define ZE_APPEND(Function, Order, ...)                                        \
  ZE_CALL_ON(Device, Function, List __VA_OPT__(, ) __VA_ARGS__,                \
             (Order).Signal, (Order).NumWaits, (Order).Waits)

class ZeQueueTy : public GenericQueueTy {
public:
  static Expected<std::unique_ptr<GenericQueueTy>>
  create(ZeContextTy &Context, ZeDeviceTy &Device, olx_priority_t Priority);
  static Expected<std::unique_ptr<GenericQueueTy>>
  wrap(ZeContextTy &Context, ZeDeviceTy &Device, ze_command_list_handle_t List);

  Error launch(GenericKernelTy &Kernel, const LaunchTy &Launch) override;
  Error mark(GenericMarkerTy &Marker) override;
  Error waitFor(GenericMarkerTy &Marker) override;
  Expected<bool> hasPendingWork() override;
  Expected<void *> nativeHandle() override;
  Error runNative(llvm::function_ref<void(void *)> Enqueue) override;
  void handBack() override;

  // ZeTransfers.cpp
  Error copy(CopyEndTy To, CopyEndTy From, size_t Size) override;
  Error copyStrided(const StridedEndTy &To, const StridedEndTy &From,
                    const ExtentTy &Extent) override;
  Error fill(CopyEndTy To, ArrayRef<uint8_t> Pattern, size_t Size) override;
  Error prefetch(const void *Address, size_t Size, bool ToHost) override;

  /// A lock that keeps the list empty, if it is.
  std::unique_lock<std::mutex> lockIfIdle();
  /// Gives false if the work goes on for too long.
  bool waitUntilStopped();

  ZeContextTy &Context;
  ZeDeviceTy &Device;

protected:
  /// Appends one command, which signals and waits as it is told.
  using CommandFn = llvm::function_ref<Error(const ZeOrdering &)>;

  ZeQueueTy(ZeContextTy &Context, ZeDeviceTy &Device,
            ze_command_list_handle_t List, bool OwnsList);
  /// For the destructor of each kind, which its virtual functions must outlive.
  void close();

  // What a kind decides. The first three are called under the lock.
  /// Appends the command behind all earlier ones. The events may be null.
  virtual Error appendInOrder(CommandFn Command, ZeEventRef Signal,
                              ZeEvent *Awaited) = 0;
  /// Asks the driver whether the list is empty.
  virtual Expected<bool> isEmpty();
  /// Others will append to the list from now on.
  virtual Error expose() { return Error::success(); }
  virtual Error afterOperation() { return Error::success(); }

  /// Appends the command with just these events, and keeps them while the list
  /// may name them.
  Error appendWith(CommandFn Command, ZeEvent *Signal,
                   ArrayRef<ZeEvent *> Waits);
  Error barrier(const ZeOrdering &Order) {
    return ZE_APPEND(zeCommandListAppendBarrier, Order);
  }

  const ZeLoader &Ze;
  const ze_command_list_handle_t List;
  const bool OwnsList;
  bool Exposed = false;

private:
  struct EventUse {
    ZeEventRef Event;
    bool IsSignal;
  };

  Error submit(CommandFn Command, ZeEventRef Signal = nullptr,
               ZeEvent *Awaited = nullptr);
  /// Lets others append to the list.
  Error handOut();
  /// Gives false if no signal would tell when the older events are done with.
  bool dropOldEvents();
  /// Gives false if marking the end of the list takes a command.
  bool markWithoutCommand(ZeMarkerTy &Marker);
  Expected<bool> checkEmpty();
  Expected<bool> hasStopped();
  Error copyRegion(const StridedEndTy &To, const StridedEndTy &From,
                   const ExtentTy &Extent);
  Error fillAligned(char *To, ArrayRef<uint8_t> Pattern, size_t Size);
  Error storeBytes(char *To, ArrayRef<uint8_t> Bytes);

  /// The specification lets a query run beside an append, but Intel's driver
  /// changes the list in both.
  std::mutex Lock;
  /// An append may wait for room, and a query must not wait with it.
  std::atomic<bool> Appending = false;
  /// Whether something was appended since the list was last seen empty.
  bool Busy = false;
  /// In the order of the commands, whose waits precede their signals.
  std::deque<EventUse> Uses;
  /// Whether the last command signals an event.
  bool EndsInSignal = false;
  size_t NextDrop = 0;
};

} // namespace offload

#endif // OFFLOAD_LEVEL_ZERO_ZEQUEUE_H
