// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Loaded host images and their kernels.

#ifndef OFFLOAD_PLUGINS_HOST_HOSTPROGRAM_H
#define OFFLOAD_PLUGINS_HOST_HOSTPROGRAM_H

#include "common/PluginInterface.h"
#include "image/HostImage.h"

namespace offload::host {

class HostKernelTy final : public GenericKernelTy {
public:
  HostKernelTy(const HostImage::Kernel &Description, void *Code,
               const DeviceInfoTy &Device)
      : Description(Description), Code(Code), Device(Device) {
    Info = Description.Info;
    IsHostCode =
        !Info.Params && Description.Name.starts_with("__omp_offloading_");
  }

  Expected<uint32_t> suggestGroupSize(uint32_t DynamicGroupMemory) override;
  Expected<uint32_t> maxCooperativeGroups(uint32_t GroupSize,
                                          uint32_t DynamicGroupMemory) override;

  const HostImage::Kernel &Description;
  /// A host_abi::EntryFn, or without Info.Params, a plain kernel.
  void *const Code;

private:
  const DeviceInfoTy &Device;
};

Expected<std::unique_ptr<GenericProgramTy>>
loadHostProgram(const HostImage &Code, const DeviceInfoTy &Device, HostISA ISA);

} // namespace offload::host

#endif // OFFLOAD_PLUGINS_HOST_HOSTPROGRAM_H
