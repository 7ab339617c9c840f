// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What bitcode a device takes, and how the rest is refused.

#include "BitcodeTest.h"

#include <cmath>

namespace offload::test {
namespace {

/// Nothing comes from the cache, so each run tests the compiler.
class Compiling : public FreshCacheTest {
protected:
  Compiling() {
    openSession();
    Space.emplace(deviceUnderTest());
  }

  ol_result_t tryLoad(const std::string &Image) {
    ol_program_handle_t Program = nullptr;
    return Space->tryLoad(Image, &Program);
  }

  std::optional<Workspace> Space;
};
using HostCompiling = Compiling;
using BesideTheDevice = Compiling;

std::string inWrapper(const std::string &Bare) {
  const uint32_t Header[] = {0x0B17C0DE, 0, 24, uint32_t(Bare.size()), 0, 0};
  return std::string(reinterpret_cast<const char *>(Header), sizeof(Header)) +
         Bare + "trailer";
}

/// One OffloadBinary record of the kind IMG_Bitcode.
std::string inRecord(const std::string &Bare, const std::string &Processor) {
  std::string Strings = std::string("arch") + '\0' + Processor;
  Strings.resize(32);
  const uint64_t Start = 88 + Strings.size(),
                 Size = (Start + Bare.size() + 7) / 8 * 8;
  const uint64_t Words[] = {0x1'AD10FF10,
                            Size,
                            32,
                            40, // header
                            2,
                            72,
                            1,
                            Start,
                            Bare.size(), // entry
                            88,
                            93};
  std::string Record =
      std::string(reinterpret_cast<const char *>(Words), sizeof(Words)) +
      Strings + Bare;
  Record.resize(Size);
  return Record;
}

std::string imageOf(ol_program_handle_t Program) {
  return {
      ask<const char *>(olGetProgramInfo, Program, OL_PROGRAM_INFO_IMAGE_BASE),
      ask<size_t>(olGetProgramInfo, Program, OL_PROGRAM_INFO_IMAGE_SIZE)};
}

TEST_F(Compiling, TakesBitcodeBareWrappedPaddedOrInAContainer) {
  const std::string Bare = readBitcode("bitcode/Namesake");
  for (const std::string &Image :
       {Bare, inWrapper(Bare), Bare + std::string(13, '\0'),
        readImage("bitcode/Namesake.bin")}) {
    EXPECT_FALSE(
        compiles([&] { EXPECT_TRUE(isValidFor(Space->Device, Image)); }));
    expectRuns(*Space, Image);
  }
}

TEST_F(Compiling, BitcodeSuitsTheBackendsOfItsArchitecture) {
  const std::map<std::string, std::vector<ol_platform_backend_t>> Takers = {
      {"nvptx64", {OL_PLATFORM_BACKEND_CUDA, OL_PLATFORM_BACKEND_HOST}},
      {"amdgcn", {OL_PLATFORM_BACKEND_AMDGPU}}};
  for (const auto &[Architecture, Kinds] : Takers) {
    const std::string Image =
        readImage("bitcode/Namesake." + Architecture + ".bc");
    std::vector<ol_device_handle_t> Found, Wanted;
    ASSERT_OK(olIterateCompatibleDevices(Image.data(), Image.size(), collect,
                                         &Found));
    for (ol_platform_backend_t Kind : Kinds)
      std::ranges::copy(devicesOf(Kind), std::back_inserter(Wanted));
    EXPECT_EQ(Found, Wanted);
    if (std::ranges::count(Wanted, Space->Device) == 0)
      EXPECT_FAILS(tryLoad(Image), INVALID_BINARY,
                   "bitcode for " + Architecture);
  }
}

TEST_F(Compiling, AFinishedImageBeatsBitcode) {
  const std::string Both =
      readImage("bitcode/Namesake.bin") + readImage("Namesake.bin");
  EXPECT_FALSE(compiles([&] { expectRuns(*Space, Both); }));
}

TEST_F(Compiling, BitcodeForAnotherGpuIsTheLastChoice) {
  const bool IsAMD = testedBackend().Kind == OL_PLATFORM_BACKEND_AMDGPU;
  const std::string Other = readBitcode(IsAMD ? "Wave32" : "Newer");
  if (IsAMD)
    EXPECT_FAILS(tryLoad(Other), COMPILE_FAILURE, "waves of 32 lanes");
  else
    expectRuns(*Space, Other);
  // The host takes the first.
  const std::string Own = readBitcode("bitcode/Namesake");
  const std::string Both = inRecord(Other, IsAMD ? "gfx1100" : "sm_120") +
                           inRecord(Own, IsAMD ? "gfx90a" : "sm_70");
  EXPECT_TRUE(imageOf(Space->load(Both)) ==
              (Space->Device == hostDevice() ? Other : Own));
}

TEST_F(Compiling, TakesWhatClangMakesAndChecksItsArguments) {
  for (const char *Stem : {"Clang-O0", "Clang-O2"}) {
    SCOPED_TRACE(Stem);
    ol_symbol_handle_t Kernel =
        Workspace::symbol(Space->load(readBitcode(Stem)), "reverse");
    uint32_t *Out = Space->shared(64);
    ASSERT_OK(Space->launch(Space->Queue, Kernel, OneGroup, Out, 100U));
    EXPECT_EQ(Space->read(Out, 64), sequence(64, 163, -1));
    EXPECT_FAILS(Space->launch(Space->Queue, Kernel, OneGroup, Out),
                 INVALID_ARGUMENT, "reverse");
    // Only the second has debug information.
    const olx_kernel_info_t *Info = nullptr;
    ASSERT_OK(olxGetKernelInfo(Kernel, &Info));
    ASSERT_EQ(Info->NumParams, 2);
    EXPECT_STREQ(Info->Params[1]->Name,
                 Stem == std::string("Clang-O2") ? "First" : nullptr);
  }
}

TEST_F(Compiling, KernelsAreDescribedWithAndWithoutADevice) {
  static constexpr auto Check = [](const olx_kernel_info_t *Info, void *Count) {
    ++*static_cast<int *>(Count);
    if (Info->Name == std::string("reverseTile")) {
      EXPECT_EQ(Info->RequiredGroupSize.y, 2U);
    } else if (Info->NumParams == 7) {
      EXPECT_STREQ(Info->Params[0]->Name, "Weights");
      EXPECT_STREQ(Info->Params[0]->TypeName, "Weight*");
      EXPECT_EQ(Info->Params[3]->Offset, 18U);
    } else {
      ADD_FAILURE() << Info->Name << " has " << Info->NumParams
                    << " parameters";
    }
    return true;
  };
  const std::string Image = readBitcode("bitcode/Reflected");
  int Count = 0;
  ASSERT_OK(olxIterateImageKernels(Image.data(), Image.size(), Check, &Count));
  EXPECT_EQ(Count, 2);
  ol_program_handle_t Program = Space->load(Image);
  for (const char *Name : {"described", "reverseTile"}) {
    const olx_kernel_info_t *Info = nullptr;
    ASSERT_OK(olxGetKernelInfo(Workspace::symbol(Program, Name), &Info));
    Check(Info, &Count);
  }
}

TEST_F(Compiling, MathsFunctionsWork) {
  ol_symbol_handle_t Kernel =
      Workspace::symbol(Space->load(readBitcode("Maths")), "maths");
  auto *Values = Space->shared<float>(3);
  std::ranges::copy(std::array{27.0F, 0.5F, 2.0F}, Values);
  ASSERT_OK(Space->launch(nullptr, Kernel, OneItem, Values));
  EXPECT_NEAR(Values[0], 3, 1e-5);
  EXPECT_NEAR(Values[1], std::atan(0.5), 1e-5);
  EXPECT_NEAR(Values[2], std::log(2), 1e-5);
}

TEST_F(Compiling, WhatIsMissingIsNamed) {
  const bool IsAMD = testedBackend().Kind == OL_PLATFORM_BACKEND_AMDGPU;
  EXPECT_FAILS(tryLoad(readBitcode("Faulty-UNDEFINED")), COMPILE_FAILURE,
               "'nowhere' is not defined");
  EXPECT_FAILS(tryLoad(readBitcode("Faulty-UNKNOWN")), COMPILE_FAILURE,
               "llvm.of.the.future");
  // This is a fatal error in LLVM's code generator for PTX, and crashes AMD's.
  EXPECT_FAILS(tryLoad(readBitcode("Faulty-UNSUPPORTED")), COMPILE_FAILURE,
               IsAMD ? "llvm.amdgcn.s.wait.event"
                     : "llvm.nvvm.tcgen05.wait.ld");
  EXPECT_TRUE(fs::is_empty(Cache));
}

TEST_F(HostCompiling, CutOffBitcodeIsRefusedOrWhole) {
  const std::string Image = hostBitcode();
  for (size_t Size = 1; Size < Image.size();
       Size += Size < 64 ? 1 : 4 - Size % 4)
    // It needs no table of symbols, which is its last block.
    if (const std::string Start = Image.substr(0, Size);
        isValidFor(Space->Device, Start))
      expectRuns(*Space, Start);
  EXPECT_FAILS(tryLoad(Image.substr(0, Image.size() / 2)), INVALID_BINARY,
               "cut off");
  EXPECT_FAILS(tryLoad(inWrapper(Image).substr(0, 100)), INVALID_BINARY,
               "cut off");
}

TEST_F(HostCompiling, DamageNeverEndsTheProcessOrPrints) {
  // Describing compiles as loading does, but runs none of the damaged code.
  const std::string Whole = hostBitcode();
  int Damaged = 0;
  testing::internal::CaptureStdout();
  testing::internal::CaptureStderr();
  for (int Round = 0; Round < 24; ++Round) {
    std::string Image = Whole;
    const std::vector<uint8_t> Random = noise(9, Round + 1);
    for (size_t At = 0; At < Random.size(); At += 3)
      Image[(Random[At] << 8 | Random[At + 1]) % Image.size()] ^=
          char(1 << Random[At + 2] % 8);
    ol_result_t Result = olxIterateImageKernels(
        Image.data(), Image.size(), [](auto *, void *) { return true; },
        nullptr);
    if (Result && Result->Code == OL_ERRC_INVALID_BINARY)
      ++Damaged;
    else if (Result && Result->Code != OL_ERRC_LINK_FAILURE)
      EXPECT_FAILS(Result, COMPILE_FAILURE);
  }
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "");
  EXPECT_GT(Damaged, 0);
}

/// Under the Level Zero simulator, the device has loaded another LLVM by now.
TEST_F(BesideTheDevice, SeveralThreadsCompileAtOnce) {
  Space->expectWorking();
  inThreads(4, [&](unsigned Thread) {
    Workspace Own(hostDevice());
    if (Thread == 0)
      expectRuns(*Space, readImage("Namesake.bin"));
    else
      expectRuns(Own, hostBitcode());
  });
  Space->expectWorking();
}

} // namespace
} // namespace offload::test
