// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The order in which lanes that have parted run, so that they meet again as
// early as they can.

#ifndef OFFLOAD_UNITTESTS_SIMULATORS_LEVEL_ZERO_SPIRV_BLOCKORDER_H
#define OFFLOAD_UNITTESTS_SIMULATORS_LEVEL_ZERO_SPIRV_BLOCKORDER_H

#include <cstdint>
#include <vector>

namespace fakeze::spirv {

struct Place {
  uint32_t Node;
  /// Not the block itself but the end of the loop that it heads, where lanes
  /// wait for the rest of the iteration.
  bool IsLoopEnd = false;
};

/// Orders the blocks that block 0 reaches. Each loop is contiguous, and only
/// an edge to the head of a loop around it leads backwards. The head of a loop
/// with several entries is the one that a depth-first search finds first.
std::vector<Place>
orderBlocks(const std::vector<std::vector<uint32_t>> &Successors);

} // namespace fakeze::spirv

#endif // OFFLOAD_UNITTESTS_SIMULATORS_LEVEL_ZERO_SPIRV_BLOCKORDER_H
