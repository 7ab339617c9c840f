// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include <gpuintrin.h>

// The test writes this header.
#include "Base.h"

__gpu_kernel void answer(int *Out) { *Out = BASE * FACTOR; }
