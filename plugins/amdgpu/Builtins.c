// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The plugin's own kernels, as one code object.

#include "Copy.c"
#include "Fill.c"
#include "StridedCopy.c"
