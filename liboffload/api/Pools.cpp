// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Allocation in queue order, and what the pools hold.

#include "api/Implementations.h"

namespace offload::api {

Result memAllocOnQueue(ol_queue_handle_t Queue, ol_alloc_type_t Type,
                       size_t Size, void **AllocationOut) {
  auto Found = handles::Queues.find(Queue);
  if (!Found)
    return Found.error();
  offload::Queue &Q = **Found;
  if (Error Err = Q.Intercepted.checkNotRecording("allocate"))
    return Err;
  return Context::of(*Q.Ctx)
      .Memory.allocateOn(Q, Q.Resources.Pools[Type], Size)
      .moveInto(*AllocationOut);
}

Result memFreeOnQueue(ol_queue_handle_t Queue, void *Address) {
  auto Found = handles::Queues.find(Queue);
  if (!Found)
    return Found.error();
  offload::Queue &Q = **Found;
  if (Error Err = Q.Intercepted.checkNotRecording("free memory"))
    return Err;
  return Context::of(*Q.Ctx).Memory.freeOn(Q, Address);
}

Result getMemoryUsage(ol_context_handle_t Context, ol_device_handle_t Device,
                      ol_alloc_type_t Type, olx_memory_usage_t *Usage) {
  return withResources(
      Context, Device,
      [&](offload::Context &Ctx, DeviceResources &Resources) -> Error {
        if (Error Err = checkStructSize(*Usage, "Usage"))
          return Err;
        auto Free =
            Resources.Dev.failDeviceIfFatal(Resources.Dev.Native->freeMemory());
        if (!Free)
          return Free.takeError();
        Ctx.Memory.reclaim(/*Wait=*/false);
        BlockPool::Usage Held = Resources.Pools[Type].usage();
        Usage->PooledBytes = Held.Pooled;
        Usage->UsedBytes = Held.Used;
        Usage->FreeBytes = *Free ? int64_t(**Free) : -1;
        return Error::success();
      });
}

Result trimMemory(ol_context_handle_t Context, ol_device_handle_t Device) {
  return withResources(Context, Device,
                       [](offload::Context &Ctx, DeviceResources &Resources) {
                         Ctx.trim(Resources.Dev);
                         return Resources.Dev.Fault.check();
                       });
}

} // namespace offload::api
