// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "support/Backends.h"
#include "support/Images.h"
#include "support/Workspace.h"

#include <cstring>
#include <set>

namespace offload::test {
namespace {

class Reflection : public DeviceTest {
protected:
  const olx_kernel_info_t &infoOf(const char *Name) {
    const olx_kernel_info_t *Info = nullptr;
    must(olxGetKernelInfo(kernel(Name, "Reflected"), &Info));
    return *Info;
  }

  static ol_result_t
  eachKernelIn(std::string_view Image,
               std::function<bool(const olx_kernel_info_t &)> Visit) {
    return olxIterateImageKernels(
        Image.data(), Image.size(),
        [](const olx_kernel_info_t *Info, void *Function) {
          return (*static_cast<decltype(Visit) *>(Function))(*Info);
        },
        &Visit);
  }

  static void expectDescribed(const olx_kernel_info_t &Info) {
    constexpr int Restricted = OLX_QUALIFIER_CONST | OLX_QUALIFIER_RESTRICT;
    const struct {
      const char *Name, *Type;
      uint32_t Offset, Size;
      int Qualifiers;
    } Wanted[] = {{"Weights", "Weight*", 0, 8, Restricted},
                  {"Out", "uint32_t*", 8, 8, OLX_QUALIFIER_VOLATILE},
                  {"How", "Mode", 16, 1},
                  {"Offsets", "shapes::Vector<short, 3U>", 18, 6},
                  {"Count", "unsigned long long", 24, 8},
                  {nullptr, "const char**", 32, 8},
                  {"Scale", "double", 40, 8}};
    EXPECT_EQ(Info.Size, sizeof(Info));
    EXPECT_EQ(Info.RequiredGroupSize.x, 0U);
    ASSERT_EQ(Info.NumParams, std::ssize(Wanted));
    for (size_t Index = 0; Index < std::size(Wanted); ++Index) {
      const olx_param_info_t &Found = *Info.Params[Index];
      const auto &[Name, Type, Offset, Size, Qualifiers] = Wanted[Index];
      SCOPED_TRACE(std::string(Info.Target) + ", " + Type);
      const bool IsPointer = std::string_view(Type).ends_with('*');
      EXPECT_EQ(Found.Size, sizeof(Found));
      EXPECT_STREQ(Found.Name, Name);
      EXPECT_STREQ(Found.TypeName, Type);
      EXPECT_EQ(Found.Offset, Offset);
      EXPECT_EQ(Found.ArgSize, Size);
      EXPECT_EQ(Found.Qualifiers, Qualifiers);
      EXPECT_EQ(Found.Access, OLX_ACCESS_NONE);
      EXPECT_EQ(Found.Kind,
                IsPointer ? OLX_PARAM_KIND_POINTER : OLX_PARAM_KIND_VALUE);
      EXPECT_EQ(Found.AddressSpace, IsPointer ? OLX_ADDRESS_SPACE_GLOBAL
                                              : OLX_ADDRESS_SPACE_PRIVATE);
    }
  }

