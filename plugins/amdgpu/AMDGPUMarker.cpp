// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "amdgpu/AMDGPUMarker.h"

namespace offload::amdgpu {

Error strandedBy(const Fault &Cause) {
  return withScope(makeError(Cause.Code,
                             "it waits for a GPU that has failed: {0}",
                             StringRef(Cause.Text)),
                   ErrorScope::Queue);
}

Expected<bool> AMDGPUMarkerTy::isComplete() {
  bool IsDone = !Work || Work->isDone();
  if (!IsDone)
    Machine.poll();
  if (Error Err = Machine.check(GPU))
    return Err;
  if (const Fault *Cause = IsDone ? nullptr : Work->Stranded.load())
    return strandedBy(*Cause);
  return IsDone;
}

Expected<uint64_t> AMDGPUMarkerTy::time() {
  uint64_t Known = Time;
  if (Known != 0)
    return Known;
  hsa_amd_profiling_dispatch_time_t Span = {};
  if (Error Err = ROCR_CALL(hsa_amd_profiling_get_dispatch_time, GPU.Handle,
                            Work->Signal, &Span))
    return Err;
  return Time.compare_exchange_strong(Known, Span.end) ? Span.end : Known;
}

Expected<float> AMDGPUMarkerTy::millisecondsSince(GenericMarkerTy &Start) {
  Expected<uint64_t> Last = time();
  if (!Last)
    return Last.takeError();
  Expected<uint64_t> First = static_cast<AMDGPUMarkerTy &>(Start).time();
  if (!First)
    return First.takeError();
  return float(double(int64_t(*Last - *First)) * 1000 /
               double(Machine.TimerHz));
}

} // namespace offload::amdgpu
