// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// All that a kernel can ask of a device beyond plain C. Headers and libraries
// are written on these, and each target of the compiler defines them. Stored
// bitcode calls them, so their names and meanings are permanent.

#ifndef __OFFLOAD_OPERATIONS_H
#define __OFFLOAD_OPERATIONS_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// The work-item's place in its group, and the group's in the grid.
uint32_t __offload_item_id_x(void);
uint32_t __offload_item_id_y(void);
uint32_t __offload_item_id_z(void);
uint32_t __offload_group_size_x(void);
uint32_t __offload_group_size_y(void);
uint32_t __offload_group_size_z(void);
uint32_t __offload_group_id_x(void);
uint32_t __offload_group_id_y(void);
uint32_t __offload_group_id_z(void);
uint32_t __offload_group_count_x(void);
uint32_t __offload_group_count_y(void);
uint32_t __offload_group_count_z(void);

/// 32 or 64. So many consecutive work-items, with x running fastest, are a
/// warp.
uint32_t __offload_lane_count(void);
uint32_t __offload_lane_id(void);
/// The lanes that make this call together.
uint64_t __offload_active_lanes(void);

// Each lane that the mask names makes the same call with the same mask, unless
// it does not exist or ends first. Those that make it take part.
/// The lanes that take part and vote for it.
uint64_t __offload_ballot(uint64_t __mask, bool __vote);
/// The value of a lane, which must take part.
uint32_t __offload_shuffle(uint64_t __mask, uint32_t __value, uint32_t __lane);
/// The same, but 0 for a lane that takes no part.
uint32_t __offload_shuffle_or_zero(uint64_t __mask, uint32_t __value,
                                   uint32_t __lane);
/// The lanes that take part with the same value.
uint64_t __offload_match(uint64_t __mask, uint64_t __value);
/// Orders the lanes' accesses to memory.
void __offload_sync_lanes(uint64_t __mask);

/// Waits until each work-item of the group is at a barrier or has ended, and
/// orders their accesses to memory.
void __offload_barrier(void);
/// The same, and adds up the values of those that are at a barrier.
uint32_t __offload_barrier_sum(uint32_t __value);

bool __offload_is_local(const void *__address);
bool __offload_is_private(const void *__address);

/// Lets others run, in a loop that waits for them.
void __offload_yield(void);
/// Ends this work-item alone.
__attribute__((noreturn)) void __offload_exit(void);

// Not on every target.
uint32_t __offload_dynamic_memory_size(void);
uint64_t __offload_clock(void);

/// Gives 0. Added to the scope of an atomic operation, it has clang write one
/// operation for each scope, from which the compiler tells the scopes that
/// clang leaves out.
int __offload_keep_scope(void);

#ifdef __cplusplus
}
#endif

#endif // __OFFLOAD_OPERATIONS_H
