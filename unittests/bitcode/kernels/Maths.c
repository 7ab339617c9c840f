// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include <gpuintrin.h>

float cbrtf(float);
float atanf(float);

__gpu_kernel void maths(float *Values) {
  Values[0] = cbrtf(Values[0]);
  Values[1] = atanf(Values[1]);
  Values[2] = __builtin_elementwise_log(Values[2]);
}
