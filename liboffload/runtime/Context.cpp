// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "runtime/Context.h"

#include "support/Cores.h"

namespace offload {

Context::Context(SharedParts &Shared, ArrayRef<Device *> Devices,
                 std::unique_ptr<GenericContextTy> Native)
    : ContextBase(Devices.front()->Plugin, std::move(Native),
                  Shared.Env.Background, Shared.Env.WaitGraphLock),
      Devices(Devices.vec()), Shared(Shared), Busy(Failures),
      Memory(*this, Busy, Shared.Memory.Addresses, Shared.Memory.Watches,
             Devices.front()->Info.MemorySize),
      Queues(*this, Busy, Memory, Shared.Services) {
  // A timeline shows each kernel, and the BatchWatcher needs a core of its own.
  const Settings &Config = Shared.Env.Config;
  MayBatch = Plugin.Info.Batching != BatchKind::None && !Shared.Trace &&
             (Config.Batching == BatchingMode::Eager ||
              (Config.Batching == BatchingMode::On && usableCores() > 1));
  for (Device *Dev : Devices)
    if (!findResources(*Dev))
      Resources.push_back(std::make_unique<DeviceResources>(
          *this, *Dev, Shared.Memory.Addresses));
}

Expected<Ref<Context>> Context::create(SharedParts &Shared,
                                       ArrayRef<Device *> Devices) {
  Device &First = *Devices.front();
  llvm::SmallVector<GenericDeviceTy *> Natives;
  for (Device *Dev : Devices) {
    if (!Dev->sharesDriverWith(First))
      return makeError(OL_ERRC_INVALID_DEVICE,
                       "{0} and {1} have different drivers, and so cannot "
                       "share a context",
                       First.Label, Dev->Label);
    if (!llvm::is_contained(Natives, Dev->Native.get()))
      Natives.push_back(Dev->Native.get());
  }
  auto Native = First.Plugin.createContext(Natives);
  if (!Native)
    return Native.takeError();
  Ref<Context> Ctx(new Context(Shared, Devices, std::move(*Native)));
  Shared.Env.add(Ctx);
  if (!Shared.Memory.registrationsOf(First.Plugin).empty())
    Ctx->Native->noteUse(OL_ALLOC_TYPE_HOST);
  return Ctx;
}

Expected<QueueOwner> Context::openQueue(const Device &Dev,
                                        const QueueOptionsTy &Options) {
  Expected<DeviceResources &> Found = resourcesFor(Dev);
  if (!Found)
    return Found.takeError();
  return Queues.open(*Found, {Options,
                              Shared.Trace ? Shared.Trace->addTrack() : nullptr,
                              Shared.Env.Config.ForceBlocking});
}

Error Context::runBlocking(const Device &Dev,
                           llvm::function_ref<Error(Queue &)> Submit) {
  Expected<DeviceResources &> Found = resourcesFor(Dev);
  if (!Found)
    return Found.takeError();
  Expected<QueueOwner> Q = Queues.open(*Found, {});
  if (!Q)
    return Q.takeError();
  Error Err = Submit(**Q);
  keepFirst(Err, (*Q)->sync());
  return Err;
}

Expected<void *> Context::exposeNativeHandle() {
  Expected<void *> NativeHandle = Native->nativeHandle();
  if (NativeHandle)
    stopBatching();
  // Its holder can allocate any kind of memory behind our back.
  if (NativeHandle)
    for (ol_alloc_type_t Kind :
         {OL_ALLOC_TYPE_HOST, OL_ALLOC_TYPE_DEVICE, OL_ALLOC_TYPE_MANAGED})
      Native->noteUse(Kind);
  return NativeHandle;
}

bool Context::finishCurrentWork() {
  const bool FoundWork = Queues.finishAll();
  Failures.deliver();
  return FoundWork;
}

Error Context::finishWork() {
  if (Failures.isDelivering())
    return makeError(OL_ERRC_INVALID_ARGUMENT,
                     "an error handler cannot destroy its own context");
  // Each time, since a host function may since have begun to wait for ours.
  do {
    for (const Ref<Queue> &Q : Queues.all())
      if (Error Err = Shared.Services.Waits.checkCanWait(*Q))
        return Err;
    if (Error Err = Shared.Env.Background.checkNotExiting())
      return Err;
  } while (finishCurrentWork());
  return Error::success();
}

Error Context::release() {
  if (Shared.Trace)
    Shared.Trace->finish(*this);
  Shared.Services.Writes.prune(this);
  Shared.Memory.Watches.noteClosing(*this);
  Memory.clear();
  Queues.clear();
  Busy.clear();
  for (const std::unique_ptr<DeviceResources> &OfDevice : Resources) {
    OfDevice->Batches.forget([](const GenericKernelTy *) { return true; });
    Failures.noteUnreturned(OfDevice->Buffers.clear());
    for (BlockPool &Pool : OfDevice->Pools)
      Pool.clear();
  }
  Shared.Env.remove(*this);
  return Failures.unseen();
}

void Context::lookForFailures() {
  for (const Ref<Timeline> &Q : Busy.all()) {
    if (!Q->Counts.Fault.get() && !Q->Counts.hasCompleted(Q->Counts.issued()))
      llvm::consumeError(Q->pollIssued().takeError());
    if (Q->Counts.Fault.get())
      Q->settleFailure(false);
  }
}

void Context::listKernelsInFlight(const Device &Dev,
                                  std::set<std::string> &Names) {
  for (const Ref<Queue> &Q : Queues.all())
    if (&Q->Dev == &Dev)
      Q->Driver.listKernelsInFlight(Names);
}

void Context::failQueues(const Device &Failed) {
  for (const Ref<Queue> &Q : Queues.all())
    if (&Q->Dev == &Failed)
      Q->fail(Failed.Fault.get());
}

void Context::waitForIssuedWork(const Device *Dev) {
  FenceList Fences;
  for (const Ref<Timeline> &Q : Busy.all())
    if (!Dev || &Q->Dev == Dev)
      Fences.emplace_back(*Q, /*CoversRunningStep=*/true).arm();
  llvm::for_each(Fences, std::mem_fn(&Fence::wait));
}

bool Context::isDriverIdle(const Device &Dev) {
  return llvm::all_of(Busy.all(), [&](const Ref<Timeline> &Q) {
    return &Q->Dev != &Dev || Q->Driver.isAtRest();
  });
}

bool Context::isIdleBut(const Device &Dev, const GenericQueueTy &Own) {
  constexpr size_t TooManyToAsk = 64;
  return !Busy.mayBeBusy() || !findResources(Dev) ||
         (Busy.size() < TooManyToAsk &&
          llvm::all_of(Busy.all(), [&](const Ref<Timeline> &Q) {
            return &Q->Dev != &Dev || Q->Driver.Native.get() == &Own ||
                   Q->Counts.isIdle();
          }));
}

void Context::sendCollectedWork() {
  for (const Ref<Timeline> &Q : Busy.all())
    llvm::consumeError(Q->Driver.flush(Batcher::Reason::Haste));
}

void Context::trim(const Device &Dev) {
  DeviceResources *Found = findResources(Dev);
  if (!Found)
    return;
  Memory.reclaim(/*Wait=*/true);
  for (BlockPool &Cached : Found->Pools)
    Cached.trim();
}

} // namespace offload
