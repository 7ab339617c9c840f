// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// printf, assert and malloc in kernels, and an image of several sources.

#include "support/Backends.h"
#include "support/Printing.h"
#include "support/Process.h"

namespace offload::test {
namespace {

class Library : public PrintingTest,
                public testing::WithParamInterface<const char *> {
protected:
  ol_symbol_handle_t named(const char *Name) {
    return kernel(Name, GetParam());
  }

  template <typename... Ts>
  std::string outputOf(const char *Name, const Grid &Shape, Ts... Values) {
    return printedBy(Queue, named(Name), Shape, Values...);
  }
  /// NVIDIA's driver has its own assert.
  static bool isOurs() {
    return testedBackend().Kind != OL_PLATFORM_BACKEND_CUDA;
  }
};

TEST_P(Library, SourcesShareWhatIsNotStatic) {
  int *Out = shared<int>();
  ASSERT_OK(launch(nullptr, named("useOtherFile"), OneItem, Out));
  EXPECT_EQ(*Out, 1007);
  std::vector<ol_symbol_handle_t> Variables;
  ASSERT_OK(olIterateSymbols(program(GetParam()),
                             OL_SYMBOL_KIND_GLOBAL_VARIABLE, collect,
                             &Variables));
  EXPECT_EQ(Variables.size(), 1U);
}

TEST_P(Library, PrintfGivesWhatTheHostsWould) {
  const std::string Long(300, 'x');
  EXPECT_EQ(outputOf("printEachKind", OneItem, sharedText(Long)),
            "-7     8|ff  |-1099511627776 8 1.50 1.000000e+100 z " + Long +
                " abc|   9 ab %\nthe end\n");
}

TEST_P(Library, PrintfGivesWholeLinesAlsoAsItsBufferComesRound) {
  if (ranInOwnProcess({"OFFLOAD_PRINTF_SIZE=16K"}))
    return;
  std::multiset<std::string> Wanted;
  for (int Item = 0; Item < 300; ++Item)
    Wanted.insert("item " + std::to_string(Item));
  for (int Round = 0; Round < 5; ++Round)
    EXPECT_TRUE(linesOf(outputOf("printIds", line(3, 100))) == Wanted);

  testing::internal::CaptureStderr();
  const size_t NumLines = linesOf(outputOf("printIds", line(10, 100))).size();
  EXPECT_NE(testing::internal::GetCapturedStderr().find("OFFLOAD_PRINTF_SIZE"),
            std::string::npos);
  EXPECT_GT(NumLines, 300U);
  EXPECT_TRUE(linesOf(outputOf("printIds", line(3, 100))) == Wanted);
}

TEST_P(Library, FailedAssertionIsAnErrorAndIsPrinted) {
  uint32_t *Out = shared(128);
  ASSERT_OK(launch(nullptr, named("checkBelow"), line(2, 64), 128, Out));
  EXPECT_EQ(Out[127], 1U);
  if (isOwnProcess()) {
    ASSERT_OK(launch(Queue, named("checkBelow"), line(2, 64), 70, Out));
    EXPECT_FAILS(olSyncQueue(Queue), UNKNOWN, "checkBelow");
    return;
  }
  const auto [Status, Output] = runCurrentTest();
  EXPECT_EQ(Status, 0) << Output;
  for (const char *Part :
       {"Services.cpp:", "Assertion `globalId() != Limit` failed",
        "about to fail", isOurs() ? "work-item 6 of group 1" : ""})
    EXPECT_NE(Output.find(Part), std::string::npos) << Part << " in " << Output;
}

TEST_P(Library, AllocatedBlocksAreApartAndOutliveTheirKernel) {
  constexpr uint32_t Items = 200;
  auto *Blocks = allocate<uint64_t>(Items);
  uint32_t *Sums = shared(Items);
  for (int Round = 0; Round < 2; ++Round) {
    ASSERT_OK(launch(Queue, named("allocateBlocks"), line(2, 100), Blocks));
    ASSERT_OK(
        launch(Queue, named("sumAndFreeBlocks"), line(2, 100), Blocks, Sums));
    ASSERT_OK(olSyncQueue(Queue));
    for (uint32_t Id = 0; Id < Items; ++Id)
      ASSERT_EQ(Sums[Id], Id * (1 + Id % 40));
  }
}

TEST_P(Library, FreedMemoryIsUsedAgainAndTooMuchGivesNull) {
  uint32_t *Count = shared();
  for (const uint64_t Size : {MiB * MiB, MiB})
    ASSERT_OK(
        launch(nullptr, named("allocateAgain"), OneItem, Size, 100, Count));
  EXPECT_EQ(*Count, 100U);
}

TEST_P(Library, TextsAreCopiedAndSearched) {
  char *Out = sharedText(std::string(20, '?'));
  ASSERT_OK(
      launch(nullptr, named("joinTexts"), OneItem, Out, sharedText("reads")));
  EXPECT_EQ(std::string(Out, 17), std::string("nel reads\0\0\0\0\0\0\0\n", 17));
}

INSTANTIATE_TEST_SUITE_P(AtEachLevel, Library,
                         testing::Values("Services-O0", "Services-O2"));

} // namespace
} // namespace offload::test
