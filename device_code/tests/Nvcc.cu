// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Plain CUDA C++, for images that another compiler made.

__device__ unsigned Bias = 1000;

/// Reverses each group of 64, scales it and adds the bias.
extern "C" __global__ void __launch_bounds__(64)
    reverseAndScale(short Factor, const unsigned *In, unsigned *Out) {
  __shared__ unsigned Staged[64];
  const unsigned Index = blockIdx.x * blockDim.x + threadIdx.x;
  Staged[threadIdx.x] = In[Index];
  __syncthreads();
  Out[Index] = Staged[63 - threadIdx.x] * Factor + Bias;
}
