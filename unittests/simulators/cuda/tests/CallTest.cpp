// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The stack, and the functions that the driver gives to kernels.

#include "FakeTest.h"

namespace {

/// Calls a function with values of the types that come before them.
std::string callOf(const std::string &Function,
                   const std::vector<std::pair<int, std::string>> &Arguments,
                   int ResultBits = 0) {
  std::ostringstream Code, Names;
  Code << '{';
  for (size_t Index = 0; Index < Arguments.size(); ++Index) {
    const auto &[Bits, Value] = Arguments[Index];
    Code << ".param .b" << Bits << " a" << Index << "; st.param.b" << Bits
         << " [a" << Index << "], " << Value << ';';
    Names << (Index ? ", a" : "a") << Index;
  }
  if (ResultBits == 0)
    Code << "call " << Function << ", (" << Names.str() << ");";
  else
    Code << ".param .b" << ResultBits << " got; call (got), " << Function
         << ", (" << Names.str() << "); ld.param.b" << ResultBits
         << (ResultBits == 32 ? " %r0" : " %wide") << ", [got];";
  return Code.str() + '}';
}

std::string textNamed(const std::string &Name, std::string_view Text) {
  std::string Bytes;
  for (const char Letter : Text)
    Bytes += std::to_string(Letter) + ',';
  return ".global .b8 " + Name + '[' + std::to_string(Text.size() + 1) +
         "] = {" + Bytes + "0};";
}

class Calls : public FakeTest {
protected:
  Calls() {
    Declarations =
        ".extern .func (.param .b32 r) vprintf(.param .b64 a, .param .b64 b);"
        ".extern .func __assertfail(.param .b64 a, .param .b64 b,"
        "  .param .b32 c, .param .b64 d, .param .b64 e);"
        ".extern .func (.param .b64 r) malloc(.param .b64 a);"
        ".extern .func free(.param .b64 a);"
        // Keeps one term in a register and one in memory across its call.
        ".func (.param .b32 r) twiceSumTo(.param .b32 n) {"
        "  .reg .b32 %r<3>; .reg .pred %p; .local .b32 kept;"
        "  ld.param.b32 %r1, [n]; st.local.b32 [kept], %r1; mov.b32 %r0, 0;"
        "  setp.eq.u32 %p, %r1, 0; @%p bra done; sub.u32 %r2, %r1, 1;" +
        callOf("twiceSumTo", {{32, "%r2"}}, 32) +
        "  done: ld.local.b32 %r2, [kept]; add.u32 %r0, %r0, %r1;"
        "  add.u32 %r0, %r0, %r2; st.param.b32 [r], %r0; ret; }";
  }

