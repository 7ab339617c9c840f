// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What the benchmark's kernels and its host code share.

#ifndef OFFLOAD_BENCH_KERNELS_H
#define OFFLOAD_BENCH_KERNELS_H

#include <stdint.h>

/// A SYCL kernel's function object: everything in one value.
typedef struct {
  float *To;
  const float *From;
  uint64_t Count;
  float Factor;
  float Offset;
} AffineMap;

enum { NumStepKernels = 24 };

static inline uint32_t afterStep(uint32_t State, uint32_t Kind,
                                 uint32_t Value) {
  return State * (2 * Kind + 1) + Value;
}

#endif // OFFLOAD_BENCH_KERNELS_H
