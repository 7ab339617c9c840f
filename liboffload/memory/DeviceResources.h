// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What a context keeps for one of its devices.

#ifndef OFFLOAD_MEMORY_DEVICERESOURCES_H
#define OFFLOAD_MEMORY_DEVICERESOURCES_H

#include "batch/KeptBatches.h"
#include "memory/BlockPool.h"
#include "memory/Staging.h"

namespace offload {

struct DeviceResources {
  DeviceResources(ContextBase &Ctx, Device &Dev, AddressMap &Addresses)
      : Dev(Dev), Markers(*Dev.Native, *Ctx.Native, false),
        TimedMarkers(*Dev.Native, *Ctx.Native, true),
        Pools{{Ctx, Dev, Addresses, OL_ALLOC_TYPE_HOST},
              {Ctx, Dev, Addresses, OL_ALLOC_TYPE_DEVICE},
              {Ctx, Dev, Addresses, OL_ALLOC_TYPE_MANAGED}},
        Buffers(Dev, *Ctx.Native, Markers),
        Batches(*Dev.Native, *Ctx.Native,
                Dev.Env.Config.Batching == BatchingMode::Eager) {}

  Device &Dev;
  MarkerPool Markers;
  MarkerPool TimedMarkers;
  /// By ol_alloc_type_t.
  BlockPool Pools[OL_ALLOC_TYPE_LAST];
  Staging Buffers;
  KeptBatches Batches;
};

} // namespace offload

#endif // OFFLOAD_MEMORY_DEVICERESOURCES_H
