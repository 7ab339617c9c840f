// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "support/Images.h"
#include "support/Workspace.h"

namespace offload::test {
namespace {

constexpr auto KernelKind = OL_SYMBOL_KIND_KERNEL;
constexpr auto VariableKind = OL_SYMBOL_KIND_GLOBAL_VARIABLE;

class Symbols : public DeviceTest {
protected:
  static uint32_t *addressOf(ol_symbol_handle_t Variable) {
    return ask<uint32_t *>(olGetSymbolInfo, Variable,
                           OL_SYMBOL_INFO_GLOBAL_VARIABLE_ADDRESS);
  }

  static std::set<std::string> namesIn(ol_program_handle_t Program,
                                       ol_symbol_kind_t Kind) {
    std::vector<ol_symbol_handle_t> Listed;
    must(olIterateSymbols(Program, Kind, collect, &Listed));
    std::set<std::string> Names;
    for (ol_symbol_handle_t Each : Listed) {
      const auto Name =
          ask<std::string>(olGetSymbolInfo, Each, OL_SYMBOL_INFO_NAME);
      EXPECT_TRUE(Names.insert(Name).second) << Name;
      EXPECT_EQ(symbol(Program, Name.c_str(), Kind), Each);
      EXPECT_EQ(
          ask<ol_symbol_kind_t>(olGetSymbolInfo, Each, OL_SYMBOL_INFO_KIND),
          Kind);
    }
    return Names;
  }
};

TEST_F(Symbols, AreListedWithTheHandlesThatLookupGives) {
  using Names = std::set<std::string>;
  EXPECT_EQ(namesIn(program("Globals"), KernelKind),
            (Names{"readInitialized", "readTable", "writeTable"}));
  EXPECT_EQ(namesIn(program("Globals"), VariableKind),
            (Names{"Initialized", "Table"}));
  EXPECT_EQ(namesIn(program("Namesake"), VariableKind), Names{});
}

TEST_F(Symbols, ListingMayStopAndMayLookUp) {
  std::vector<ol_symbol_handle_t> First;
  ol_program_handle_t Program = program("Globals");
  ASSERT_OK(olIterateSymbols(Program, KernelKind, collectOne, &First));
  EXPECT_EQ(First.size(), 1U);
  ASSERT_OK(olIterateSymbols(
      Program, KernelKind,
      [](ol_symbol_handle_t, void *Listed) {
        ol_symbol_handle_t Found = nullptr;
        EXPECT_OK(olGetSymbol(static_cast<ol_program_handle_t>(Listed), "Table",
                              VariableKind, &Found));
        return true;
      },
      Program));
}

TEST_F(Symbols, AreFoundByExactNameAndKind) {
  ol_program_handle_t Program = program("Globals");
  ol_symbol_handle_t Found = nullptr;
  for (auto [Name, Kind] : {std::pair("absent", KernelKind),
                            {"absent", VariableKind},
                            {"", KernelKind},
                            {"malloc", KernelKind},
                            {"readTab", KernelKind},
                            {"Table", KernelKind},
                            {"readTable", VariableKind}})
    EXPECT_FAILS(olGetSymbol(Program, Name, Kind, &Found), NOT_FOUND, Name);
  constexpr auto Unknown = OL_SYMBOL_KIND_FORCE_UINT32;
  EXPECT_FAILS(olGetSymbol(Program, "absent", Unknown, &Found),
               INVALID_ENUMERATION);
  EXPECT_FAILS(olIterateSymbols(Program, Unknown, collect, nullptr),
               INVALID_ENUMERATION);
}

TEST_F(Symbols, FirstQueriesMayRace) {
  program("Globals");
  std::array<ol_symbol_handle_t, 16> Kernels, Variables;
  inThreads(16, [&](unsigned Thread) {
    Kernels[Thread] = kernel("readTable", "Globals");
    Variables[Thread] = variable("Initialized");
    const auto *Initial =
        ask<uint32_t *>(olGetSymbolInfo, Variables[Thread],
                        OL_SYMBOL_INFO_GLOBAL_VARIABLE_HOST_ADDRESS);
    ASSERT_TRUE(Initial);
    EXPECT_EQ(std::vector(Initial, Initial + 4), sequence(4, 1));
  });
  EXPECT_EQ(std::ranges::count(Kernels, Kernels[0]), 16);
  EXPECT_EQ(std::ranges::count(Variables, Variables[0]), 16);
}

TEST_F(Symbols, VariablesAreEitherEndOfACopy) {
  uint32_t *Table = addressOf(variable("Table")), *Out = allocate(128);
  EXPECT_EQ(ask<size_t>(olGetSymbolInfo, variable("Table"),
                        OL_SYMBOL_INFO_GLOBAL_VARIABLE_SIZE),
            256U);
  EXPECT_EQ(read(Table, 64), sequence(64, 0, 0));
  ASSERT_OK(launch(Queue, kernel("writeTable", "Globals"), OneGroup));
  EXPECT_EQ(read(Table, 64), sequence(64, 0, 2));

  ASSERT_OK(upload(nullptr, Table, sequence(64, 7).data(), 256));
  ASSERT_OK(launch(Queue, kernel("readTable", "Globals"), line(2, 64), Out));
  EXPECT_EQ(read(Out + 64, 64), sequence(64, 7));

  ASSERT_OK(fill(Queue, Table, 9, 64));
  ASSERT_OK(olMemcpy(Queue, Out, Device, Table, Device, 256));
  EXPECT_EQ(read(Out, 64), sequence(64, 9, 0));
}

TEST_F(Symbols, EachLoadHasItsOwnVariables) {
  ASSERT_OK(fill(Queue, addressOf(variable("Initialized")), 0, 4));
  ol_program_handle_t Second = load(readImage("Globals.bin"));
  EXPECT_EQ(read(addressOf(symbol(Second, "Initialized", VariableKind)), 4),
            sequence(4, 1));
  EXPECT_EQ(*ask<uint32_t *>(olGetSymbolInfo, variable("Initialized"),
                             OL_SYMBOL_INFO_GLOBAL_VARIABLE_HOST_ADDRESS),
            1U);
}

TEST_F(Symbols, KernelsReportTheirNeeds) {
  const auto Figure = [](ol_symbol_handle_t Kernel, ol_symbol_info_t Question) {
    return ask<uint32_t>(olGetSymbolInfo, Kernel, Question);
  };
  constexpr auto Static = OL_SYMBOL_INFO_KERNEL_STATIC_BLOCK_MEM_SIZE;
  EXPECT_EQ(Figure(kernel("storeIds"), Static), 0U);
  EXPECT_EQ(Figure(kernel("sumInStaticMemory", "Cooperation"), Static), 256U);
  EXPECT_EQ(Figure(kernel("storeIds"), OL_SYMBOL_INFO_KERNEL_MAX_THREADS),
            deviceInfo<uint32_t>(OL_DEVICE_INFO_MAX_WORK_GROUP_SIZE));
}

} // namespace
} // namespace offload::test
