// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "core/Context.h"

#include "core/Handles.h"
#include "core/Runtime.h"

namespace offload {

DeviceResources::DeviceResources(Context &Owner, Device &Dev)
    : Dev(Dev), Markers(*Dev.Native, *Owner.Native, false),
      TimedMarkers(*Dev.Native, *Owner.Native, true),
      Pools{{Owner, Dev, OL_ALLOC_TYPE_HOST},
            {Owner, Dev, OL_ALLOC_TYPE_DEVICE},
            {Owner, Dev, OL_ALLOC_TYPE_MANAGED}},
      Lanes(Dev, *Owner.Native, Markers) {}

Context::Context(ArrayRef<Device *> Devices,
                 std::unique_ptr<GenericContextTy> Native)
    : Owner(Devices.front()->Owner), Devices(Devices.vec()),
      Native(std::move(Native)), Failures(*this), Queues(*this), Memory(*this) {
  for (Device *Each : Devices)
    if (!findResources(*Each))
      Resources.push_back(std::make_unique<DeviceResources>(*this, *Each));
}

Context::~Context() = default;

Expected<Ref<Context>> Context::create(ArrayRef<Device *> Devices) {
  Device &First = *Devices.front();
  llvm::SmallVector<GenericDeviceTy *> Natives;
  for (Device *Each : Devices) {
    if (!Each->sharesDriverWith(First))
      return makeError(OL_ERRC_INVALID_DEVICE,
                       "{0} and {1} have different drivers, and so cannot "
                       "share a context",
                       First.Label, Each->Label);
    if (!llvm::is_contained(Natives, Each->Native.get()))
      Natives.push_back(Each->Native.get());
  }
  auto Native = First.Owner.Plugin->createContext(Natives);
  if (!Native)
    return Native.takeError();
  Ref<Context> Made(new Context(Devices, std::move(*Native)));
  First.runtime().addContext(Made);
  if (!First.Owner.Registered.empty())
    Made->Native->noteUse(OL_ALLOC_TYPE_HOST);
  return Made;
}

bool Context::finishCurrentWork() {
  bool FoundWork = Queues.finishAll();
  Failures.deliver();
  return FoundWork;
}

Error Context::finishWork() {
  if (Failures.isDelivering())
    return makeError(OL_ERRC_INVALID_ARGUMENT,
                     "an error handler cannot destroy its own context");
  // Each time, since a host function may since have begun to wait for ours.
  do {
    for (const Ref<Queue> &Each : Queues.all())
      if (Error Err = Each->checkCanWait())
        return Err;
  } while (finishCurrentWork());
  return Error::success();
}

Error Context::close() {
  if (Handle)
    llvm::consumeError(handles::Contexts.remove(Handle));
  Failures.dropHandler();
  handles::Graphs.removeIf(
      [&](const OpenGraph &Each) { return Each->Owner == this; });
  for (const Ref<Queue> &Each : Queues.all())
    if (Each->Handle)
      llvm::consumeError(handles::Queues.remove(Each->Handle));
  Queues.finishAll();
  handles::Events.removeIf(
      [&](const Event &Each) { return Each.Line->Owner == this; });

  Runtime &Library = Owner.Owner;
  if (Library.Spans)
    Library.Spans->finish(*this);

  for (const Ref<Program> &Each : programs())
    Failures.noteUnreturned(Each->destroyNow());

  Library.Watches.noteClosing(*this);
  Memory.clear();
  Queues.clear();
  for (const std::unique_ptr<DeviceResources> &Each : Resources) {
    Failures.noteUnreturned(Each->Lanes.clear());
    for (BlockPool &Pool : Each->Pools)
      Pool.clear();
  }
  Library.removeContext(*this);
  return Failures.unseen();
}

Expected<OpenQueue> Context::openQueue(const Device &Dev,
                                       const QueueOptions &Options) {
  Expected<DeviceResources &> Found = resourcesFor(Dev);
  if (!Found)
    return Found.takeError();
  Expected<OpenQueue> Line = Queues.open(*Found, Options);
  if (Line)
    (*Line)->Detour.applySettings(**Line);
  return Line;
}

Error Context::runBlocking(const Device &Dev,
                           llvm::function_ref<Error(Queue &)> Submit) {
  Expected<DeviceResources &> Found = resourcesFor(Dev);
  if (!Found)
    return Found.takeError();
  Expected<OpenQueue> Line = Queues.open(*Found, {});
  if (!Line)
    return Line.takeError();
  Error Err = Submit(**Line);
  keepFirst(Err, (*Line)->sync());
  // A wait can fail while the work goes on, with what the caller is to free.
  if (Err)
    (*Line)->finish();
  return Err;
}

Expected<void *> Context::exposeNativeHandle() {
  Expected<void *> NativeHandle = Native->nativeHandle();
  // Its holder can allocate any kind of memory behind our back.
  if (NativeHandle)
    for (ol_alloc_type_t Kind :
         {OL_ALLOC_TYPE_HOST, OL_ALLOC_TYPE_DEVICE, OL_ALLOC_TYPE_MANAGED})
      Native->noteUse(Kind);
  return NativeHandle;
}

void Context::addProgram(Ref<Program> Added) {
  std::lock_guard Guard(Lock);
  const Program *Key = Added.get();
  Programs.try_emplace(Key, std::move(Added));
}

void Context::removeProgram(const Program &Removed) {
  std::lock_guard Guard(Lock);
  Programs.erase(&Removed);
}

std::vector<Ref<Program>> Context::programs() {
  std::lock_guard Guard(Lock);
  auto Loaded = llvm::make_second_range(Programs);
  return {Loaded.begin(), Loaded.end()};
}

} // namespace offload
