// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "FakeTest.h"

using Interpreter = FakeTest;

TEST_F(Interpreter, ComputesWhatThePtxManualSays) {
  const std::pair<std::string, int64_t> Cases[] = {
      {"div.s32 %r0, -7, 2;", -3},
      {"rem.s32 %r0, -7, 2;", -1},
      {"shr.s32 %r0, -8, 40;", -1},
      {"shr.u32 %r0, -8, 28;", 15},
      {"mul.hi.u32 %r0, -1, 16;", 15},
      {"mul.hi.s64 %wide, -1, 16; cvt.u32.u64 %r0, %wide;", -1},
      {"mad.wide.u32 %wide, -1, 2, 0x300000002; mov.b64 {_, %r0}, %wide;", 5},
      {"cvt.s32.s8 %r0, 0x80;", -128},
      {"cvt.rzi.s32.f32 %r0, 0fC0200000;", -2},
      {"cvt.rzi.u32.f32 %r0, 0fC0200000;", 0},
      {"fma.rn.f32 %r0, 0f40000000, 0f40400000, 0f3F800000;", 0x40E00000},
      {"setp.ltu.f32 %p, 0f7FC00000, 0f00000000; selp.b32 %r0, 1, 2, %p;", 1},
      {"setp.lt.u32 %p, -1, 0; mov.b32 %r0, 3; @!%p mov.b32 %r0, 4;", 4},
      {"bfe.s32 %r0, 0xF00, 8, 4;", -1},
      {"prmt.b32 %r0, 0x33221100, 0x77665544, 0x0145;", 0x00114455},
      {"clz.b32 %r0, 1;", 31},
      {"{ .param .b32 a; .param .b32 b; st.param.b32 [a], 21;"
       "  call.uni (b), double, (a); ld.param.b32 %r0, [b]; }",
       42},
  };
  for (const auto &[Code, Result] : Cases) {
    ASSERT_CU(run(Code + " st.u32 [%out], %r0;")) << Code;
    EXPECT_EQ(static_cast<int32_t>(Pinned[0]), Result) << Code;
  }
}

TEST_F(Interpreter, LetsLanesMeetOnDifferentPaths) {
  ASSERT_CU(run("mov.u32 %r0, %tid.x; setp.lt.u32 %p, %r0, 16; @%p bra low;"
                "shfl.sync.bfly.b32 %r1, %r0, 16, 31, -1; bra done;"
                "low: shfl.sync.bfly.b32 %r1, %r0, 16, 31, -1;"
                "done: mad.wide.u32 %out, %r0, 4, %out; st.u32 [%out], %r1;",
                64));
  for (uint32_t Thread = 0; Thread < 64; ++Thread)
    EXPECT_EQ(Pinned[Thread], Thread ^ 16);
}

TEST_F(Interpreter, FaultsPastAnAllocation) {
  EXPECT_EQ(run("st.u32 [%out+4096], 0;"), CUDA_ERROR_ILLEGAL_ADDRESS);
}

TEST_F(Interpreter, FaultsPastASharedVariable) {
  EXPECT_EQ(
      run(".shared .b32 a[2]; .shared .b32 b[2]; st.shared.u32 [a+8], 0;"),
      CUDA_ERROR_ILLEGAL_ADDRESS);
}

TEST_F(Interpreter, FaultsOnAMisalignedVector) {
  EXPECT_EQ(run("st.v2.u64 [%out+8], {0, 0};"), CUDA_ERROR_MISALIGNED_ADDRESS);
}

TEST_F(Interpreter, RefusesWhatItDoesNotKnow) {
  for (const char *Code : {"add.rz.f32 %r0, %r1, %r2;", "add.s32 %r0, %r1;",
                           "mov.b32 %r9, 0;", "bra nowhere;", "{"})
    EXPECT_EQ(load(Code), CUDA_ERROR_INVALID_PTX) << Code;
}