  static void expectTile(const olx_kernel_info_t &Info) {
    SCOPED_TRACE(Info.Target);
    const auto [X, Y, Z] = Info.RequiredGroupSize;
    EXPECT_EQ(std::tuple(X, Y, Z), std::tuple(32U, 2U, 1U));
    // PTX does not tell what the driver's compiler will keep.
    EXPECT_EQ(Info.StaticSharedMemory,
              std::string_view(Info.Target).starts_with("compute_") ? -1 : 256);
  }
};

TEST_F(Reflection, GivesTheSourcesNamesTypesAndQualifiers) {
  EXPECT_STREQ(infoOf("described").Name, "described");
  expectDescribed(infoOf("described"));
}

TEST_F(Reflection, OffsetsAreThoseOfAPackedLaunch) {
  auto *Weight = shared<float>();
  uint32_t *Out = shared();
  *Weight = 2.5F;
  const olx_kernel_info_t &Info = infoOf("described");
  std::vector<char> Block(64);
  const auto Set = [&](size_t Index, const auto &Value) {
    std::memcpy(&Block[Info.Params[Index]->Offset],
                static_cast<const void *>(&Value), Info.Params[Index]->ArgSize);
  };
  Set(0, Weight);
  Set(1, Out);
  Set(2, uint8_t{1});
  Set(3, std::array<int16_t, 3>{0, 0, 300});
  Set(4, uint64_t{4000});
  Set(6, 8.0);
  bool Yes = true;
  const ol_kernel_launch_prop_t Packed[] = {
      {OLX_KERNEL_LAUNCH_PROP_TYPE_IS_PACKED, &Yes}, OL_KERNEL_LAUNCH_PROP_END};
  void *Argument = Block.data();
  const size_t Size = Block.size();
  ASSERT_OK(olLaunchKernel(nullptr, Device, kernel("described", "Reflected"),
                           &OneItem, Packed, 1, &Argument, &Size));
  EXPECT_EQ(*Out, 4321U);
}

TEST_F(Reflection, ARequiredGroupIsReportedAndEnforced) {
  expectTile(infoOf("reverseTile"));
  EXPECT_GE(infoOf("reverseTile").MaxGroupSize, 64);
  ol_symbol_handle_t Kernel = kernel("reverseTile", "Reflected");
  uint32_t *Out = allocate(64);
  for (ol_dimensions_t Wrong : {ol_dimensions_t{64, 1, 1}, {32, 1, 1}})
    EXPECT_FAILS(launch(Queue, Kernel, {2, {1, 1, 1}, Wrong}, Out),
                 INVALID_ARGUMENT, "reverseTile", "32x2x1");
  ASSERT_OK(launch(Queue, Kernel, {2, {1, 1, 1}, {32, 2, 1}}, Out));
  EXPECT_EQ(read(Out, 64), sequence(64, 63, -1));
}

TEST_F(Reflection, EveryImageOfAContainerTellsTheSameWithoutItsDevice) {
  std::multiset<std::string> Targets;
  // Unaligned, as in an archive.
  const std::string Shifted = " " + readImage("Reflected.bin");
  ASSERT_OK(eachKernelIn(std::string_view(Shifted).substr(1), [&](auto &Info) {
    Targets.insert(Info.Target);
    (Info.Name == std::string("described") ? expectDescribed
                                           : expectTile)(Info);
    const bool IsMachineCode =
        std::string_view(Info.Target).starts_with("sm_") ||
        std::string_view(Info.Target).starts_with("gfx");
    EXPECT_EQ(Info.Registers > 0, IsMachineCode) << Info.Target;
    return true;
  }));
  EXPECT_EQ(Targets.count("host"), 2U);
  EXPECT_EQ(Targets.count("spirv64"), 2U);
  // The image may have been built for this very GPU, or for another of its
  // kind.
  const std::map<std::string, std::string> PrefixOf = {
      {"host", "host"},
      {"cuda", "compute_"},
      {"amdgpu", "gfx"},
      {"level_zero", "spirv64"}};
  EXPECT_EQ(std::ranges::count_if(Targets,
                                  [&](const std::string &Target) {
                                    return Target.starts_with(
                                        PrefixOf.at(testedBackend().Name));
                                  }),
            2);
}

TEST_F(Reflection, IterationStopsWhenAsked) {
  int Calls = 0;
  ASSERT_OK(eachKernelIn(readImage("Reflected.bin"),
                         [&](auto &) { return ++Calls == 0; }));
  EXPECT_EQ(Calls, 1);
}

TEST_F(Reflection, TheRecordsAreNoVariableOfTheProgram) {
  std::vector<ol_symbol_handle_t> Variables;
  ASSERT_OK(olIterateSymbols(program("Reflected"),
                             OL_SYMBOL_KIND_GLOBAL_VARIABLE,
                             collect<ol_symbol_handle_t>, &Variables));
  EXPECT_TRUE(Variables.empty());
}

TEST_F(Reflection, VariablesAndBadImagesAreRefused) {
  const olx_kernel_info_t *Info = nullptr;
  EXPECT_FAILS(olxGetKernelInfo(variable("Table"), &Info), SYMBOL_KIND,
               "Table");
  const auto Unexpected = [](auto &) {
    ADD_FAILURE() << "a kernel was found";
    return false;
  };
  const std::string Whole = readImage("Reflected.bin");
  for (const std::string &Bad :
       {std::string(), std::string("text"), Whole.substr(0, Whole.size() / 2)})
    EXPECT_FAILS(eachKernelIn(Bad, Unexpected), INVALID_BINARY);
}

} // namespace
} // namespace offload::test
