// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The reference's memory, which refuses races and accesses that C forbids.

#ifndef OFFLOAD_UNITTESTS_KERNELS_GENERATED_REFERENCE_MEMORY_H
#define OFFLOAD_UNITTESTS_KERNELS_GENERATED_REFERENCE_MEMORY_H

#include "kernels/generated/tree/Tree.h"

#include <deque>

namespace offload::test::generated {

/// The linear id of a work-item in its group.
using Item = uint32_t;
/// In ascending order, unless the reference runs backwards.
using Items = std::vector<Item>;
/// The number of an object in the upper half, an offset in the lower.
using Address = uint64_t;

enum class Access { Read, Write, Atomic };

class Memory {
public:
  Memory(uint32_t GroupSize, uint32_t LaneCount)
      : GroupSize(GroupSize), LaneCount(LaneCount) {}

  /// A private object has a copy for each work-item. Without \p Initial, bytes
  /// must be written before they are read.
  Address allocate(const VariableInfo &For, const uint8_t *Initial = nullptr);
  void release(Address Start);
  const std::vector<uint8_t> &bytesOf(Address Start);
  Space spaceOf(Address Pointer);

  Address offset(Address Base, SignedBits Distance);
  uint8_t *reach(Item By, Address At, size_t Size, Access How);

  void startGroup();
  uint32_t barriersPassed(Item By) const { return Clocks[By].Barriers; }
  void passBarrier(Item By) { ++Clocks[By].Barriers; }
  /// Orders the accesses of some lanes of one warp.
  void synchronize(const Items &Lanes);

private:
  struct Clock {
    uint32_t Barriers = 0;
    /// For each lane of the warp, how many of its syncs this one has heard of.
    std::array<uint32_t, 64> Syncs = {};
  };

  /// The accesses of one kind to one byte.
  struct History {
    uint32_t FirstGroup = 0;
    uint32_t Barriers = 0;
    /// Who made those after that many barriers, and after how many syncs.
    std::vector<std::pair<Item, uint32_t>> Latest;
  };

  struct Object {
    Space Where;
    size_t Size;
    bool CanRace;
    std::vector<uint8_t> Bytes;
    std::vector<uint8_t> IsWritten;
    /// By byte, then by kind of access.
    std::vector<std::array<History, 3>> Histories;
  };

  Object &objectAt(Address At);
  bool follows(Item By, const History &Earlier) const;
  void record(Item By, History &Into) const;

  const uint32_t GroupSize, LaneCount;
  std::deque<Object> Objects;
  /// Counted from one.
  uint32_t Group = 0;
  std::vector<Clock> Clocks;
};

} // namespace offload::test::generated

#endif // OFFLOAD_UNITTESTS_KERNELS_GENERATED_REFERENCE_MEMORY_H
