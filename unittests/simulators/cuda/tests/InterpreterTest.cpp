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

TEST_F(Interpreter, FaultsOnAnAddressOfAnotherSpace) {
  EXPECT_EQ(run(".shared .b32 a; mov.u64 %wide, a; st.u32 [%wide], 0;"),
            CUDA_ERROR_ILLEGAL_ADDRESS);
}

TEST_F(Interpreter, FaultsOnAnAtomicInLocalMemory) {
  EXPECT_EQ(run(".local .b32 a; cvta.local.u64 %wide, a;"
                "atom.add.u32 %r0, [%wide], 1;"),
            CUDA_ERROR_INVALID_ADDRESS_SPACE);
}

TEST_F(Interpreter, GivesEachBlockJunkInSharedAndLocalMemory) {
  ASSERT_CU(load(".shared .b32 a; .local .b32 b;"
                 "ld.shared.u32 %r0, [a]; ld.local.u32 %r1, [b];"
                 "st.shared.u32 [a], 0; st.local.u32 [b], 0;"
                 "mov.u32 %r2, %ctaid.x; mad.wide.u32 %out, %r2, 8, %out;"
                 "st.v2.u32 [%out], {%r0, %r1};"));
  ASSERT_CU(launchGrid(3, 1, /*Cooperative=*/false));
  EXPECT_EQ(std::count(Pinned, Pinned + 6, 0xA5A5A5A5), 6);
}

TEST_F(Interpreter, TakesEveryOrderScopeAndSpace) {
  std::ostringstream Code;
  Code << ".shared .b32 a; st.shared.u32 [a], 0;";
  for (const char *Scope : {".cta", ".gpu", ".sys"})
    for (const auto &[Space, Address] : {std::pair("", "[%out]"),
                                         {".global", "[%out]"},
                                         {".shared", "[a]"},
                                         {".shared::cta", "[a]"}}) {
      const std::string Where = std::string(Scope) + Space;
      for (const char *Order : {".relaxed", ".acquire", ".release", ".acq_rel"})
        Code << "atom" << Order << Where << ".add.u32 %r1, " << Address
             << ", 1;";
      Code << "red.release" << Where << ".add.u32 " << Address << ", 1;"
           << "ld.acquire" << Where << ".u32 %r0, " << Address << ';'
           << "st.release" << Where << ".u32 " << Address << ", %r0;"
           << "fence.sc" << Scope << "; fence.acq_rel" << Scope << ';';
    }
  EXPECT_EQ(resultsOf(Code.str() + "ld.u32 %r1, [%out]; add.u32 %r0, %r0, %r1;",
                      1)[0],
            60U);
}

TEST_F(Interpreter, TellsTheSpaceOfAnAddress) {
  Declarations = ".const .b32 c; .global .b32 g; .shared .b32 s;";
  const std::pair<std::string, std::string> Variables[] = {
      {"const", "c"}, {"global", "g"}, {"shared", "s"}, {"local", "l"}};
  for (const auto &[Space, Name] : Variables)
    for (const auto &[Asked, Unused] : Variables) {
      std::ostringstream Code;
      Code << ".local .b32 l; cvta." << Space << ".u64 %wide, " << Name
           << "; isspacep." << Asked << " %p, %wide; selp.u32 %r0, 1, 0, %p;";
      EXPECT_EQ(resultsOf(Code.str(), 1)[0], Space == Asked) << Code.str();
    }
}

TEST_F(Interpreter, PutsAnAddressTogetherFromItsBytes) {
  Declarations = ".global .b32 g = 7; .global .align 8 .u8 bytes[8] = {";
  for (size_t Byte = 0; Byte < 8; ++Byte)
    Declarations += "0xFF" + std::string(2 * Byte, '0') + "(generic(g))" +
                    (Byte < 7 ? "," : "};");
  EXPECT_EQ(
      resultsOf("ld.global.u64 %wide, [bytes]; ld.u32 %r0, [%wide];", 1)[0],
      7U);
}

TEST_F(Interpreter, RefusesWhatItDoesNotKnow) {
  for (const char *Code :
       {"add.rq.f32 %r0, %r1, %r2;", "add.rz.s32 %r0, %r1, %r2;",
        "atom.local.add.u32 %r0, [%out], 1;",
        "atom.sc.gpu.add.u32 %r0, [%out], 1;",
        "ld.release.gpu.u32 %r0, [%out];", "ld.acquire.u32 %r0, [%out];",
        "shfl.idx.b32 %r0, %r1, 0, 31;", "add.s32 %r0, %r1;", "mov.b32 %r9, 0;",
        "bra nowhere;", "{"})
    EXPECT_EQ(load(Code), CUDA_ERROR_INVALID_PTX) << Code;
}
