// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A context, as the layers below runtime/ know it.

#ifndef OFFLOAD_DEVICE_CONTEXTBASE_H
#define OFFLOAD_DEVICE_CONTEXTBASE_H

#include "common/PluginInterface.h"
#include "device/FailureInbox.h"

#include <set>

namespace offload {

class Device;

/// A reference to it keeps the context's pools and markers alive. Its functions
/// take the news of a device up to the context's queues and memory.
class ContextBase : public FailureSource {
public:
  ContextBase(GenericPluginTy &Plugin, std::unique_ptr<GenericContextTy> Native,
              BackgroundWork &Background, Mutex<Rank::WaitGraph> &WaitGraphLock)
      : Plugin(Plugin), Native(std::move(Native)),
        Failures(*this, Background, WaitGraphLock) {}

  virtual void listKernelsInFlight(const Device &Dev,
                                   std::set<std::string> &Names) = 0;
  virtual void failQueues(const Device &Failed) = 0;
  /// Not for held work. A null device stands for all.
  virtual void waitForIssuedWork(const Device *Dev) = 0;
  /// Empties its caches for the device, but for what held work may use.
  virtual void trim(const Device &Dev) = 0;

  /// Whether each of its queues on the device is at rest, as DriverQueue says.
  virtual bool isDriverIdle(const Device &Dev) = 0;
  /// Whether no queue but \p Own may have work on the device.
  virtual bool isIdleBut(const Device &Dev, const GenericQueueTy &Own) = 0;
  /// Errors stay with their queues.
  virtual void sendCollectedWork() = 0;
  /// For good, since others can now wait for its work through the driver.
  void stopBatching() {
    MayBatch = false;
    if (Plugin.Info.Batching != BatchKind::None && !HasSentAll) {
      sendCollectedWork();
      HasSentAll = true;
    }
  }
  /// Destroys the native batches that launch such a kernel.
  virtual void
  forgetBatches(const Device &Dev,
                llvm::function_ref<bool(const GenericKernelTy *)> IsEnding) = 0;

  GenericPluginTy &Plugin;
  const std::unique_ptr<GenericContextTy> Native;
  /// Null for one that the library keeps for itself.
  ol_context_handle_t Handle = nullptr;
  FailureInbox Failures;
  std::atomic<bool> MayBatch = false;

private:
  std::atomic<bool> HasSentAll = false;
};

} // namespace offload

#endif // OFFLOAD_DEVICE_CONTEXTBASE_H
