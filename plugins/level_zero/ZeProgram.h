// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A module.

#ifndef OFFLOAD_LEVEL_ZERO_ZEPROGRAM_H
#define OFFLOAD_LEVEL_ZERO_ZEPROGRAM_H

#include "level_zero/ZeContext.h"
#include "level_zero/ZeImage.h"

#include <set>

namespace offload {

class ZeProgramTy final : public GenericProgramTy {
public:
  static Expected<std::unique_ptr<GenericProgramTy>>
  load(ZeContextTy &Context, ZeDeviceTy &Device, const ImageTy &Image);
  ~ZeProgramTy() override;

  std::vector<std::string> listSymbols(ol_symbol_kind_t Kind) override;
  Expected<std::unique_ptr<GenericKernelTy>>
  findKernel(StringRef Name) override;
  Expected<GlobalTy> findGlobal(StringRef Name) override;
  Error runConstructors(GenericQueueTy &Queue) override;
  Error runDestructors(GenericQueueTy &Queue) override;

private:
  ZeProgramTy(ZeContextTy &Context, ZeDeviceTy &Device, ZeImage Read)
      : Ze(Context.Ze), Context(Context), Device(Device),
        Read(std::move(Read)) {}

  Error build(const ImageTy &Image);
  Error withLog(Error Err) const;
  Error listKernels();
  Expected<std::unique_ptr<GenericKernelTy>> createKernel(StringRef Name);
  Error runIfPresent(GenericQueueTy &Queue, StringRef Name);

  const ZeLoader &Ze;
  ZeContextTy &Context;
  ZeDeviceTy &Device;
  const ZeImage Read;
  ze_module_handle_t Handle = nullptr;
  std::string BuildLog;
  std::set<std::string, std::less<>> Kernels;
  std::mutex Lock;
  /// The initial bytes of the variables that were found, by their addresses.
  std::map<void *, std::vector<uint8_t>> Found;
};

} // namespace offload

#endif // OFFLOAD_LEVEL_ZERO_ZEPROGRAM_H
