// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Devices of one driver, with the queues, memory and programs made for them.

#ifndef OFFLOAD_RUNTIME_CONTEXT_H
#define OFFLOAD_RUNTIME_CONTEXT_H

#include "queue/QueueSet.h"
#include "runtime/HandleTable.h"
#include "trace/Tracer.h"

namespace offload {

/// The parts that all contexts share.
struct SharedParts {
  SharedParts(const Settings &Config,
              llvm::unique_function<Error(const Copy &)> CopyBlocking)
      : Env(Config),
        Services{Memory, std::move(CopyBlocking), Poller(Env.Background),
                 WaitGraph(Env), BatchWatcher(Env)} {}

  Environment Env;
  Locator Memory;
  QueueServices Services;
  /// Null unless OFFLOAD_TIMELINE is set.
  std::unique_ptr<Tracer> Trace;
};

class Context final : public ContextBase {
public:
  static Expected<Ref<Context>> create(SharedParts &Shared,
                                       ArrayRef<Device *> Devices);
  static Context &of(ContextBase &Base) { return static_cast<Context &>(Base); }

  /// INVALID_DEVICE if the device is not one of the context's.
  Expected<DeviceResources &> resourcesFor(const Device &Dev) {
    if (DeviceResources *Found = findResources(Dev); LLVM_LIKELY(Found))
      return *Found;
    return makeError(OL_ERRC_INVALID_DEVICE, "{0} is not in the context",
                     Dev.Label);
  }

  /// For the application's work, which the settings may trace or block.
  Expected<QueueOwner> openQueue(const Device &Dev,
                                 const QueueOptionsTy &Options = {});
  /// Submits to a queue of its own and waits for it.
  Error runBlocking(const Device &Dev,
                    llvm::function_ref<Error(Queue &)> Submit);
  Expected<void *> exposeNativeHandle();

  /// Waits for the work that there is, and gives its errors to the handler.
  /// Says whether there was any.
  bool finishCurrentWork();
  /// Waits for the work, and for what its host functions submit. Fails if the
  /// caller is one of those, or the error handler.
  Error finishWork();
  /// Gives everything back to the driver, once its work and its handles have
  /// ended. The result is the first failure that nobody has seen.
  Error release();

  void lookForFailures() override;
  bool mayBeBusy() const override { return Busy.mayBeBusy(); }
  void listKernelsInFlight(const Device &Dev,
                           std::set<std::string> &Names) override;
  void failQueues(const Device &Failed) override;
  void waitForIssuedWork(const Device *Dev) override;
  void trim(const Device &Dev) override;
  bool isDriverIdle(const Device &Dev) override;
  bool isIdleBut(const Device &Dev, const GenericQueueTy &Own) override;
  void sendCollectedWork() override;
  void forgetBatches(
      const Device &Dev,
      llvm::function_ref<bool(const GenericKernelTy *)> IsEnding) override {
    if (DeviceResources *Found = findResources(Dev))
      Found->Batches.forget(IsEnding);
  }

  /// As given, repeats included.
  const std::vector<Device *> Devices;

private:
  Context(SharedParts &Shared, ArrayRef<Device *> Devices,
          std::unique_ptr<GenericContextTy> Native);

  DeviceResources *findResources(const Device &Dev) {
    for (const std::unique_ptr<DeviceResources> &OfDevice : Resources)
      if (&OfDevice->Dev == &Dev)
        return OfDevice.get();
    return nullptr;
  }

  SharedParts &Shared;
  std::vector<std::unique_ptr<DeviceResources>> Resources;

public:
  BusySet Busy;
  Allocator Memory;
  QueueSet Queues;
  /// Where the handles of its events and graphs lie.
  HandleSubset Events, Graphs;
};

} // namespace offload

#endif // OFFLOAD_RUNTIME_CONTEXT_H
