// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// GPU kernels keep their meaning on the host, optimised or not.

#include "HostFixture.h"

#include <bit>
#include <cmath>
#include <sys/mman.h>

namespace offload {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using Words = std::vector<uint32_t>;

class HostKernelTest : public HostTest,
                       public testing::WithParamInterface<std::string> {
protected:
  HostKernelTest() : HostTest("HostSemantics-" + GetParam() + ".so") {}
};

INSTANTIATE_TEST_SUITE_P(, HostKernelTest, testing::Values("O0", "O2"),
                         [](const auto &Info) { return Info.param; });

Grid groupOf(uint32_t Size) { return {.Shape = {Size, 1, 1}}; }

/// The lanes that exist in the warp of an item.
uint32_t warpMask(uint32_t Item, uint32_t GroupSize) {
  uint32_t Size = std::min(32U, GroupSize - Item / 32 * 32);
  return uint32_t((uint64_t(1) << Size) - 1);
}

uint32_t sumOfLanes(uint32_t Mask) {
  uint32_t Sum = 0;
  for (; Mask != 0; Mask &= Mask - 1)
    Sum += std::countr_zero(Mask);
  return Sum;
}

TEST_P(HostKernelTest, RunsEachItemOfAnOddGridOnce) {
  for (const char *Name : {"lanes", "lanesAfterBarrier"}) {
    Words Out(7 * 5 * 3 * 90);
    ASSERT_EQ(run(Name, {{7, 5, 3}, {5, 6, 3}}, Out.data()), "");
    for (uint32_t I = 0; I < Out.size(); ++I)
      ASSERT_EQ(Out[I], 1 + I % 90 % 32) << Name << " item " << I;
  }
}

TEST_P(HostKernelTest, SharesGroupMemoryAcrossBarriersInALoop) {
  for (uint32_t Size : {1U, 33U, 1024U}) {
    Words Out(9 * Size);
    ASSERT_EQ(
        run("rotate", {{9, 1, 1}, {Size, 1, 1}, 4 * Size}, Out.data(), 5U), "");
    for (uint32_t I = 0; I < Out.size(); ++I)
      ASSERT_EQ(Out[I], I / Size * Size + (I + 5) % Size);
  }
}

TEST_P(HostKernelTest, KeepsWhatAnItemReadBeforeItWroteThere) {
  Words Out(99);
  ASSERT_EQ(run("readThenWrite", groupOf(99), Out.data(), 3U), "");
  for (uint32_t I = 0; I < Out.size(); ++I)
    EXPECT_EQ(Out[I], I == 3 ? 55U : 11U);
}

TEST_P(HostKernelTest, CountsOnlyItsOwnStaticMemory) {
  EXPECT_EQ(kernel("rotate").Info.StaticGroupMemory, 4096U);
  // Those of a recursive function.
  EXPECT_EQ(kernel("recurse").Info.StaticGroupMemory, 256U);
}

TEST_P(HostKernelTest, BarrierLeavesOutItemsThatEnded) {
  Words Out(99);
  ASSERT_EQ(run("barrierAfterReturn", groupOf(99), Out.data()), "");
  for (uint32_t I = 0; I < Out.size(); ++I)
    EXPECT_EQ(Out[I], I % 3 == 2 ? 33U : 0U);
}

TEST_P(HostKernelTest, KeepsPrivateArraysAcrossABarrier) {
  Words Out(50);
  ASSERT_EQ(run("privateArray", groupOf(50), Out.data(), 11U), "");
  for (uint32_t I = 0; I < Out.size(); ++I)
    EXPECT_EQ(Out[I], I * 100 + 11);
}

TEST_P(HostKernelTest, LaneMaskFollowsBranchesAndLoops) {
  constexpr uint32_t Size = 45;
  uint32_t Out[Size][8] = {};
  ASSERT_EQ(run("divergentMasks", groupOf(Size), &Out), "");
  for (uint32_t I = 0; I < Size; ++I) {
    uint32_t All = warpMask(I, Size);
    uint32_t Parity = All & 0x55555555U << I % 2;
    uint32_t StillLooping = All & 0x11111111U * (0xF << I % 4 & 0xF);
    uint32_t Thirds = I % 32 % 3 == 0 ? sumOfLanes(All & 0x49249249) : 0;
    EXPECT_THAT(Out[I], ElementsAre(Parity, All, All, All, Parity, StillLooping,
                                    All, Thirds))
        << "item " << I;
  }
}

TEST_P(HostKernelTest, LaneOperationsWorkInFullAndPartialWarps) {
  constexpr uint32_t Size = 44;
  uint64_t Out[Size][8] = {};
  ASSERT_EQ(run("laneOperations", groupOf(Size), &Out), "");
  for (uint32_t I = 0; I < Size; ++I) {
    uint32_t Lane = I % 32;
    uint32_t All = warpMask(I, Size);
    EXPECT_THAT(Out[I], ElementsAre(All & 0xAAAAAAAA, uint64_t(I - Lane) << 32,
                                    Lane / 4 * 4 + 1, sumOfLanes(All),
                                    Lane * (Lane + 1) / 2,
                                    All & 0x55555555U << Lane % 2, All, 0))
        << "item " << I;
  }
}

TEST_P(HostKernelTest, ReportsALaneOperationThatCannotEnd) {
  uint32_t Out = 0;
  EXPECT_THAT(run("mismatchedMask", groupOf(32), &Out),
              HasSubstr("'mismatchedMask' deadlocked"));
}

TEST_P(HostKernelTest, SpinningItemsLetOthersRun) {
  Words Out(2);
  ASSERT_EQ(run("waitForLastItem", groupOf(70), Out.data()), "");
  EXPECT_EQ(Out[1], 70U);
}

TEST_P(HostKernelTest, RecursiveFunctionsKnowExitAndTrapTheirItem) {
  enum Ending : uint32_t { Return, Exit, Trap };
  Words Out(4, 99);
  ASSERT_EQ(run("recurse", groupOf(4), Out.data(), 3U, Exit), "");
  EXPECT_THAT(Out, ElementsAre(0, 99, 16, 99));
  ASSERT_EQ(run("recurse", groupOf(4), Out.data(), 2U, Return), "");
  EXPECT_THAT(Out, ElementsAre(0, 4, 8, 12));
  EXPECT_EQ(run("recurse", groupOf(4), Out.data(), 3U, Trap),
            "kernel 'recurse' trapped");
  EXPECT_THAT(Out, ElementsAre(0, 4, 8, 12));
}

TEST_P(HostKernelTest, VirtualFunctionsKnowTheirItem) {
  Words Out(5);
  ASSERT_EQ(run("callVirtual", groupOf(5), Out.data()), "");
  EXPECT_THAT(Out, ElementsAre(0, 5, 2, 5, 4));
}

TEST_P(HostKernelTest, EachItemHasItsOwnCopyOfAStruct) {
  struct alignas(32) Table {
    uint32_t Values[100];
  } Ones;
  std::fill_n(Ones.Values, 100, 1);
  Words Out(64);
  ASSERT_EQ(run("changeArgument", groupOf(64), true, Ones, Out.data()), "");
  EXPECT_THAT(Out, Each(1100));

  using testing::FieldsAre;
  EXPECT_THAT(*kernel("changeArgument").Info.Params,
              ElementsAre(FieldsAre(0, 1, testing::_),
                          FieldsAre(32, 416, testing::_),
                          FieldsAre(448, 8, testing::_)));
}

TEST_P(HostKernelTest, TellsKindsOfPointerApart) {
  Words Out(3, 99);
  ASSERT_EQ(run("classifyPointers", {.DynamicMemory = 4}, Out.data()), "");
  EXPECT_THAT(Out, ElementsAre(1, 2, 0));
}

TEST_P(HostKernelTest, DivisionNeverRaisesASignal) {
  for (std::array<int32_t, 2> Values : {std::array{7, 0}, {INT32_MIN, -1}})
    EXPECT_EQ(run("divide", {}, Values.data()), "");
  int32_t Values[] = {-7, -1};
  ASSERT_EQ(run("divide", {}, &Values), "");
  EXPECT_EQ(Values[0], 7);
}

TEST_P(HostKernelTest, HasMathsFunctions) {
  double Values[] = {0.5, 1.0, 10.0, 27.0};
  ASSERT_EQ(run("maths", {}, &Values), "");
  EXPECT_DOUBLE_EQ(Values[0], std::sin(0.5));
  EXPECT_FLOAT_EQ(Values[1], std::exp(1.0F));
  EXPECT_EQ(Values[2], 1.0);
  EXPECT_DOUBLE_EQ(Values[3], 3.0);
}

TEST_P(HostKernelTest, IndicesWrapAroundAsForOneItem) {
  constexpr size_t Size = size_t(1) << 32;
  auto *In = static_cast<uint8_t *>(
      mmap(nullptr, Size + 4096, PROT_READ | PROT_WRITE,
           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
  ASSERT_NE(In, MAP_FAILED);
  std::vector<uint8_t> Out(48), Wanted(48);
  const uint32_t First = -21U;
  for (uint32_t I = 0; I < Wanted.size(); ++I)
    Wanted[I] = In[First + I] = I + 1;
  EXPECT_EQ(
      run("gatherAcrossWrap", {.Shape = {48, 1, 1}}, Out.data(), In, First),
      "");
  EXPECT_EQ(Out, Wanted);
  munmap(In, Size + 4096);
}

TEST_P(HostKernelTest, HasRoomForAFrameOf4MiB) {
  Words Out(2);
  ASSERT_EQ(run("largeFrame", groupOf(2), Out.data(), 1024U), "");
  EXPECT_THAT(Out, ElementsAre(1023 * 1024, 1023 * 1024 + 1));
}

#ifdef __x86_64__
class HostISATest : public HostTest,
                    public testing::WithParamInterface<HostISA> {
protected:
  HostISATest() : HostTest("HostSemantics-O2.so", GetParam()) {}
};

INSTANTIATE_TEST_SUITE_P(, HostISATest,
                         testing::Values(HostISA::Baseline, HostISA::AVX2,
                                         HostISA::AVX512));

// Only the wider entries have an instruction that rounds once.
TEST_P(HostISATest, PicksTheWidestEntryThatIsPresentAndAllowed) {
  float Values[] = {1 + 0x1p-13F, 1 - 0x1p-13F, -1};
  ASSERT_EQ(run("multiplyAndAdd", {}, &Values), "");
  const bool Fuses =
      GetParam() != HostISA::Baseline && __builtin_cpu_supports("x86-64-v3");
  EXPECT_EQ(Values[0], Fuses ? -0x1p-26F : 0);
}
#endif

} // namespace
} // namespace offload
