// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The simulator's interpreter, against the same kernels on the host device.

#include "amdgpu/SimulatedTest.h"

#include <csignal>
#include <cstring>

namespace offload::test {
namespace {

/// As kernels/Instructions.cpp has it.
constexpr size_t ResultsPerItem = 160;

class Interpreter : public DeviceTest,
                    public testing::WithParamInterface<const char *> {};

TEST_P(Interpreter, ComputesWhatTheHostDoes) {
  constexpr uint32_t Items = 512;
  std::vector<uint64_t> Inputs(Items + 2);
  std::memcpy(Inputs.data(), noise(Inputs.size() * 8).data(),
              Inputs.size() * 8);
  // Small and extreme values too, in each pairing.
  constexpr uint64_t Edges[] = {0, 1, ~0ULL, 1ULL << 63, 1U << 31, ~0U, 255, 7};
  for (size_t Index = 0; Index < 128; ++Index)
    Inputs[Index] = Edges[Index % 2 ? Index / 2 % 8 : Index / 16];
  for (size_t Index = 128; Index < 256; ++Index)
    Inputs[Index] >>= Index % 64;

  const auto Run = [&](Workspace &Space, const char *Image) {
    auto *In = Space.shared<uint64_t>(Inputs.size());
    auto *Out = Space.shared<uint64_t>(Items * ResultsPerItem);
    std::ranges::copy(Inputs, In);
    // That kernel takes one input for each group.
    const uint32_t Size =
        GetParam() == std::string("uniformIntegers") ? 1 : 128;
    must(Space.launch(nullptr, Space.kernel(GetParam(), Image),
                      line(Items / Size, Size), Out, In));
    return std::vector(Out, Out + Items * ResultsPerItem);
  };
  Workspace OnHost(Host);
  const std::vector<uint64_t> Wanted = Run(OnHost, "Instructions");
  EXPECT_NE(Wanted, std::vector<uint64_t>(Wanted.size()));
  for (const char *Image : {"Instructions", "Instructions-O0"}) {
    const std::vector<uint64_t> Found = Run(*this, Image);
    for (size_t Index = 0; Index < Found.size(); ++Index)
      ASSERT_EQ(Found[Index], Wanted[Index])
          << Image << ": result " << Index % ResultsPerItem << " of item "
          << Index / ResultsPerItem;
  }
}

INSTANTIATE_TEST_SUITE_P(Kernels, Interpreter,
                         testing::Values("integers", "uniformIntegers",
                                         "narrowIntegers", "floats",
                                         "divisions", "vectors", "atomics",
                                         "memories", "calls"),
                         [](const auto &Info) { return Info.param; });

class Machine : public DeviceTest {
protected:
  ol_symbol_handle_t named(const char *Name) {
    return symbol(load(readImage("Machine.hsaco")), Name);
  }
};

TEST_F(Machine, ComputesWhatTheManualSays) {
  struct Report {
    uint32_t Checks, WrongLine, WrongValue;
  };
  for (const char *Name : {"checkIntegers", "checkFloats", "checkLanes",
                           "checkState", "checkMemory"}) {
    auto *Lanes = shared<Report>(64);
    ASSERT_OK(launch(nullptr, named(Name), OneGroup, Lanes));
    for (uint32_t Lane = 0; Lane < 64; ++Lane) {
      ASSERT_GT(Lanes[Lane].Checks, 0U) << Name;
      ASSERT_EQ(Lanes[Lane].WrongLine, 0U)
          << "lane " << Lane << " got " << std::hex << Lanes[Lane].WrongValue;
    }
  }
}

TEST_F(Machine, GivesEachGroupJunkInRegistersAndMemory) {
  uint32_t *Out = shared(12);
  ASSERT_OK(launch(nullptr, named("readFresh"), line(3, 1), Out));
  EXPECT_EQ(read(Out, 12), std::vector(12, 0xA5A5A5A5));
}

TEST_F(Machine, LetsWavesAndGroupsWaitForEachOther) {
  constexpr uint32_t Groups = 4, Waves = 4, Rounds = 20;
  uint32_t *Turn = shared();
  ASSERT_OK(launch(nullptr, named("takeTurns"), line(Groups, 64 * Waves), Turn,
                   Rounds));
  EXPECT_EQ(*Turn, Groups * Waves * Rounds);
}

TEST_F(Machine, DoesNotWaitAtABarrierForWavesThatHaveEnded) {
  uint32_t *Out = shared();
  ASSERT_OK(launch(nullptr, named("countSurvivors"), line(1, 256), Out));
  EXPECT_EQ(*Out, 100U);
}

using InterpreterLimits = DeviceTest;

TEST_F(InterpreterLimits, UnknownInstructionStopsTheProcessByName) {
  if (isOwnProcess())
    must(launch(nullptr, kernel("multiplyMatrices", "Resources"), OneGroup,
                shared(1024)));
  const auto [Status, Output] = runCurrentTest();
  EXPECT_EQ(Status, 128 + SIGABRT);
  EXPECT_NE(Output.find("lacks the instruction 'v_mfma_"), std::string::npos)
      << Output;
}

} // namespace
} // namespace offload::test
