// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Small fills and copies, for batches. A kernel's first run through its code is
// what takes the time, so these have no loop, and take only whole words.

#include <gpuintrin.h>

static inline __attribute__((always_inline)) uint32_t itemId(void) {
  return __gpu_block_id_x() * __gpu_num_threads_x() + __gpu_thread_id_x();
}

typedef struct {
  uint32_t Words[64];
} Block;

__gpu_kernel void fillWords(uint32_t *To, uint64_t Pattern, uint32_t Count) {
  if (itemId() < Count)
    To[itemId()] = Pattern >> itemId() % 2 * 32;
}

__gpu_kernel void storeWords(uint32_t *To, Block From, uint32_t Count) {
  if (itemId() < Count)
    To[itemId()] = From.Words[itemId()];
}

__gpu_kernel void copyWords(uint32_t *To, const uint32_t *From,
                            uint32_t Count) {
  if (itemId() < Count)
    To[itemId()] = From[itemId()];
}
