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
  struct Copy {
    StridedEndTy OnDevice;
    char *OnHost;
    PitchesTy HostPitches;
    ExtentTy Extent;
  };

  Staging(Device &Dev, GenericContextTy &Context, MarkerPool &Markers);
  ~Staging();

  /// For a running step. The source has been read when it returns.
  Error upload(Queue &Line, const Copy &Upload);
  /// Submits a download, which blocks the caller only on an exposed queue.
  Error submitDownload(Queue &Line, const Copy &Download);

  /// Gives the buffers back to the driver. No copy may be pending.
  Error clear();

private:
  struct Lane;
  class Lease;
  class Chunks;

  Expected<Lease> lease(Queue &Line);
  Expected<std::unique_ptr<Lane>> makeLane();
  Error release(Lane &Unused);
  Error runLanes(Queue &Line, const ExtentTy &Extent,
                 llvm::function_ref<Error(Lane &, Chunks &)> Pump);
  Error download(Queue &Line, const Copy &Download);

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
