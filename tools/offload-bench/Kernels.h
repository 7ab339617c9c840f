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

#endif // OFFLOAD_BENCH_KERNELS_H
