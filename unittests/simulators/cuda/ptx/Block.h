// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The warps of a block, and their barriers. The blocks of a grid use it in
// turn.

#ifndef OFFLOAD_UNITTESTS_SIMULATORS_CUDA_PTX_BLOCK_H
#define OFFLOAD_UNITTESTS_SIMULATORS_CUDA_PTX_BLOCK_H

#include "ptx/Warp.h"

namespace fakecuda::ptx {

class Block {
public:
  Block(Launch &Work, GlobalMemory &Global);
  Block(const Block &) = delete;

  void start(const Shape &Id);
  bool hasFinished() const { return LiveWarps == 0; }
  /// Gives each warp a turn.
  Activity advance();

private:
  struct Barrier {
    /// In threads, of which a warp always counts as 32. Zero means all.
    uint32_t Expected = 0, Arrived = 0;
    /// A bit for each warp.
    uint32_t ArrivedWarps = 0;
    Tally Votes;
  };

  void arrive(unsigned Index, const Arrival &Arrived);
  void releaseIfComplete(unsigned Number);

  SharedMemory Shared;
  std::deque<Warp> Warps;
  uint32_t LiveWarps = 0;
  std::array<Barrier, NumBarriers> Barriers;
};

} // namespace fakecuda::ptx

#endif // OFFLOAD_UNITTESTS_SIMULATORS_CUDA_PTX_BLOCK_H
