// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A code object that ROCr has loaded.

#ifndef OFFLOAD_PLUGINS_AMDGPU_AMDGPUPROGRAM_H
#define OFFLOAD_PLUGINS_AMDGPU_AMDGPUPROGRAM_H

#include "amdgpu/AMDGPUKernel.h"

namespace offload::amdgpu {

class AMDGPUProgramTy final : public GenericProgramTy {
public:
  static Expected<std::unique_ptr<AMDGPUProgramTy>> load(AMDGPUDeviceTy &Device,
                                                         CodeObject Code);
  ~AMDGPUProgramTy() override;

  std::vector<std::string> listSymbols(ol_symbol_kind_t Kind) override;
  Expected<std::unique_ptr<GenericKernelTy>>
  findKernel(StringRef Name) override;
  Expected<GlobalTy> findGlobal(StringRef Name) override;
  Error runConstructors(GenericQueueTy &Queue) override;
  Error runDestructors(GenericQueueTy &Queue) override;

private:
  AMDGPUProgramTy(AMDGPUDeviceTy &Device, CodeObject Code);

  Error loadExecutable();
  Expected<hsa_executable_symbol_t> findSymbol(const std::string &Name);
  Error runIfPresent(GenericQueueTy &Queue, StringRef Name);

  AMDGPUDeviceTy &Device;
  const HSA &Api;
  const CodeObject Code;
  hsa_code_object_reader_t Reader = {};
  hsa_executable_t Executable = {};
};

} // namespace offload::amdgpu

#endif // OFFLOAD_PLUGINS_AMDGPU_AMDGPUPROGRAM_H
