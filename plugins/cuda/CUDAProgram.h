// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Modules and their kernels.

#ifndef OFFLOAD_CUDA_CUDAPROGRAM_H
#define OFFLOAD_CUDA_CUDAPROGRAM_H

#include "cuda/CUDADevice.h"
#include "cuda/CUDAImage.h"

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

class CUDAProgramTy final : public GenericProgramTy {
public:
  CUDAProgramTy(CUDADeviceTy &Device, CUDAImage Image, CUmodule Module)
      : Device(Device), Driver(Device.Driver), Image(std::move(Image)),
        Module(Module) {
    Device.NumPrinters += this->Image.Prints;
  }
  ~CUDAProgramTy() override;

  std::vector<std::string> listSymbols(ol_symbol_kind_t Kind) override;
  Expected<std::unique_ptr<GenericKernelTy>>
  findKernel(StringRef Name) override;
  Expected<GlobalTy> findGlobal(StringRef Name) override;
  Error runConstructors(GenericQueueTy &Queue) override;
  Error runDestructors(GenericQueueTy &Queue) override;

private:
  Expected<std::vector<void *>> findEntriesByPriority(StringRef Stage);
  Error runStage(GenericQueueTy &Queue, StringRef Stage);

  CUDADeviceTy &Device;
  const CUDADriver &Driver;
  const CUDAImage Image;
  CUmodule const Module;
};

} // namespace offload

#endif // OFFLOAD_CUDA_CUDAPROGRAM_H
