// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A point in a queue: a reference to the last work before it. So recording one
// costs no packet and no signal, unless it is timed.

#ifndef OFFLOAD_PLUGINS_AMDGPU_AMDGPUMARKER_H
#define OFFLOAD_PLUGINS_AMDGPU_AMDGPUMARKER_H

#include "amdgpu/System.h"

namespace offload::amdgpu {

/// The error of work that waits for another GPU, which has failed.
Error strandedBy(const Fault &Cause);

class AMDGPUMarkerTy final : public GenericMarkerTy {
public:
  AMDGPUMarkerTy(System &Machine, const Agent &GPU, bool IsTimed)
      : IsTimed(IsTimed), Machine(Machine), GPU(GPU), Api(GPU.Api) {}

  Expected<bool> isComplete() override;
  Expected<float> millisecondsSince(GenericMarkerTy &Start) override;

  /// \p Last is null if the queue had no work.
  void record(SlotRef Last) {
    Work = std::move(Last);
    Time.store(0, std::memory_order_relaxed);
  }
  Slot *work() const { return Work.get(); }

  const bool IsTimed;

private:
  Expected<uint64_t> time();

  System &Machine;
  const Agent &GPU;
  const HSA &Api;
  SlotRef Work;
  /// Kept, since ROCr converts the GPU's clock a little differently each time.
  std::atomic<uint64_t> Time = 0;
};

} // namespace offload::amdgpu

#endif // OFFLOAD_PLUGINS_AMDGPU_AMDGPUMARKER_H
