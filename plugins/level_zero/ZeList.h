// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// One immediate command list, and the order of its commands. Either the driver
// keeps that, or the list is chained: each command waits for an event that the
// one before it signals.

#ifndef OFFLOAD_PLUGINS_LEVEL_ZERO_ZELIST_H
#define OFFLOAD_PLUGINS_LEVEL_ZERO_ZELIST_H

#include "level_zero/ZeEvents.h"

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

class ZeList {
public:
  using ListLock = Mutex<Rank::NativeQueue>;
  /// Appends one command, which signals and waits as it is told.
  using CommandFn = llvm::function_ref<Error(const ZeOrdering &)>;

  ZeList(ZeDeviceTy &Device, ZeEventPool &Events, ze_command_list_handle_t List,
         bool IsChained)
      : Device(Device), List(List), Ze(Device.Ze), Events(Events),
        IsChained(IsChained) {}

  /// Each may be null.
  struct Extras {
    ZeEventRef Signal = nullptr;
    ZeEvent *Awaited = nullptr;
    /// Held until the command is known to have ended.
    std::shared_ptr<void> Kept = nullptr;
  };

  /// Appends the command behind all earlier ones.
  Error append(CommandFn Command, Extras With);
  /// Lets go of what it holds for commands that have ended.
  void releaseEndedRuns();
  Error barrier(const ZeOrdering &Order) {
    return ZE_APPEND(zeCommandListAppendBarrier, Order);
  }
  /// Gives false if marking the end of the list takes a command. \p End becomes
  /// null if there is nothing to wait for.
  bool findEnd(ZeEventRef &End);
  /// Does not wait for an append.
  Expected<bool> isEmpty();

  /// Lets others append to the list.
  Error expose();
  bool isExposed() const { return Exposed; }
  void handBack();

  /// A lock that keeps the list empty, if it is.
  std::unique_lock<ListLock> lockIfIdle();
  /// Gives false if the work goes on for too long.
  bool waitUntilStopped();
  /// Leaves what it holds to work that does not end.
  void abandon();

  ZeDeviceTy &Device;
  const ze_command_list_handle_t List;

private:
  struct EventUse {
    ZeEventRef Event;
    bool IsSignal = false;
    std::shared_ptr<void> Kept = nullptr;
  };

  /// One query frees about this many events.
  static constexpr size_t EventBatch = 32;

  // These need the lock.
  Error appendInOrder(CommandFn Command, ZeEventRef Signal, ZeEvent *Awaited);
  /// Appends the command with just these events, and keeps them while the list
  /// may name them.
  Error appendWith(CommandFn Command, ZeEvent *Signal,
                   ArrayRef<ZeEvent *> Waits);
  /// Gives false if no signal would tell when the older events are done with.
  bool dropOldEvents();
  void dropEnded(size_t NumUses);
  Expected<bool> checkEmpty();

  const ZeLoader &Ze;
  ZeEventPool &Events;
  const bool IsChained;
  /// The specification lets a query run beside an append, but Intel's driver
  /// changes the list in both.
  ListLock Lock;
  /// An append may wait for room, and a query must not wait with it.
  std::atomic<bool> Appending = false;
  /// Whether something was appended since the list was last seen empty.
  bool Busy = false;
  /// In the order of the commands, whose waits precede their signals.
  std::deque<EventUse> Uses;
  /// Whether the last command signals an event.
  bool EndsInSignal = false;
  size_t NextDrop = EventBatch;
  std::atomic<bool> Exposed = false;
  /// What the last command of a chain signals.
  ZeEventRef Last;
};

} // namespace offload

#endif // OFFLOAD_PLUGINS_LEVEL_ZERO_ZELIST_H
