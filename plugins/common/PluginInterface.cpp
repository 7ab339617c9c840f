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

Error GenericQueueTy::repeat(CopyEndTy To, size_t Period, size_t Size) {
  for (size_t Done = Period; Done < Size; Done *= 2)
    if (Error Err = copy({static_cast<char *>(To.Address) + Done, To.Device},
                         To, std::min(Done, Size - Done)))
      return Err;
  return Error::success();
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

bool GenericDeviceTy::canWaitFor(GenericContextTy &, GenericContextTy &) {
  return true;
}

Expected<std::unique_ptr<GenericContextTy>>
GenericPluginTy::createContext(ArrayRef<GenericDeviceTy *>) {
  return std::make_unique<GenericContextTy>();
}

} // namespace offload
