// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Devices of one driver, with the queues, memory and programs made for them.

#ifndef OFFLOAD_CORE_CONTEXT_H
#define OFFLOAD_CORE_CONTEXT_H

#include "core/FailureInbox.h"
#include "core/QueueSet.h"
#include "memory/ContextMemory.h"
#include "memory/Staging.h"

namespace offload {

class Program;

/// What a context keeps for one of its devices.
struct DeviceResources {
  DeviceResources(Context &Owner, Device &Dev);

  MarkerPool &markers(bool Timed) { return Timed ? TimedMarkers : Markers; }

  Device &Dev;
  MarkerPool Markers;
  MarkerPool TimedMarkers;
  /// By ol_alloc_type_t.
  BlockPool Pools[OL_ALLOC_TYPE_LAST];
  Staging Lanes;
};

class Context : public RefCounted<Context> {
public:
  static Expected<Ref<Context>> create(ArrayRef<Device *> Devices);
  ~Context();

  /// Waits for the work and gives everything back to the driver. The result is
  /// the first failure that nobody has seen.
  Error close();
  /// Waits for the work, and for what its host functions submit. Fails if the
  /// caller is one of those, or the error handler.
  Error finishWork();
  /// Waits for the work that there is, and gives its errors to the handler.
  /// Says whether there was any.
  bool finishCurrentWork();

  /// INVALID_DEVICE if the device is not one of the context's.
  Expected<DeviceResources &> resourcesFor(const Device &Dev) {
    if (DeviceResources *Found = findResources(Dev); LLVM_LIKELY(Found))
      return *Found;
    return makeError(OL_ERRC_INVALID_DEVICE, "{0} is not in the context",
                     Dev.Label);
  }
  DeviceResources *findResources(const Device &Dev) {
    for (const std::unique_ptr<DeviceResources> &Each : Resources)
      if (&Each->Dev == &Dev)
        return Each.get();
    return nullptr;
  }
  /// For the application's work, which the settings may divert.
  Expected<OpenQueue> openQueue(const Device &Dev,
                                const QueueOptions &Options = {});
  /// Submits to a queue of its own and waits for it.
  Error runBlocking(const Device &Dev,
                    llvm::function_ref<Error(Queue &)> Submit);
  Expected<void *> exposeNativeHandle();

  void addProgram(Ref<Program> Added);
  void removeProgram(const Program &Removed);
  std::vector<Ref<Program>> programs();

  Platform &Owner;
  /// As given, repeats included.
  const std::vector<Device *> Devices;
  const std::unique_ptr<GenericContextTy> Native;
  ol_context_handle_t Handle = nullptr;

private:
  Context(ArrayRef<Device *> Devices, std::unique_ptr<GenericContextTy> Native);

  std::vector<std::unique_ptr<DeviceResources>> Resources;
  std::mutex Lock;
  llvm::DenseMap<const Program *, Ref<Program>> Programs;

public:
  FailureInbox Failures;
  QueueSet Queues;
  ContextMemory Memory;
};

} // namespace offload

#endif // OFFLOAD_CORE_CONTEXT_H
