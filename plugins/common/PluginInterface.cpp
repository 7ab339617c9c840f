// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The defaults of the optional operations.

#include "common/PluginInterface.h"

#include "common/Waiting.h"

namespace offload {

Expected<bool> GenericMarkerTy::wait(KeepWaitingFn KeepWaiting) {
  for (PollingPace Pace;; Pace.pause()) {
    Expected<bool> Complete = isComplete();
    if (!Complete || *Complete)
      return Complete;
    if (Pace.isSleeping() && !KeepWaiting())
      return false;
  }
}

Expected<bool> GenericQueueTy::drain(KeepWaitingFn KeepWaiting) {
  for (PollingPace Pace;; Pace.pause()) {
    Expected<bool> Pending = hasPendingWork();
    if (!Pending)
      return Pending;
    if (!*Pending)
      return true;
    if (Pace.isSleeping() && !KeepWaiting())
      return false;
  }
}

Error GenericQueueTy::finish() {
  auto Drain = [&] { return drain([] { return true; }).takeError(); };
  Error Err = Drain();
  // Only the asking has failed, so the work may still be running.
  if (Err && scopeOf(Err) == ErrorScope::Call)
    llvm::consumeError(Drain());
  return Err;
}

Error GenericQueueTy::repeat(CopyEndTy To, size_t Period, size_t Size) {
  for (size_t Done = Period; Done < Size; Done *= 2)
    if (Error Err = copy({static_cast<char *>(To.Address) + Done, To.Device},
                         To, std::min(Done, Size - Done)))
      return Err;
  return Error::success();
}

Error GenericQueueTy::copyStrided(const StridedEndTy &, const StridedEndTy &,
                                  const ExtentTy &) {
  return makeError(OL_ERRC_UNSUPPORTED, "the backend has no strided copies");
}

Error GenericQueueTy::copyExtent(StridedEndTy To, StridedEndTy From,
                                 ExtentTy Extent) {
  if (!Extent.isOneRow())
    simplify(Extent, To.Pitches, From.Pitches);
  return Extent.isOneRow() ? copy(To, From, Extent.Width)
                           : copyStrided(To, From, Extent);
}

Error GenericQueueTy::repeatRow(const StridedEndTy &To,
                                const ExtentTy &Extent) {
  auto [Width, Height, Depth] = Extent;
  for (size_t Done = 1; Done < Height; Done *= 2)
    if (Error Err = copyExtent(To.at({.Y = Done}), To,
                               {Width, std::min(Done, Height - Done), 1}))
      return Err;
  for (size_t Done = 1; Done < Depth; Done *= 2)
    if (Error Err = copyExtent(To.at({.Z = Done}), To,
                               {Width, Height, std::min(Done, Depth - Done)}))
      return Err;
  return Error::success();
}

Expected<void *> GenericQueueTy::nativeHandle() {
  return makeError(OL_ERRC_UNSUPPORTED, "the queues have no native handle");
}

Error GenericQueueTy::runNative(llvm::function_ref<void(void *)> Enqueue) {
  Expected<void *> Handle = nativeHandle();
  if (Handle)
    Enqueue(*Handle);
  return Handle.takeError();
}

Error GenericQueueTy::prefetch(const void *, size_t, bool) {
  return Error::success();
}

Expected<uint32_t> GenericKernelTy::maxCooperativeGroups(uint32_t, uint32_t) {
  return makeError(OL_ERRC_UNSUPPORTED,
                   "the backend has no cooperative launches");
}

Error GenericProgramTy::runConstructors(GenericQueueTy &) {
  return Error::success();
}

Error GenericProgramTy::runDestructors(GenericQueueTy &) {
  return Error::success();
}

Expected<void *> GenericContextTy::nativeHandle() {
  return makeError(OL_ERRC_UNSUPPORTED, "the backend has no native contexts");
}

Expected<ForeignMemory> GenericDeviceTy::classify(const void *, size_t) {
  return ForeignMemory::Pageable;
}

GenericContextTy *GenericDeviceTy::contextOf(const void *) { return nullptr; }

bool GenericDeviceTy::canReach(GenericDeviceTy &) { return true; }

Expected<std::optional<uint64_t>> GenericDeviceTy::freeMemory() {
  return std::nullopt;
}

Expected<std::unique_ptr<GenericQueueTy>>
GenericDeviceTy::createQueueWithPriority(GenericContextTy &Context,
                                         olx_priority_t) {
  return createQueue(Context);
}

Expected<std::unique_ptr<GenericQueueTy>>
GenericDeviceTy::wrapQueue(GenericContextTy &, void *) {
  return makeError(OL_ERRC_UNSUPPORTED, "the backend has no native queues");
}

Expected<std::unique_ptr<GenericGraphTy>>
GenericDeviceTy::createGraph(GenericContextTy &) {
  return nullptr;
}

bool GenericDeviceTy::canWaitFor(GenericContextTy &, GenericContextTy &) {
  return true;
}

Expected<std::vector<ImageInfoTy>> GenericPluginTy::describeImage(StringRef) {
  return makeError(OL_ERRC_UNSUPPORTED, "the backend cannot describe images");
}

Expected<std::unique_ptr<GenericContextTy>>
GenericPluginTy::createContext(ArrayRef<GenericDeviceTy *>) {
  return std::make_unique<GenericContextTy>();
}

} // namespace offload
