// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A loaded kernel: its packet, its arguments and its occupancy.

#ifndef OFFLOAD_PLUGINS_AMDGPU_AMDGPUKERNEL_H
#define OFFLOAD_PLUGINS_AMDGPU_AMDGPUKERNEL_H

#include "amdgpu/HostCalls.h"
#include "amdgpu/Ring.h"
#include "image/CodeObject.h"

namespace offload::amdgpu {

class AMDGPUKernelTy final : public GenericKernelTy {
public:
  /// \p Record outlives the kernel.
  static Expected<std::unique_ptr<GenericKernelTy>>
  create(const Agent &GPU, const DeviceInfoTy &Device,
         const KernelRecord &Record, hsa_executable_symbol_t Symbol,
         HostCalls::Addresses Services);

  /// Writes the arguments to \p Block, for a launch on the ring \p On.
  Error prepare(const LaunchTy &Launch, char *Block, const hsa_queue_t &On,
                Packet &Prepared) const;
  /// Whether the launch must not run beside another such. Two cooperative ones
  /// that each got a part of the GPU would both wait for ever. And ROCr stops a
  /// ring that asks for much scratch memory while another has it.
  bool takesTurns(const LaunchTy &Launch) const {
    return Launch.Cooperative ||
           (LLVM_UNLIKELY(PrivateSize != 0) && needsMuchScratch(Launch));
  }

  Expected<uint32_t> suggestGroupSize(uint32_t DynamicGroupMemory) override;
  Expected<uint32_t> maxCooperativeGroups(uint32_t GroupSize,
                                          uint32_t DynamicGroupMemory) override;

  const KernelRecord &Record;
  uint32_t BlockSize = 0, BlockAlignment = 0;

private:
  AMDGPUKernelTy(const Agent &GPU, const DeviceInfoTy &Device,
                 const KernelRecord &Record)
      : Record(Record), GPU(GPU), Device(Device) {}

  uint64_t scratchPerWave() const {
    return uint64_t(PrivateSize) * Record.WaveSize;
  }
  bool needsMuchScratch(const LaunchTy &Launch) const;
  void putHidden(const LaunchTy &Launch, uint16_t Dimensions, char *Block,
                 const hsa_queue_t &On) const;
  uint32_t wavesPerSimd() const;
  uint32_t residentGroups(uint32_t Units, uint32_t GroupSize,
                          uint32_t DynamicGroupMemory) const;

  const Agent &GPU;
  const DeviceInfoTy &Device;
  HostCalls::Addresses Services;
  uint64_t Object = 0;
  uint32_t PrivateSize = 0;
  /// Where the parameters end, and the hidden arguments after them.
  uint32_t ParamsEnd = 0, ArgumentsEnd = 0;
};

} // namespace offload::amdgpu

#endif // OFFLOAD_PLUGINS_AMDGPU_AMDGPUKERNEL_H
