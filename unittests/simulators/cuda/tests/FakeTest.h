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

  /// Loads a kernel that has `%out`, a pointer, `%r0` to `%r7`, `%h0` to `%h3`
  /// of 16 bits, `%wide` of 64, and the predicates `%p` and `%q`.
  CUresult load(const std::string &Body) {
    const std::string Text =
        ".version 8.3\n.target sm_90\n.address_size 64\n"
        ".func (.param .b32 twice) double(.param .b32 once) {\n"
        "  .reg .b32 %v; ld.param.b32 %v, [once]; add.s32 %v, %v, %v;\n"
        "  st.param.b32 [twice], %v; ret; }\n" +
        Declarations +
        ".visible .entry kernel(.param .u64 out) {\n"
        "  .reg .b32 %r<8>; .reg .b64 %out, %wide; .reg .pred %p, %q; .reg "
        ".b16 %h<4>;\n"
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

  /// Also waits for it.
  CUresult launchGrid(unsigned Blocks, unsigned Threads, bool Cooperative) {
    void *Arguments[] = {static_cast<void *>(&Pinned)};
    const CUresult Result =
        Cooperative ? cuLaunchCooperativeKernel(Kernel, Blocks, 1, 1, Threads,
                                                1, 1, 0, Stream, Arguments)
                    : cuLaunchKernel(Kernel, Blocks, 1, 1, Threads, 1, 1, 0,
                                     Stream, Arguments, nullptr);
    return Result ? Result : cuStreamSynchronize(Stream);
  }

  CUresult run(const std::string &Body, unsigned Threads = 1) {
    CUresult Result = load(Body);
    Result = Result ? Result : launch(Threads);
    return Result ? Result : cuStreamSynchronize(Stream);
  }

  /// Runs \p Body, and gives what each thread has in `%r0` at its end. `%r7`
  /// starts as the thread's index.
  std::vector<uint32_t> resultsOf(const std::string &Body,
                                  unsigned Threads = 32) {
    std::fill_n(Pinned, Size / 4, 0);
    EXPECT_EQ(run("mov.u32 %r7, %tid.x; mov.u32 %r0, 0;" + Body +
                      "mad.wide.u32 %wide, %r7, 4, %out; st.u32 [%wide], %r0;",
                  Threads),
              CUDA_SUCCESS)
        << Body;
    return {Pinned, Pinned + Threads};
  }

  template <typename Fn>
  static std::vector<uint32_t> forThreads(unsigned Threads, Fn ValueOf) {
    std::vector<uint32_t> Values(Threads);
    for (uint32_t Thread = 0; Thread < Threads; ++Thread)
      Values[Thread] = ValueOf(Thread);
    return Values;
  }

  /// What the module has before its kernel.
  std::string Declarations;
  CUcontext Context = nullptr;
  CUstream Stream = nullptr;
  CUfunction Kernel = nullptr;
  CUdeviceptr OnDevice = 0;
  uint32_t *Pinned = nullptr;
};

#endif // OFFLOAD_UNITTESTS_SIMULATORS_CUDA_TESTS_FAKETEST_H
