// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Kernels.h"

#include <gpuintrin.h>

static uint64_t globalId(void) {
  return (uint64_t)__gpu_block_id_x() * __gpu_num_threads_x() +
         __gpu_thread_id_x();
}

// Has the parameters of a usual kernel, since a launch costs more with them.
__gpu_kernel void nothing(float *To, const float *From, uint64_t Count) {
  (void)To, (void)From, (void)Count;
}

__gpu_kernel void affine(AffineMap Map) {
  uint64_t Id = globalId();
  if (Id < Map.Count)
    Map.To[Id] = Map.From[Id] * Map.Factor + Map.Offset;
}

// One Jacobi step for a ring, on which the solution is 2 everywhere.
__gpu_kernel void relax(float *To, const float *From, uint64_t Count) {
  uint64_t Id = globalId();
  if (Id < Count)
    To[Id] = 1 + (From[(Id + Count - 1) % Count] + From[(Id + 1) % Count]) / 4;
}

#ifndef WITHOUT_STEPS
// The result tells which of them ran, with which values and in which order.
#define STEP(Kind)                                                             \
  __gpu_kernel void step##Kind(uint32_t *State, uint32_t Value,                \
                               uint32_t Count) {                               \
    uint64_t Id = globalId();                                                  \
    if (Id < Count)                                                            \
      State[Id] = afterStep(State[Id], Kind, Value);                           \
  }
#define FOUR_STEPS(Tens) STEP(Tens##0) STEP(Tens##1) STEP(Tens##2) STEP(Tens##3)
// clang-format off
FOUR_STEPS(1) FOUR_STEPS(2) FOUR_STEPS(3) FOUR_STEPS(4) FOUR_STEPS(5) FOUR_STEPS(6)
// clang-format on
#endif

    __gpu_kernel void dawdle(float *To, const float *From, uint64_t Count) {
  float Value = *From;
  for (uint64_t Step = 0; Step < Count; ++Step)
    Value = Value * 0.5F + 1;
  *To = Value;
}
