// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A context: its memory, events and lists, and when those may be destroyed.

#ifndef OFFLOAD_LEVEL_ZERO_ZECONTEXT_H
#define OFFLOAD_LEVEL_ZERO_ZECONTEXT_H

#include "level_zero/ZeList.h"

namespace offload {

class ZeContextTy final : public GenericContextTy {
public:
  static Expected<std::unique_ptr<GenericContextTy>>
  create(ArrayRef<GenericDeviceTy *> Devices);
  ~ZeContextTy() override;

  Expected<void *> nativeHandle() override;

  Expected<void *> allocate(ZeDeviceTy &Device, ol_alloc_type_t Kind,
                            size_t Size);
  Error release(void *Address);

  /// The kinds of memory that a kernel may reach through its pointers.
  ze_kernel_indirect_access_flags_t indirectAccess() const {
    return (uses(OL_ALLOC_TYPE_HOST) ? ZE_KERNEL_INDIRECT_ACCESS_FLAG_HOST
                                     : 0) |
           (uses(OL_ALLOC_TYPE_DEVICE) ? ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE
                                       : 0) |
           (uses(OL_ALLOC_TYPE_MANAGED) ? ZE_KERNEL_INDIRECT_ACCESS_FLAG_SHARED
                                        : 0);
  }

  /// Passes on what the driver has just said of some work, unless a kernel has
  /// trapped or the device has failed.
  Expected<bool> unlessFailed(ZeDeviceTy &Device, Expected<bool> Answer);

  void addList(ZeList &List);
  /// Destroys the driver's list too, if \p IsOurs and that is safe.
  void removeList(ZeList &List, bool IsOurs);
  /// Whether the driver's objects may be destroyed. After a failure the core no
  /// longer waits for work, so this does, for a while.
  bool mayDestroy();

  ZeMemory Memory;
  const ZeLoader &Ze = Memory.Ze;
  ZeEventPool Events{Memory, false}, TimedEvents{Memory, true};

private:
  explicit ZeContextTy(ArrayRef<GenericDeviceTy *> Devices) : Memory(Devices) {}
  /// Gives false if some are left.
  Expected<bool> freeDeferred();

  /// The driver's objects are left to work that does not end.
  std::atomic<bool> Abandoned = false;
  /// Guards these two.
  Mutex<Rank::NativeQueues> Lock;
  std::vector<ZeList *> Lists;
  std::vector<void *> Deferred;
};

} // namespace offload

#endif // OFFLOAD_LEVEL_ZERO_ZECONTEXT_H
