// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The neutral operations on an NVIDIA GPU.

#include <offload_operations.h>

#define REGISTER(Operation, Name)                                              \
  uint32_t __offload_##Operation(void) { return __nvvm_read_ptx_sreg_##Name(); }
#define REGISTERS(Operation, Name)                                             \
  REGISTER(Operation##_x, Name##_x)                                            \
  REGISTER(Operation##_y, Name##_y)                                            \
  REGISTER(Operation##_z, Name##_z)
REGISTERS(item_id, tid)
REGISTERS(group_size, ntid)
REGISTERS(group_id, ctaid)
REGISTERS(group_count, nctaid)
REGISTER(lane_id, laneid)

uint32_t __offload_dynamic_memory_size(void) {
  uint32_t Size;
  asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(Size));
  return Size;
}

uint64_t __offload_clock(void) { return __nvvm_read_ptx_sreg_clock64(); }

uint64_t __offload_active_lanes(void) { return __nvvm_activemask(); }

uint64_t __offload_ballot(uint64_t Mask, bool Vote) {
  return __nvvm_vote_ballot_sync(Mask, Vote);
}

uint32_t __offload_shuffle(uint64_t Mask, uint32_t Value, uint32_t Lane) {
  return __nvvm_shfl_sync_idx_i32(Mask, Value, Lane, 31);
}

uint64_t __offload_match(uint64_t Mask, uint64_t Value) {
  // The instruction for 32 bits is the quicker.
  if (__builtin_constant_p(Value >> 32) && Value >> 32 == 0)
    return __nvvm_match_any_sync_i32(Mask, Value);
  return __nvvm_match_any_sync_i64(Mask, Value);
}

void __offload_sync_lanes(uint64_t Mask) { __nvvm_bar_warp_sync(Mask); }

// Those that all lanes of a warp reach together are lowered before.
void __offload_barrier(void) { __nvvm_barrier_sync(0); }

// LLVM takes a pointer that is either null or in one memory to be in there.
bool __offload_is_local(const void *Address) {
  return (Address != nullptr) & __nvvm_isspacep_shared(Address);
}

bool __offload_is_private(const void *Address) {
  return (Address != nullptr) & __nvvm_isspacep_local(Address);
}

void __offload_yield(void) {
  if (__nvvm_reflect("__CUDA_ARCH") >= 700)
    asm volatile("nanosleep.u32 64;" ::: "memory");
}

void __offload_exit(void) { __nvvm_exit(); }
