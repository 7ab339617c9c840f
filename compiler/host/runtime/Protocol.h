// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What the transformation and the runtime inside each host image agree on.

#ifndef OFFLOAD_COMPILER_HOST_RUNTIME_PROTOCOL_H
#define OFFLOAD_COMPILER_HOST_RUNTIME_PROTOCOL_H

#include <stdint.h>

// Declared by the runtime; the transformation replaces their calls.
#define OFFLOAD_CURRENT_ITEM "offload.current_item"
#define OFFLOAD_STOP "offload.stop"
/// Every wait: takes a WaitKind, a value, a mask and a source lane. Gives the
/// result, and the participants in the upper half.
#define OFFLOAD_EXCHANGE "offload.exchange"
// What is left of an exchange if the work-items take turns,
#define OFFLOAD_SUSPEND "offload.suspend"
#define OFFLOAD_CONVERGE "offload.converge"
// and if the kernel is split.
#define OFFLOAD_BARRIER "offload.barrier"

// Defined by the runtime; the transformation adds their calls.
#define OFFLOAD_RUN_IN_LOOPS "offload.run_in_loops"
#define OFFLOAD_RUN_IN_TURNS "offload.run_in_turns"
#define OFFLOAD_EXCHANGE_IN_TURNS "offload.exchange_in_turns"
#define OFFLOAD_RUN_BY_GROUPS "offload.run_by_groups"
#define OFFLOAD_RUN_BY_ROWS "offload.run_by_rows"
#define OFFLOAD_RUN_REGION "offload.run_region"
#define OFFLOAD_DESCRIBE_ITEM "offload.describe_item"
#define OFFLOAD_ITEM_SLOT "offload.item_slot"
#define OFFLOAD_EXCHANGE_AT_BARRIER "offload.exchange_at_barrier"
#define OFFLOAD_FINISH_EXCHANGE "offload.finish_exchange"
#define OFFLOAD_HAS_WHOLE_WARPS "offload.has_whole_warps"
#define OFFLOAD_ARGUMENTS "offload.arguments"
#define OFFLOAD_STATIC_MEMORY "offload.static_memory"
#define OFFLOAD_DYNAMIC_MEMORY "offload.dynamic_memory"
/// Before the name of the LLVM intrinsic that a function stands in for.
#define OFFLOAD_STAND_IN "offload."

namespace offload::host_runtime {

/// What a kernel's body returns. From FirstResumePoint on, the work-item is
/// suspended, and goes on when the body is called with that value. Code for
/// several work-items gives Start if it has done nothing, because they differ.
enum Step : uint32_t {
  Start,
  Returned,
  Trapped,
  FirstResumePoint,
};

enum class WaitKind : uint32_t {
  Nothing,
  Exited,
  Yield,
  Barrier,     ///< Gives the sum of the group's values.
  Convergence, ///< Gives the lanes that arrived together.
  // Among the lanes of a mask.
  Shuffle, ///< Gives the value of the source lane.
  Ballot,  ///< Gives the lanes whose value is not zero.
  Match,   ///< Gives the lanes whose value is ours.
};

/// The most groups that run side by side. More would push the rows that a
/// stencil reads again out of the cache.
constexpr uint32_t MaxGroupsInARow = 256;

/// A split kernel with exchanges keeps this much of each work-item's memory.
constexpr uint32_t ExchangeMemory = 12;

} // namespace offload::host_runtime

#endif // OFFLOAD_COMPILER_HOST_RUNTIME_PROTOCOL_H
