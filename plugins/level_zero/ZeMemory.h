// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// One ze_context, and the memory that is allocated in it.

#ifndef OFFLOAD_PLUGINS_LEVEL_ZERO_ZEMEMORY_H
#define OFFLOAD_PLUGINS_LEVEL_ZERO_ZEMEMORY_H

#include "level_zero/ZeDevice.h"

#include <deque>

namespace offload {

class ZeMemory {
public:
  struct Member {
    explicit Member(ZeDeviceTy &Device) : Device(Device) {}

    ZeDeviceTy &Device;
    /// What its kernels set when they trap; null until one that may is loaded.
    std::atomic<uint32_t *> TrapWord = nullptr;
  };

  explicit ZeMemory(ArrayRef<GenericDeviceTy *> Devices);

  Expected<void *> allocate(ZeDeviceTy &Device, ol_alloc_type_t Kind,
                            size_t Size);
  /// Host memory for the plugin, which lasts until destroy.
  Expected<void *> allocateInternal(ZeDeviceTy &For, size_t Size);
  Expected<uint32_t *> trapWord(ZeDeviceTy &Device);
  Member &memberFor(const ZeDeviceTy &Device);
  bool anyDevice(bool (ZeDeviceTy::*Test)() const) const {
    return llvm::any_of(
        Members, [&](const Member &Asked) { return (Asked.Device.*Test)(); });
  }
  void destroy();

  const ZeLoader &Ze;
  ZeDriver &Driver;
  ze_context_handle_t Handle = nullptr;
  std::deque<Member> Members;

private:
  Mutex<Rank::PluginPool> Lock;
  std::vector<void *> Internal;
};

} // namespace offload

#endif // OFFLOAD_PLUGINS_LEVEL_ZERO_ZEMEMORY_H
