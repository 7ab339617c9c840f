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

  GenericPluginTy &Plugin;
  const std::unique_ptr<GenericContextTy> Native;
  /// Null for one that the library keeps for itself.
  ol_context_handle_t Handle = nullptr;
  FailureInbox Failures;
};

} // namespace offload

#endif // OFFLOAD_DEVICE_CONTEXTBASE_H
