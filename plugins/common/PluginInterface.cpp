// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The defaults of the optional operations.

#include "common/PluginInterface.h"

#include "support/Waiting.h"

namespace offload {

template <typename AskFn>
static Expected<bool> pollUntil(bool Wanted, AskFn Ask,
                                KeepWaitingFn KeepWaiting) {
  for (PollingPace Pace;; Pace.pause()) {
    Expected<bool> Answer = Ask();
    if (!Answer)
      return Answer;
    if (*Answer == Wanted)
      return true;
    if (Pace.isSleeping() && !KeepWaiting())
      return false;
  }
}

Expected<bool> GenericMarkerTy::wait(KeepWaitingFn KeepWaiting) {
  return pollUntil(true, [&] { return isComplete(); }, KeepWaiting);
}

Expected<bool> GenericQueueTy::drain(KeepWaitingFn KeepWaiting) {
  return pollUntil(false, [&] { return hasPendingWork(); }, KeepWaiting);
}

Error GenericQueueTy::finish() {
  auto Drain = [&] { return drain([] { return true; }).takeError(); };
  Error Err = Drain();
  // Only the asking has failed, so the work may still be running.
  if (Err && scopeOf(Err) == ErrorScope::Call)
    llvm::consumeError(Drain());
  return Err;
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

Expected<uint32_t> GenericKernelTy::maxCooperativeGroups(uint32_t, uint32_t) {
  return makeError(OL_ERRC_UNSUPPORTED,
                   "the backend has no cooperative launches");
}

Expected<void *> GenericContextTy::nativeHandle() {
  return makeError(OL_ERRC_UNSUPPORTED, "the backend has no native contexts");
}

Expected<ForeignMemoryTy> GenericDeviceTy::locate(const void *, size_t) {
  return ForeignMemoryTy();
}

bool GenericDeviceTy::canReach(GenericDeviceTy &) { return true; }

Expected<std::optional<uint64_t>> GenericDeviceTy::freeMemory() {
  return std::nullopt;
}

Expected<std::unique_ptr<GenericBatchTy>>
GenericDeviceTy::createBatch(GenericContextTy &, ArrayRef<BatchNodeTy>) {
  return nullptr;
}

Expected<std::unique_ptr<GenericContextTy>>
GenericPluginTy::createContext(ArrayRef<GenericDeviceTy *>) {
  return std::make_unique<GenericContextTy>();
}

} // namespace offload
