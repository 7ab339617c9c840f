// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The parts of the contract that several plugins meet in the same way.

#ifndef OFFLOAD_PLUGINS_COMMON_PLUGINHELPERS_H
#define OFFLOAD_PLUGINS_COMMON_PLUGINHELPERS_H

#include "common/PluginInterface.h"
#include "support/Waiting.h"

namespace offload {

template <typename QueueT>
[[gnu::noinline]] Error issueAny(QueueT &Queue,
                                 ArrayRef<DeviceCommand> Commands) {
  auto Issue = [&]<typename T>(const T &Work) -> Error {
    if constexpr (requires { Queue.issue(Work); } ||
                  !llvm::is_one_of<T, PrefetchTy, RunBatchTy>::value)
      return Queue.issue(Work);
    else
      return Error::success();
  };
  for (const DeviceCommand &Command : Commands)
    if (Error Err = std::visit(Issue, Command))
      return Err;
  return Error::success();
}

/// GenericQueueTy::submit, for a queue with an `issue` for each kind of
/// command. One that ignores prefetches, or whose device makes no batches, may
/// lack those.
template <typename QueueT>
[[gnu::always_inline]] inline Error
issueEach(QueueT &Queue, ArrayRef<DeviceCommand> Commands) {
  // The commonest are spared a loop, and a jump through a table.
  if (LLVM_LIKELY(Commands.size() == 1)) {
    const DeviceCommand &Only = Commands.front();
    if (LLVM_LIKELY(std::holds_alternative<LaunchTy>(Only)))
      return Queue.issue(*std::get_if<LaunchTy>(&Only));
    if (const auto *Mark = std::get_if<MarkTy>(&Only))
      return Queue.issue(*Mark);
    if (const auto *Wait = std::get_if<WaitTy>(&Only))
      return Queue.issue(*Wait);
  }
  return issueAny(Queue, Commands);
}

/// The same, for a queue that gives each run of launches to \p IssueLaunches.
template <typename QueueT>
Error issueInRuns(
    QueueT &Queue, ArrayRef<DeviceCommand> Commands,
    llvm::function_ref<Error(ArrayRef<DeviceCommand>)> IssueLaunches) {
  while (!Commands.empty()) {
    const ArrayRef<DeviceCommand> Launches =
        Commands.take_while([](const DeviceCommand &Work) {
          return std::holds_alternative<LaunchTy>(Work);
        });
    if (Error Err = Launches.empty() ? issueAny(Queue, Commands.front())
                                     : IssueLaunches(Launches))
      return Err;
    Commands = Commands.drop_front(std::max<size_t>(Launches.size(), 1));
  }
  return Error::success();
}

/// Runs a kernel of a life stage on one work-item, and waits for it.
Error runAlone(GenericQueueTy &Queue, StringRef Name,
               Expected<std::unique_ptr<GenericKernelTy>> Kernel);

/// Adds the log of a driver's compiler, unless it is empty.
Error withCompilerLog(Error Err, StringRef Log);

/// A context of a driver that has none of its own. If it has just one device,
/// \p HandleOf gives its native handle, of the type \p HandleType.
std::unique_ptr<GenericContextTy>
createDeviceContext(ArrayRef<GenericDeviceTy *> Devices, const char *HandleType,
                    Expected<void *> (*HandleOf)(GenericDeviceTy &));

/// Gives true to one caller in each period, for a costly look at a driver.
class Ticker {
public:
  explicit Ticker(Clock::duration Period) : Period(Period) {}

  bool operator()() {
    const Clock::time_point Now = Clock::now();
    Clock::time_point Seen = Due.load(std::memory_order_relaxed);
    return Now >= Seen && Due.compare_exchange_strong(Seen, Now + Period);
  }

private:
  const Clock::duration Period;
  std::atomic<Clock::time_point> Due = {};
};

/// Turns "is it done?" into "is it pending?".
inline Expected<bool> negated(Expected<bool> Answer) {
  if (Answer)
    *Answer = !*Answer;
  return Answer;
}

} // namespace offload

#endif // OFFLOAD_PLUGINS_COMMON_PLUGINHELPERS_H
