// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A current context on the first fake GPU, with a stream and some memory.

#ifndef OFFLOAD_UNITTESTS_SIMULATORS_CUDA_TESTS_FAKETEST_H
#define OFFLOAD_UNITTESTS_SIMULATORS_CUDA_TESTS_FAKETEST_H

#include "FakeCuda.h"

#include <cuda.h>
#include <gtest/gtest.h>

#define ASSERT_CU(Call) ASSERT_EQ(Call, CUDA_SUCCESS)
#define EXPECT_VIOLATION(Call, Result)                                         \
  EXPECT_EQ(Call, Result);                                                     \
  EXPECT_EQ(fakeCudaTakeViolations(), 1U)

class FakeTest : public testing::Test {
protected:
  static constexpr size_t Size = 4096;

  void SetUp() override {
    ASSERT_CU(cuInit(0));
    ASSERT_CU(cuDevicePrimaryCtxRetain(&Context, 0));
    ASSERT_CU(cuCtxSetCurrent(Context));
    ASSERT_CU(cuStreamCreate(&Stream, CU_STREAM_NON_BLOCKING));
    ASSERT_CU(cuMemAlloc(&OnDevice, Size));
    ASSERT_CU(cuMemAllocHost(reinterpret_cast<void **>(&Pinned), Size));
  }

  void TearDown() override {
    fakeCudaPause(0, false);
    EXPECT_EQ(cuDevicePrimaryCtxRelease(0), CUDA_SUCCESS);
    EXPECT_EQ(fakeCudaTakeViolations(), 0U);
    fakeCudaTakeLeaks();
  }

  /// Loads a kernel that has `%out`, a pointer, and `%r0` to `%r7`.
  CUresult load(const std::string &Body) {
    const std::string Text =
        ".version 8.0\n.target sm_90\n.address_size 64\n"
        ".func (.param .b32 twice) double(.param .b32 once) {\n"
        "  .reg .b32 %v; ld.param.b32 %v, [once]; add.s32 %v, %v, %v;\n"
        "  st.param.b32 [twice], %v; ret; }\n"
        ".visible .entry kernel(.param .u64 out) {\n"
        "  .reg .b32 %r<8>; .reg .b64 %out, %wide; .reg .pred %p;\n"
        "  ld.param.u64 %out, [out];\n" +
        Body + "\n ret; }";
    CUmodule Module = nullptr;
    const CUresult Result = cuModuleLoadData(&Module, Text.c_str());
    return Result ? Result : cuModuleGetFunction(&Kernel, Module, "kernel");
  }

  CUresult launch(unsigned Threads = 1, unsigned Shared = 0) {
    void *Arguments[] = {static_cast<void *>(&Pinned)};
    return cuLaunchKernel(Kernel, 1, 1, 1, Threads, 1, 1, Shared, Stream,
                          Arguments, nullptr);
  }

  CUresult run(const std::string &Body, unsigned Threads = 1) {
    CUresult Result = load(Body);
    Result = Result ? Result : launch(Threads);
    return Result ? Result : cuStreamSynchronize(Stream);
  }

  CUcontext Context = nullptr;
  CUstream Stream = nullptr;
  CUfunction Kernel = nullptr;
  CUdeviceptr OnDevice = 0;
  uint32_t *Pinned = nullptr;
};

#endif // OFFLOAD_UNITTESTS_SIMULATORS_CUDA_TESTS_FAKETEST_H
