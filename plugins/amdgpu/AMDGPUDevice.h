// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// One GPU, as the core sees it.

#ifndef OFFLOAD_PLUGINS_AMDGPU_AMDGPUDEVICE_H
#define OFFLOAD_PLUGINS_AMDGPU_AMDGPUDEVICE_H

#include "amdgpu/AMDGPUProgram.h"
#include "amdgpu/System.h"

namespace offload::amdgpu {

class AMDGPUDeviceTy final : public GenericDeviceTy {
public:
  /// Null where the plugin has no code for the GPU.
  struct OwnKernels {
    std::unique_ptr<AMDGPUProgramTy> Program;
    std::unique_ptr<GenericKernelTy> Copy, CopyStrided, Fill, Repeat;
  };

  explicit AMDGPUDeviceTy(GPU &Home) : Home(Home), Api(Home.Api) {}

  /// Fills in Info and the fields below.
  Error describe(size_t Ordinal);
  /// Fails if the GPU has.
  Error check();

  Expected<void *> allocate(GenericContextTy &Context, ol_alloc_type_t Kind,
                            size_t Size) override;
  Error release(GenericContextTy &Context, ol_alloc_type_t Kind, void *Address,
                size_t Size) override;
  Expected<void *> pin(void *Address, size_t Size) override;
  Error unpin(void *Address) override;
  Expected<ForeignMemory> classify(const void *Address, size_t Size) override;
  bool canReach(GenericDeviceTy &Peer) override;
  Expected<std::optional<uint64_t>> freeMemory() override;
  Expected<std::unique_ptr<GenericQueueTy>>
  createQueue(GenericContextTy &Context) override;
  Expected<std::unique_ptr<GenericQueueTy>>
  createQueueWithPriority(GenericContextTy &Context,
                          olx_priority_t Priority) override;
  Expected<std::unique_ptr<GenericQueueTy>>
  wrapQueue(GenericContextTy &Context, void *NativeHandle) override;
  Expected<std::unique_ptr<GenericMarkerTy>>
  createMarker(GenericContextTy &Context, bool Timed) override;
  Expected<unsigned> rankImage(StringRef Image) override;
  unsigned rankBitcode(StringRef Processor) override;
  Expected<std::unique_ptr<GenericProgramTy>>
  loadProgram(GenericContextTy &Context, const ImageTy &Image) override;

  GPU &Home;
  const HSA &Api;
  TargetId Target;
  uint32_t SimdsPerUnit = 0;
  uint32_t WavesPerUnit = 0;
  uint32_t CooperativeUnits = 0;
  /// Loaded with the first queue.
  OwnKernels Own;

private:
  Error findTarget();
  unsigned rankOf(const TargetId &Code) const;
  Expected<CodeObject> choose(StringRef Image) const;
  Error start();
  Error loadOwnKernels();

  /// Whether this ROCr loads code for the GPU's family.
  bool TakesGenericCode = false;
  std::mutex StartLock;
};

} // namespace offload::amdgpu

#endif // OFFLOAD_PLUGINS_AMDGPU_AMDGPUDEVICE_H
