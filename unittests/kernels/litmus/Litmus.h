// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What the litmus kernels and their test share.

#ifndef OFFLOAD_UNITTESTS_KERNELS_LITMUS_LITMUS_H
#define OFFLOAD_UNITTESTS_KERNELS_LITMUS_LITMUS_H

#include <stdint.h>

/// How one party raises a flag, and another looks at it.
enum class Signal : uint32_t {
  Store,
  Fence,
  Exchange,
  CompareExchange,
  Add,
  Subtract,
  And,
  Or,
  Xor,
  Nand,
  Min,
  Max,
  Increment,
  Decrement,
  AddReal,
  Count
};

/// Whether a flag that is down has all bits set, rather than none.
constexpr bool startsFull(Signal With) {
  return With == Signal::And || With == Signal::Nand || With == Signal::Min;
}

enum class Reach : uint32_t { Group, Device, System, Count };

struct Litmus {
  Signal With;
  Reach Scope;
  uint32_t IsSequential;
  /// The warps of one group, or for a wider scope the groups. A power of 2.
  uint32_t Parties;
  uint32_t Rounds;
  uint32_t SpinLimit;
};

/// One for each set of parties. The payloads share a line of the cache with
/// words that nobody writes, so that a party can fetch the line early without a
/// race.
struct alignas(128) Arena {
  static constexpr uint32_t MostTurns = 1024;

  struct alignas(32) Slot {
    uint32_t Unwritten, Payload;
  };
  Slot Slots[MostTurns];
  uint64_t Flags[MostTurns + 1];
  alignas(128) uint32_t Ready[MostTurns];
  uint32_t Tickets;
  uint32_t Fresh, Stale, GaveUp;
};

#endif // OFFLOAD_UNITTESTS_KERNELS_LITMUS_LITMUS_H
