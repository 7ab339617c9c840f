// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Handles.h"

namespace offload::openmp {

void DeviceHandles::open(const SourceLocation *Where) {
  std::call_once(Opened, [&] {
    check(olCreateContext(1, &Device, &Context), Where, "starting a device");
  });
}

ol_queue_handle_t DeviceHandles::borrowQueue(const SourceLocation *Where) {
  ol_queue_handle_t Queue = nullptr;
  if (const std::lock_guard Guard(QueuesLock); !IdleQueues.empty()) {
    Queue = IdleQueues.back();
    IdleQueues.pop_back();
    return Queue;
  }
  check(olCreateQueue(Context, Device, &Queue), Where, "creating a queue");
  return Queue;
}

void DeviceHandles::giveBack(ol_queue_handle_t Queue) {
  const std::lock_guard Guard(QueuesLock);
  IdleQueues.push_back(Queue);
}

DeviceMemory DeviceHandles::allocate(size_t Size,
                                     const SourceLocation *Where) const {
  void *Block = nullptr;
  if (ol_result_t Failure =
          olMemAlloc(Context, Device, OL_ALLOC_TYPE_DEVICE, Size, &Block))
    fail(Where, "allocating %zu bytes on the device: %s", Size,
         Failure->Details);
  return DeviceMemory(Block, {Context});
}

ol_platform_backend_t DeviceHandles::backend() const {
  ol_platform_backend_t Backend = OL_PLATFORM_BACKEND_UNKNOWN;
  check(olGetPlatformInfo(ask<ol_platform_handle_t>(OL_DEVICE_INFO_PLATFORM),
                          OL_PLATFORM_INFO_BACKEND, sizeof(Backend), &Backend),
        nullptr, "asking about a platform");
  return Backend;
}

} // namespace offload::openmp
