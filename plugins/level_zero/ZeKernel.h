// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A kernel, whose arguments and group size are state of its one handle.

#ifndef OFFLOAD_LEVEL_ZERO_ZEKERNEL_H
#define OFFLOAD_LEVEL_ZERO_ZEKERNEL_H

#include "image/SPIRVModule.h"
#include "level_zero/ZeContext.h"

namespace offload {

class ZeKernelTy final : public GenericKernelTy {
public:
  /// \p Described is null for a native binary that keeps no SPIR-V.
  static Expected<std::unique_ptr<GenericKernelTy>>
  create(ZeContextTy &Context, ZeDeviceTy &Device, ze_module_handle_t Module,
         StringRef Name, const spirv::Module::Kernel *Described);
  ~ZeKernelTy() override;

  Error append(ze_command_list_handle_t List, const LaunchTy &Launch,
               const ZeOrdering &Order);
  Expected<uint32_t> suggestGroupSize(uint32_t DynamicGroupMemory) override;
  Expected<uint32_t> maxCooperativeGroups(uint32_t GroupSize,
                                          uint32_t DynamicGroupMemory) override;
  bool takesAddresses(const LaunchTy &Launch) override {
    return !llvm::errorToBool(checkAddresses(Launch));
  }

  const std::string Name;

private:
  ZeKernelTy(ZeContextTy &Context, ZeDeviceTy &Device, StringRef Name)
      : Name(Name), Ze(Context.Ze), Context(Context), Device(Device) {}

  Error describe(const spirv::Module::Kernel *Described);
  Error checkAddresses(const LaunchTy &Launch) {
    return Device.Info.ReachesPageableMemory
               ? Error::success()
               : Device.Pins.checkArguments(Device.Handle, Info, Launch);
  }
  // These are called under the lock.
  Error updateIndirectAccess();
  Error setGroupShape(ol_dimensions_t Shape);
  Error setDynamicMemory(uint32_t Size);
  Error setArguments(const LaunchTy &Launch);
  void alignArguments(const LaunchTy &Launch);

  const ZeLoader &Ze;
  ZeContextTy &Context;
  ZeDeviceTy &Device;
  ze_kernel_handle_t Handle = nullptr;
  /// Without the two that offload-compile may add.
  uint32_t NumSourceArgs = 0;
  bool TakesDynamicMemory = false;
  /// Null unless the kernel can trap.
  uint32_t *TrapWord = nullptr;

  /// Held from the first change of the handle's state until the append.
  Mutex<Rank::NativeLaunch> Lock;
  ze_kernel_indirect_access_flags_t IndirectAccess = 0;
  ol_dimensions_t GroupShape = {};
  /// Where arguments are copied to, since the driver reads them as their types.
  std::vector<uint64_t> Values;
  std::vector<void *> Pointers;
};

} // namespace offload

#endif // OFFLOAD_LEVEL_ZERO_ZEKERNEL_H
