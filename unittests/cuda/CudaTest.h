// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Calls into the CUDA driver, real or fake, from beside the library.

#ifndef OFFLOAD_UNITTESTS_CUDA_CUDATEST_H
#define OFFLOAD_UNITTESTS_CUDA_CUDATEST_H

#include "FakeCuda.h"
#include "support/Gate.h"
#include "support/LoadedLibrary.h"

#include <cuda.h>

/// Loads the driver if the library has not.
#define CUDA(Function) (::offload::test::loadCuda(), FIND_IN_CUDA(Function))
#define ASSERT_CU(Call) ASSERT_EQ(Call, CUDA_SUCCESS)

namespace offload::test {

inline void loadCuda() {
  static void *const Library = dlopen("libcuda.so.1", RTLD_NOW);
  if (!Library)
    throw std::runtime_error("cannot load libcuda.so.1");
}

/// How often \p Body makes anyone call \p Function, or any function if null.
inline uint64_t driverCallsIn(const std::function<void()> &Body,
                              const char *Function = nullptr) {
  const uint64_t Before = CUDA(fakeCudaCalls)(Function);
  Body();
  return CUDA(fakeCudaCalls)(Function) - Before;
}

/// Keeps a fake GPU from starting any work.
class Pause {
public:
  explicit Pause(int Gpu = 0) : Gpu(Gpu) { CUDA(fakeCudaPause)(Gpu, true); }
  Pause(const Pause &) = delete;
  ~Pause() { end(); }

  void end() const { FIND_IN_CUDA(fakeCudaPause)(Gpu, false); }

private:
  int Gpu;
};

/// Makes calls of the fake fail while it lives.
class FailingCalls {
public:
  FailingCalls(const char *Function, CUresult Result, uint64_t Skip = 0,
               uint64_t Count = UINT64_MAX) {
    CUDA(fakeCudaFail)(Function, Skip, Count, Result);
  }
  FailingCalls(const FailingCalls &) = delete;
  ~FailingCalls() { FIND_IN_CUDA(fakeCudaFail)(nullptr, 0, 0, CUDA_SUCCESS); }
};

} // namespace offload::test

#endif // OFFLOAD_UNITTESTS_CUDA_CUDATEST_H
