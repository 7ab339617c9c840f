// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A device as the core sees it: the plugin's, with what has gone wrong on it.

#ifndef OFFLOAD_CORE_DEVICE_H
#define OFFLOAD_CORE_DEVICE_H

#include "common/PluginInterface.h"
#include "core/Failure.h"
#include "core/Locks.h"

#include <deque>
#include <mutex>

namespace offload {

class Context;
class Platform;
class Queue;
class Runtime;

class Device {
public:
  Device(Platform &Owner, std::unique_ptr<GenericDeviceTy> Native,
         size_t Index);
  ~Device();

  Runtime &runtime() const;
  /// Whether one driver manages both devices.
  bool sharesDriverWith(const Device &Other) const {
    return &Owner == &Other.Owner && Info.DriverId == Other.Info.DriverId;
  }

  /// A context for the calls that name none.
  Expected<Ref<Context>> defaultContext();

  /// Every error of the plugin passes through here. One that spoils the device
  /// becomes its failure, and that of all its queues; others pass unchanged.
  Error escalate(Error Err) {
    return LLVM_UNLIKELY(Err) ? escalateError(std::move(Err))
                              : Error::success();
  }
  template <typename T> Expected<T> escalate(Expected<T> Value) {
    if (!Value)
      return escalateError(Value.takeError());
    return Value;
  }
  /// The failure that \p Err means for one of the device's queues.
  Ref<Failure> failureOf(Queue &Spoilt, Error Err);

  /// Waits for the work that the driver has, but not for held work.
  void waitForIssuedWork();

  Platform &Owner;
  const std::unique_ptr<GenericDeviceTy> Native;
  const DeviceInfoTy &Info;
  /// Its name in messages.
  const std::string Label;
  ol_device_handle_t Handle = nullptr;
  StickyFailure Fault;

private:
  [[gnu::cold, gnu::noinline]] Error escalateError(Error Err);
  std::vector<Ref<Queue>> queues();

  std::mutex Lock;
  Ref<Context> DefaultContext;
  /// So that queues to which a plugin passes one failure share it.
  std::deque<Ref<Failure>> RecentQueueFailures;
};

} // namespace offload

#endif // OFFLOAD_CORE_DEVICE_H