  static std::string allocate(const std::string &Bytes) {
    return callOf("malloc", {{64, Bytes}}, 64);
  }
  static std::string release() { return callOf("free", {{64, "%wide"}}); }
};

TEST_F(Calls, RecurseToEachLanesOwnDepth) {
  EXPECT_EQ(
      resultsOf(callOf("twiceSumTo", {{32, "%r7"}}, 32)),
      forThreads(32, [](uint32_t Thread) { return Thread * (Thread + 1); }));
}

TEST_F(Calls, FaultBeyondTheLimitOfTheStack) {
  const std::string Deep = callOf("twiceSumTo", {{32, "200"}}, 32);
  ASSERT_CU(cuCtxSetLimit(CU_LIMIT_STACK_SIZE, 8 << 10));
  EXPECT_EQ(resultsOf(Deep, 1)[0], 200U * 201);
  ASSERT_CU(cuCtxSetLimit(CU_LIMIT_STACK_SIZE, 1 << 10));
  EXPECT_EQ(run(Deep), CUDA_ERROR_ILLEGAL_ADDRESS);
}

TEST_F(Calls, GetAllTheStackThatIsKnownBeforehand) {
  Declarations += ".func large() { .local .b8 a[9000];"
                  "st.local.b8 [a+8999], 0; ret; }";
  ASSERT_CU(run(".local .b8 b[9000]; call large;"));
}

TEST_F(Calls, AllocateOnTheStackUntilItIsRestored) {
  const std::string Loop =
      ".reg .b64 top; mov.u32 %r1, 0; again: stacksave.u64 top;"
      "mul.wide.u32 %wide, %r7, 8; add.u64 %wide, %wide, 4;"
      "alloca.u64 %wide, %wide, 8; mad.wide.u32 %wide, %r7, 8, %wide;"
      "st.local.u32 [%wide], %r7;" +
      callOf("twiceSumTo", {{32, "3"}}, 32) + "ld.local.u32 %r0, [%wide];";
  const std::string End =
      "add.u32 %r1, %r1, 1; setp.lt.u32 %p, %r1, 100; @%p bra again;";
  EXPECT_EQ(resultsOf(Loop + "stackrestore.u64 top;" + End),
            forThreads(32, std::identity()));
  EXPECT_EQ(run("mov.u32 %r7, 0;" + Loop + End), CUDA_ERROR_ILLEGAL_ADDRESS);
}

TEST_F(Calls, PassAnArrayToAParameterWithoutASize) {
  Declarations += ".func (.param .b32 r) third(.param .align 8 .b8 rest[]) {"
                  ".reg .b32 %v; ld.param.b32 %v, [rest+8];"
                  "st.param.b32 [r], %v; ret; }";
  EXPECT_EQ(resultsOf(".param .align 8 .b8 a[12]; .param .b32 r;"
                      "st.param.b32 [a+8], %r7; call (r), third, (a);"
                      "ld.param.b32 %r0, [r];"),
            forThreads(32, std::identity()));
}

TEST_F(Calls, ThroughATableReachSharedVariables) {
  Declarations += ".shared .b32 cell;"
                  ".func store() { st.shared.b32 [cell], 1; ret; }"
                  ".global .u64 table[1] = {store};";
  ASSERT_CU(run("ld.global.u64 %wide, [table]; type: .callprototype _ ();"
                "call %wide, (), type;"));
}

TEST_F(Calls, PrintByTheTimeOfASync) {
  Declarations += textNamed("format", "%+d %.2f %.*s|%4llx %hhu%c 100%%\n") +
                  textNamed("word", "abcdef");
  testing::internal::CaptureStdout();
  const std::vector<uint32_t> Counts = resultsOf(
      ".local .align 8 .b8 values[48]; .reg .b64 text;"
      "st.local.b32 [values], %r7; st.local.f64 [values+8], 2.5;"
      "st.local.b32 [values+16], 3; cvta.global.u64 text, word;"
      "st.local.b64 [values+24], text; st.local.b64 [values+32], 0xAB;"
      "st.local.v2.b32 [values+40], {257, 33};"
      "cvta.global.u64 text, format; cvta.local.u64 %wide, values;" +
          callOf("vprintf", {{64, "text"}, {64, "%wide"}}, 32),
      2);
  EXPECT_EQ(testing::internal::GetCapturedStdout(),
            "+0 2.50 abc|  ab 1! 100%\n+1 2.50 abc|  ab 1! 100%\n");
  EXPECT_EQ(Counts[0], 7U);
}

TEST_F(Calls, ReportAFailedAssertion) {
  Declarations += textNamed("test", "N > 0") + textNamed("file", "a.c") +
                  textNamed("place", "void f()");
  testing::internal::CaptureStderr();
  EXPECT_EQ(
      run(".reg .b64 x, y, z; cvta.global.u64 x, test;"
          "cvta.global.u64 y, file; cvta.global.u64 z, place;" +
              callOf("__assertfail",
                     {{64, "x"}, {64, "y"}, {32, "12"}, {64, "z"}, {64, "1"}}),
          2),
      CUDA_ERROR_ASSERT);
  EXPECT_NE(testing::internal::GetCapturedStderr().find(
                "a.c:12: void f(): block: [0,0,0], thread: [1,0,0] "
                "Assertion `N > 0` failed.\n"),
            std::string::npos);
}

TEST_F(Calls, KeepBlocksOfTheHeapFromKernelToKernel) {
  ASSERT_CU(cuCtxSetLimit(CU_LIMIT_MALLOC_HEAP_SIZE, 1 << 20));
  const std::string Most = allocate("600000");
  ASSERT_CU(run(Most + "st.u32 [%wide+599996], 7; st.u64 [%out+8], %wide;"));
  ASSERT_CU(run(Most + "st.u64 [%out], %wide;"));
  EXPECT_EQ(Pinned[0] | Pinned[1], 0U) << "the heap is full";
  ASSERT_CU(run("ld.u64 %wide, [%out+8]; ld.u32 %r0, [%wide+599996];" +
                release() + Most + "st.u32 [%wide], 0; st.u32 [%out], %r0;"));
  EXPECT_EQ(Pinned[0], 7U);
}

TEST_F(Calls, FaultOnABlockThatWasFreed) {
  EXPECT_EQ(run(allocate("8") + "st.u32 [%wide], 0;" + release() +
                "st.u32 [%wide], 0;"),
            CUDA_ERROR_ILLEGAL_ADDRESS);
}

} // namespace
