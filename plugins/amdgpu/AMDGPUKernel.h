// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A loaded kernel: its packet, its arguments and its occupancy.

#ifndef OFFLOAD_PLUGINS_AMDGPU_AMDGPUKERNEL_H
#define OFFLOAD_PLUGINS_AMDGPU_AMDGPUKERNEL_H

#include "amdgpu/Ring.h"
#include "image/CodeObject.h"

namespace offload::amdgpu {

class AMDGPUKernelTy final : public GenericKernelTy {
public:
  /// \p Record outlives the kernel.
  static Expected<std::unique_ptr<GenericKernelTy>>
  create(const Agent &GPU, const DeviceInfoTy &Device,
         const KernelRecord &Record, hsa_executable_symbol_t Symbol);

  /// Writes the arguments to \p Block, for a launch on the ring \p On.
  Error prepare(const LaunchTy &Launch, char *Block, const hsa_queue_t &On,
                Packet &Prepared) const;

  Expected<uint32_t> suggestGroupSize(uint32_t DynamicGroupMemory) override;
  Expected<uint32_t> maxCooperativeGroups(uint32_t GroupSize,
                                          uint32_t DynamicGroupMemory) override;

  const KernelRecord &Record;
  /// No less than the block's alignment.
  uint32_t BlockSize = 0;

private:
  AMDGPUKernelTy(const Agent &GPU, const DeviceInfoTy &Device,
                 const KernelRecord &Record)
      : Record(Record), GPU(GPU), Device(Device) {}

  uint32_t wavesPerSimd() const;
  uint32_t residentGroups(uint32_t Units, uint32_t GroupSize,
                          uint32_t DynamicGroupMemory) const;

  const Agent &GPU;
  const DeviceInfoTy &Device;
  uint64_t Object = 0;
  uint32_t PrivateSize = 0;
  /// Where the parameters end, and the hidden arguments after them.
  uint32_t ParamsEnd = 0, ArgumentsEnd = 0;
};

} // namespace offload::amdgpu

#endif // OFFLOAD_PLUGINS_AMDGPU_AMDGPUKERNEL_H
