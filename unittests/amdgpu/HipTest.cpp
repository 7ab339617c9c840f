// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What kernels from HIP's compiler expect of its runtime.

#include "amdgpu/SimulatedTest.h"
#include "support/Printing.h"

namespace offload::test {
namespace {

class Hip : public PrintingTest {
protected:
  template <typename... Ts>
  std::string outputOf(const char *Kernel, const Grid &Shape, Ts... Values) {
    return printedBy(nullptr, symbol(Program, Kernel), Shape, Values...);
  }

  ol_program_handle_t Program = load(readImage("Hip.bundle"));
};

TEST_F(Hip, PrintfGivesWhatTheHostsWould) {
  int *Length = shared<int>();
  const std::string Long(1000, 'x');
  const std::string Wanted =
      "-7     8|ff  |-1099511627776 1.50 z " + Long + " abc|   9 %0x1234\n";
  EXPECT_EQ(outputOf("printEachKind", OneItem, Length, sharedText(Long)),
            Wanted);
  EXPECT_EQ(*Length, static_cast<int>(Wanted.size()));
}

TEST_F(Hip, PrintfOfManyWavesGivesWholeLines) {
  std::multiset<std::string> Wanted;
  for (int Item = 0; Item < 900; ++Item)
    Wanted.insert("item " + std::to_string(Item % 100) + " of group " +
                  std::to_string(Item / 100) +
                  ", in a line of more than one request's words");
  EXPECT_TRUE(linesOf(outputOf("printIds", line(9, 100))) == Wanted);
}

TEST_F(Hip, PrintfWithAWrongFormatHarmsNothing) {
  for (const auto &[Format, Wanted] :
       {std::pair("%n%d|%s|%Lf|%ls", "0||0.000000|"),
        {"%2$d %q %", "%2$d %q %"},
        {"%99999999999999999999d", "5"},
        {"", ""}})
    EXPECT_EQ(outputOf("printWith", OneItem, sharedText(Format)), Wanted);
}

TEST_F(Hip, FailedAssertionPrintsItsMessageAndTraps) {
  if (isOwnProcess()) {
    EXPECT_FAILS(launch(nullptr, symbol(Program, "failAssertion"), OneItem),
                 UNKNOWN, "trapped", "failAssertion");
    return;
  }
  const auto [Status, Output] = runCurrentTest();
  EXPECT_EQ(Status, 0) << Output;
  EXPECT_NE(Output.find("it does not hold\n"), std::string::npos) << Output;
}

TEST_F(Hip, MallocGivesMemoryOrNull) {
  int *Out = shared<int>();
  ol_symbol_handle_t Allocate = symbol(Program, "allocateAndFree");
  for (const uint64_t Size : {size_t{16}, 3 * MiB, MiB * MiB}) {
    *Out = 0;
    ASSERT_OK(launch(nullptr, Allocate, OneItem, Size, Out));
    EXPECT_EQ(*Out, Size < MiB * MiB ? 5 : 0) << Size;
  }
}

TEST_F(Hip, CooperativeLaunchHasAGridToAskAbout) {
  uint64_t *Items = shared<uint64_t>();
  for (bool Together : {true, false}) {
    const ol_kernel_launch_prop_t Properties[] = {
        {OL_KERNEL_LAUNCH_PROP_TYPE_IS_COOPERATIVE, &Together},
        OL_KERNEL_LAUNCH_PROP_END};
    ASSERT_OK(launchWith(Properties, nullptr, symbol(Program, "askAboutGrid"),
                         line(3, 5), Items));
    EXPECT_EQ(*Items, Together ? 15U : 0U);
  }
}

TEST_F(Hip, GridSyncByTheHardwareBarrierIsRefused) {
  bool Together = true;
  const ol_kernel_launch_prop_t Properties[] = {
      {OL_KERNEL_LAUNCH_PROP_TYPE_IS_COOPERATIVE, &Together},
      OL_KERNEL_LAUNCH_PROP_END};
  EXPECT_FAILS(
      launchWith(Properties, Queue,
                 symbol(load(readImage("Hip-grid.bundle")), "syncGrid"),
                 line(2, 64)),
      UNSUPPORTED, "hardware barrier");
}

TEST_F(Hip, OtherCallOfTheHostIsAnError) {
  if (ranInOwnProcess())
    return;
  EXPECT_FAILS(launch(nullptr, symbol(Program, "callHostFunction"), OneItem),
               UNSUPPORTED, "call of kind 1");
}

TEST_F(Hip, ManagedVariableStartsWithItsValueAndIsTheHostsToo) {
  const auto Find = [&](const char *Name, size_t Size) {
    ol_symbol_handle_t Variable =
        symbol(Program, Name, OL_SYMBOL_KIND_GLOBAL_VARIABLE);
    EXPECT_EQ(ask<size_t>(olGetSymbolInfo, Variable,
                          OL_SYMBOL_INFO_GLOBAL_VARIABLE_SIZE),
              Size);
    return ask<int *>(olGetSymbolInfo, Variable,
                      OL_SYMBOL_INFO_GLOBAL_VARIABLE_ADDRESS);
  };
  int *Counts = Find("Counts", 12), *Sum = Find("Zero", 8);
  ASSERT_OK(launch(nullptr, symbol(Program, "addOne"), OneItem));
  Counts[1] += 100;
  ASSERT_OK(launch(nullptr, symbol(Program, "addOne"), OneItem));
  EXPECT_EQ(read(Counts, 3), (std::vector{40, 152, 60}));
  EXPECT_EQ(*Sum, 51 + 152);
  ol_symbol_handle_t Hidden = nullptr;
  EXPECT_FAILS(olGetSymbol(Program, "Counts.managed",
                           OL_SYMBOL_KIND_GLOBAL_VARIABLE, &Hidden),
               NOT_FOUND);
}

using HipImages = CountingTest;

TEST_F(HipImages, WithTheOtherPrintfAreRefused) {
  ol_program_handle_t Program = nullptr;
  EXPECT_FAILS(tryLoad(readImage("Hip-buffered.bundle"), &Program), UNSUPPORTED,
               "-mprintf-kind=hostcall");
}

TEST_F(HipImages, ThatCallTheHostAreRefusedWithoutAtomicsOverPcie) {
  if (ranInOwnProcess({"FAKE_KFD_NO_ATOMICS=1"}))
    return;
  ol_program_handle_t Program = nullptr;
  EXPECT_FAILS(tryLoad(readImage("Hip.bundle"), &Program), UNSUPPORTED, "PCIe");
  // Its kernels have the hidden argument, and do not use it.
  EXPECT_OK(tryLoad(readImage("Instructions-O0.bin"), &Program));
}

} // namespace
} // namespace offload::test
