// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Modules and their kernels.

#ifndef OFFLOAD_CUDA_CUDAPROGRAM_H
#define OFFLOAD_CUDA_CUDAPROGRAM_H

#include "cuda/CUDADevice.h"

namespace offload {

class CUDAKernelTy final : public GenericKernelTy {
public:
  CUDAKernelTy(CUDADeviceTy &Device, CUfunction Function)
      : Function(Function), Device(Device), Driver(Device.Driver) {}

  Expected<uint32_t> suggestGroupSize(uint32_t DynamicGroupMemory) override;
  Expected<uint32_t> maxCooperativeGroups(uint32_t GroupSize,
                                          uint32_t DynamicGroupMemory) override;

  CUfunction const Function;

private:
  CUDADeviceTy &Device;
  const CUDADriver &Driver;
};

inline CUfunction functionOf(const LaunchTy &Launch) {
  return static_cast<CUDAKernelTy *>(Launch.Kernel)->Function;
}

Expected<std::unique_ptr<GenericProgramTy>>
loadCUDAProgram(CUDADeviceTy &Device, const Image &Code);

} // namespace offload

#endif // OFFLOAD_CUDA_CUDAPROGRAM_H
