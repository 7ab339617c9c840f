// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Finds the PTX to run for an image. The simulator cannot run machine code, so
// it looks on disk for the PTX that a cubin or fatbin was made from.

#ifndef OFFLOAD_UNITTESTS_SIMULATORS_CUDA_IMAGELOOKUP_H
#define OFFLOAD_UNITTESTS_SIMULATORS_CUDA_IMAGELOOKUP_H

#include <cuda.h>

#include <string>

namespace fakecuda {

struct ImageSource {
  CUresult Result = CUDA_SUCCESS;
  /// The PTX, or why there is none.
  std::string Text;
  bool IsImageItself = false;
};

ImageSource findSource(const void *Image);

} // namespace fakecuda

#endif // OFFLOAD_UNITTESTS_SIMULATORS_CUDA_IMAGELOOKUP_H
