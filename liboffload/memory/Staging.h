// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Moves pageable memory through pinned buffers, which a device can reach.

#ifndef OFFLOAD_MEMORY_STAGING_H
#define OFFLOAD_MEMORY_STAGING_H

#include "timeline/Timeline.h"

namespace offload {

/// A copy is cut into chunks. Each of its threads has a pair of buffers, so
/// that it fills one while the device works on the other.
class Staging {
public:
  /// A copy of up to this size is one chunk.
  static constexpr size_t MinChunkSize = size_t(128) << 10;

  struct Transfer {
    MemoryEndTy OnDevice;
    char *OnHost;
    PitchesTy HostPitches;
    ExtentTy Extent;
  };

  Staging(Device &Dev, GenericContextTy &Context, MarkerPool &Markers);
  ~Staging();

  // For a running step of \p Q.
  /// The source has been read when it returns.
  Error upload(Timeline &Q, const Transfer &Upload);
  Error download(Timeline &Q, const Transfer &Download);

  /// MinChunkSize bytes that \p Q may write, for as long as the pointer lives.
  /// Gives null rather than let waiting queues pin much memory.
  Expected<std::shared_ptr<char>> borrow(Timeline &Q);

  /// Gives the buffers back to the driver. No copy may be pending.
  Error clear();

private:
  struct BufferPair;
  class Chunks;

  /// Gives null if there is no free one, and \p MostPairs exist.
  Expected<BufferPair *> take(Timeline &Q, size_t MostPairs);
  void giveBack(BufferPair &Used);
  Error runThreads(Timeline &Q, const ExtentTy &Extent,
                   llvm::function_ref<Error(BufferPair &, Chunks &)> Pump);

  Device &Dev;
  GenericContextTy &Context;
  MarkerPool &Markers;
  const unsigned MaxThreads;

  Mutex<Rank::Staging> Lock;
  /// One that a failed copy may still be using never becomes free again.
  std::vector<std::unique_ptr<BufferPair>> AllPairs;
  std::vector<BufferPair *> FreePairs;
};

} // namespace offload

#endif // OFFLOAD_MEMORY_STAGING_H
