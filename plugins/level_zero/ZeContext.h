// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// One ze_context, with its memory, its events and its lists.

#ifndef OFFLOAD_LEVEL_ZERO_ZECONTEXT_H
#define OFFLOAD_LEVEL_ZERO_ZECONTEXT_H

#include "level_zero/ZeDevice.h"
#include "level_zero/ZeEvents.h"

namespace offload {

class ZeQueueTy;

class ZeContextTy final : public GenericContextTy {
public:
  static Expected<std::unique_ptr<GenericContextTy>>
  create(ArrayRef<GenericDeviceTy *> Devices);
  ~ZeContextTy() override;

  Expected<void *> nativeHandle() override;
  llvm::SmallVector<ze_device_handle_t> deviceHandles() const;

  Expected<void *> allocate(ZeDeviceTy &Device, ol_alloc_type_t Kind,
                            size_t Size);
  Error release(void *Address);
  /// Host memory for the plugin, which goes with the context.
  Expected<void *> allocateOwn(ZeDeviceTy &For, size_t Size);

  /// The kinds of memory that a kernel may reach through its pointers.
  ze_kernel_indirect_access_flags_t indirectAccess() const {
    return (uses(OL_ALLOC_TYPE_HOST) ? ZE_KERNEL_INDIRECT_ACCESS_FLAG_HOST
                                     : 0) |
           (uses(OL_ALLOC_TYPE_DEVICE) ? ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE
                                       : 0) |
           (uses(OL_ALLOC_TYPE_MANAGED) ? ZE_KERNEL_INDIRECT_ACCESS_FLAG_SHARED
                                        : 0);
  }

  /// The word that kernels on \p Device set when they trap.
  Expected<uint32_t *> trapWord(ZeDeviceTy &Device);
  /// Passes on what the driver has just said of some work, unless a kernel has
  /// trapped or the device has failed.
  Expected<bool> unlessFailed(ZeDeviceTy &Device, Expected<bool> Answer);

  void addQueue(ZeQueueTy &Queue);
  void removeQueue(ZeQueueTy &Queue);
  /// Whether the driver's objects may be destroyed. After a failure the core no
  /// longer waits for work, so this does, for a while.
  bool mayDestroy();
  /// Leaves the driver's objects to work that does not end.
  void abandon() { Abandoned = true; }

  const ZeLoader &Ze;
  ZeDriver &Driver;
  ze_context_handle_t Handle = nullptr;
  ZeEventPool Events;
  ZeEventPool TimedEvents;

private:
  struct Member {
    explicit Member(ZeDeviceTy &Device) : Device(Device) {}

    ZeDeviceTy &Device;
    std::atomic<uint32_t *> TrapWord = nullptr;
  };

  explicit ZeContextTy(ArrayRef<GenericDeviceTy *> Devices);
  Member &memberFor(const ZeDeviceTy &Device);
  Expected<void *> allocateOnce(ZeDeviceTy &Device, ol_alloc_type_t Kind,
                                size_t Size);
  /// Gives false if some are left.
  Expected<bool> freeDeferred();

  std::deque<Member> Members;
  std::atomic<bool> Abandoned = false;
  std::mutex TrapLock;
  std::mutex OwnLock;
  std::vector<void *> OwnMemory;
  /// Guards these two. The queues' locks are taken under it.
  std::mutex QueuesLock;
  std::vector<ZeQueueTy *> Queues;
  std::vector<void *> Deferred;
};

} // namespace offload

#endif // OFFLOAD_LEVEL_ZERO_ZECONTEXT_H
