// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Copies rows of bytes between two pitches, at any alignment.

#include <gpuintrin.h>

typedef uint32_t Word __attribute__((vector_size(16)));

// As in planStridedCopy, of plugins/common/TransferPlans.cpp.
typedef struct {
  uint64_t ToRow, ToSlice, FromRow, FromSlice;
  uint64_t Width, Height, Depth;
  uint32_t UnitShift;
} Layout;

#define COPY_ROWS(Unit)                                                        \
  for (uint64_t Z = __gpu_block_id_z(); Z < L.Depth;                           \
       Z += __gpu_num_blocks_z())                                              \
    for (uint64_t Y = FirstRow; Y < L.Height; Y += RowStep) {                  \
      Unit *Target = (Unit *)(To + Z * L.ToSlice + Y * L.ToRow);               \
      const Unit *Source =                                                     \
          (const Unit *)(From + Z * L.FromSlice + Y * L.FromRow);              \
      _Pragma("nounroll") for (uint64_t X = FirstUnit; X < L.Width;            \
                               X += UnitStep) Target[X] = Source[X];           \
    }

// Work-items are spread along a row by x. Rows go by the groups' x, which has
// the widest limit, and the work-items' y.
__gpu_kernel void copyStrided(uint8_t *To, const uint8_t *From, Layout L) {
  uint64_t FirstUnit = (uint64_t)__gpu_block_id_y() * __gpu_num_threads_x() +
                       __gpu_thread_id_x();
  uint64_t UnitStep = (uint64_t)__gpu_num_blocks_y() * __gpu_num_threads_x();
  uint64_t FirstRow = (uint64_t)__gpu_block_id_x() * __gpu_num_threads_y() +
                      __gpu_thread_id_y();
  uint64_t RowStep = (uint64_t)__gpu_num_blocks_x() * __gpu_num_threads_y();
  if (L.UnitShift == 4) {
    COPY_ROWS(Word)
  } else if (L.UnitShift == 3) {
    COPY_ROWS(uint64_t)
  } else if (L.UnitShift == 2) {
    COPY_ROWS(uint32_t)
  } else if (L.UnitShift == 1) {
    COPY_ROWS(uint16_t)
  } else {
    COPY_ROWS(uint8_t)
  }
}
