// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// One GPU, as the core sees it.

#ifndef OFFLOAD_PLUGINS_AMDGPU_AMDGPUDEVICE_H
#define OFFLOAD_PLUGINS_AMDGPU_AMDGPUDEVICE_H

#include "amdgpu/AMDGPUProgram.h"
#include "amdgpu/System.h"

namespace offload::amdgpu {

/// AMDGPUPlugin.cpp adds the making of queues and markers.
class AMDGPUDeviceTy : public GenericDeviceTy {
public:
  /// Null where the plugin has no code for the GPU.
  struct BuiltinKernels {
    std::unique_ptr<CodeObject> Code;
    std::unique_ptr<GenericProgramTy> Program;
    std::unique_ptr<GenericKernelTy> Copy, CopyStrided, Fill, Repeat;
  };

  AMDGPUDeviceTy(System &Machine, GPU &Hardware)
      : Machine(Machine), Hardware(Hardware), Api(Machine.Api) {}

  Error describe(size_t Ordinal);
  /// Loads the built-in kernels, for the first queue.
  Error start();

  Expected<void *> allocate(GenericContextTy &Context, ol_alloc_type_t Kind,
                            size_t Size) override;
  Error release(GenericContextTy &Context, ol_alloc_type_t Kind, void *Address,
                size_t Size) override;
  Expected<void *> pin(void *Address, size_t Size) override;
  Error unpin(void *Address) override;
  Expected<ForeignMemoryTy> locate(const void *Address, size_t Size) override;
  bool canReach(GenericDeviceTy &Peer) override;
  Expected<std::optional<uint64_t>> freeMemory() override;
  Expected<std::unique_ptr<GenericProgramTy>>
  loadProgram(GenericContextTy &Context, const Image &Code) override;

  System &Machine;
  GPU &Hardware;
  const HSA &Api;
  BuiltinKernels Builtins;

private:
  Error findTarget();
  void chooseMemoryPaths();
  /// Empty if there is none for this GPU.
  ArrayRef<uint8_t> builtinImage() const;
  Error loadBuiltins();
  Expected<void *> allocateMovable(size_t Size);

  Mutex<Rank::PluginSetup> StartLock;
};

} // namespace offload::amdgpu

#endif // OFFLOAD_PLUGINS_AMDGPU_AMDGPUDEVICE_H
