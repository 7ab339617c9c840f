// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// One GPU.

#ifndef OFFLOAD_LEVEL_ZERO_ZEDEVICE_H
#define OFFLOAD_LEVEL_ZERO_ZEDEVICE_H

#include "common/PluginHelpers.h"
#include "level_zero/ZePins.h"

namespace offload {

/// ZePlugin.cpp adds the operations that take a context.
class ZeDeviceTy : public GenericDeviceTy {
public:
  ZeDeviceTy(ZeDriver &Driver, ze_device_handle_t Handle, ZePins &Pins,
             CommandMode Mode)
      : Ze(Driver.Ze), Driver(Driver), Handle(Handle), Pins(Pins), Mode(Mode) {}

  /// Fills in Info and the public fields. Gives false if it is no GPU.
  Expected<bool> describe();

  Error check(ze_result_t Result, const char *Function) {
    return LLVM_LIKELY(Result == ZE_RESULT_SUCCESS)
               ? Error::success()
               : describeFailure(Result, Function);
  }
  /// Turns the result of a query that does not wait into "is it ready?".
  Expected<bool> isReady(ze_result_t Result, const char *Function);
  /// Makes \p Err, or else an earlier error, the device's failure.
  [[gnu::cold]] Error fail(Error Err);
  Error checkHealth() {
    return LLVM_UNLIKELY(hasFailed()) ? failure() : Error::success();
  }
  bool hasFailed() const { return Failed.load(std::memory_order_acquire); }
  /// A device that has failed by a trap is not lost, and goes on working.
  bool isLost() const { return Lost.load(std::memory_order_acquire); }

  Expected<void *> pin(void *Address, size_t Size) override;
  Error unpin(void *Address) override;
  Expected<ForeignMemoryTy> locate(const void *Address, size_t Size) override;
  bool canReach(GenericDeviceTy &Peer) override;
  Expected<std::optional<uint64_t>> freeMemory() override;

  const ZeLoader &Ze;
  ZeDriver &Driver;
  const ze_device_handle_t Handle;
  ZePins &Pins;
  const CommandMode Mode;

  /// Of the group of engines that computes.
  uint32_t Ordinal = 0;
  size_t MaxFillPattern = 1;
  /// Without relaxed limits.
  uint64_t MaxPlainAllocation = 0;
  uint32_t MaxArgumentBytes = 0;
  uint32_t TimestampBits = 64;

private:
  Error describeEngines();
  Error describeKernels();
  Error describeMemory();
  [[gnu::cold, gnu::noinline]] Error describeFailure(ze_result_t Result,
                                                     const char *Function);
  [[gnu::cold, gnu::noinline]] Error failure();

  Mutex<Rank::DeviceHealth> Lock;
  /// Written once, before Failed.
  std::optional<OffloadError> Failure;
  std::atomic<bool> Failed = false;
  std::atomic<bool> Lost = false;
  Ticker StatusIsDue{std::chrono::milliseconds(20)};
  std::map<const GenericDeviceTy *, bool> Peers;
};

} // namespace offload

#endif // OFFLOAD_LEVEL_ZERO_ZEDEVICE_H
