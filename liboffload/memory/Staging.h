// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Moves pageable memory through pinned buffers, which a device can reach.

#ifndef OFFLOAD_MEMORY_STAGING_H
#define OFFLOAD_MEMORY_STAGING_H

#include "core/Queue.h"

namespace offload {

/// A copy is cut into chunks. Each of its threads has a lane of two buffers, so
/// that it fills one while the device works on the other.
class Staging {
public:
  Staging(Device &Dev, GenericContextTy &Context, MarkerPool &Markers);
  ~Staging();

  /// For a running step. The source has been read when it returns.
  Error upload(Queue &Line, CopyEndTy To, const char *From, size_t Size);
  /// Submits a download, which never blocks the caller.
  Error submitDownload(Queue &Line, char *To, CopyEndTy From, size_t Size);

  /// Gives the buffers back to the driver. No copy may be pending.
  Error clear();

private:
  struct Lane;
  class Lease;
  class Chunks;

  Expected<Lease> lease(Queue &Line);
  Expected<std::unique_ptr<Lane>> makeLane();
  Error release(Lane &Unused);
  Error runLanes(Queue &Line, size_t Size,
                 llvm::function_ref<Error(Lane &, Chunks &)> Pump);
  Error download(Queue &Line, char *To, CopyEndTy From, size_t Size);

  Device &Dev;
  GenericContextTy &Context;
  MarkerPool &Markers;
  const unsigned MaxThreads;

  std::mutex Lock;
  std::vector<std::unique_ptr<Lane>> Spare;
  /// A failed copy may still be using these.
  std::vector<std::unique_ptr<Lane>> Spoilt;
};

} // namespace offload

#endif // OFFLOAD_MEMORY_STAGING_H
