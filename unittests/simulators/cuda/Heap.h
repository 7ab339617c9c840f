// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The memory that a GPU's kernels get from malloc.

#ifndef OFFLOAD_UNITTESTS_SIMULATORS_CUDA_HEAP_H
#define OFFLOAD_UNITTESTS_SIMULATORS_CUDA_HEAP_H

#include "ptx/Memory.h"

#include <memory>

namespace fakecuda {

/// Each block has its own bounds, and no address is used twice. As with the
/// real driver, the host's calls know nothing of them.
class Heap {
public:
  using Bytes = std::shared_ptr<std::vector<uint8_t>>;

  /// Gives zero if that would take the heap beyond \p Capacity.
  uint64_t allocate(uint64_t Size, uint64_t Capacity) {
    if (Size > Capacity || Used + footprint(Size) > Capacity)
      return 0;
    const uint64_t Address = NextAddress;
    Blocks[Address] =
        std::make_shared<std::vector<uint8_t>>(Size, ptx::JunkByte);
    Used += footprint(Size);
    NextAddress += footprint(Size) + Alignment;
    return Address;
  }

  bool release(uint64_t Address) {
    const auto Released = Blocks.extract(Address);
    if (Released)
      Used -= footprint(Released.mapped()->size());
    return !Released.empty();
  }

  /// The block that holds \p Address and its start, or null.
  std::pair<uint64_t, Bytes> find(uint64_t Address) const {
    const auto Below = Blocks.lower_bound(Address);
    if (Below == Blocks.end() ||
        Address - Below->first >= Below->second->size())
      return {};
    return *Below;
  }

private:
  static constexpr uint64_t Alignment = 16;

  static uint64_t footprint(uint64_t Size) {
    return ptx::alignUp(std::max<uint64_t>(Size, 1), Alignment);
  }

  std::map<uint64_t, Bytes, std::greater<>> Blocks;
  uint64_t Used = 0, NextAddress = ptx::GenericOffset + 2 * ptx::EndOfWindows;
};

} // namespace fakecuda

#endif // OFFLOAD_UNITTESTS_SIMULATORS_CUDA_HEAP_H
