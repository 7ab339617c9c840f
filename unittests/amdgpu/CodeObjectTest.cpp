// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Versions, bundles, targets, and what a launch takes from the metadata.

#include "amdgpu/SimulatedTest.h"

#include <cstring>
#include <elf.h>

namespace offload::test {
namespace {

class CodeObjects : public DeviceTest {
protected:
  /// Runs `report` of kernels/Report.c, and gives the MARK it was built with.
  uint32_t markOf(const std::string &Image) {
    uint32_t *Out = shared(8);
    must(launch(Queue, symbol(load(Image), "report"), {3, {2, 3, 4}, {5, 6, 7}},
                Out));
    EXPECT_EQ(read(Out, 6), (std::vector<uint32_t>{2, 3, 4, 5, 6, 7}));
    return Out[6];
  }

  ol_result_t tryImage(const std::string &Image) {
    ol_program_handle_t Program = nullptr;
    ol_result_t Result = tryLoad(Image, &Program);
    return Result ? Result : olDestroyProgram(Program);
  }
};

TEST_F(CodeObjects, OfEachVersionRun) {
  EXPECT_EQ(markOf(readImage("Report-v4.hsaco")), 4U);
  EXPECT_EQ(markOf(readImage("Report-v5.hsaco")), 5U);
  const std::string Latest = readImage("Report-v6.hsaco");
  if (OFFLOAD_ROCR_TAKES_VERSION_6)
    EXPECT_EQ(markOf(Latest), 6U);
  else
    EXPECT_FAILS(tryImage(Latest), INVALID_BINARY, "version 6");
}

TEST_F(CodeObjects, OfOtherVersionsOrUnlinkedAreRefused) {
  std::string Image = readImage("Report-v5.hsaco");
  for (int Version : {3, 7}) {
    Image[EI_ABIVERSION] = static_cast<char>(Version - 2);
    EXPECT_FAILS(tryImage(Image), INVALID_BINARY,
                 "version " + std::to_string(Version));
  }
  Image[offsetof(Elf64_Ehdr, e_type)] = ET_REL;
  EXPECT_FAILS(tryImage(Image), INVALID_BINARY, "not linked");
}

TEST_F(CodeObjects, MustSuitTheProcessorAndItsFeatures) {
  EXPECT_EQ(markOf(readImage("Report-xnack-off.hsaco")), 10U);
  EXPECT_FAILS(tryImage(readImage("Report-xnack-on.hsaco")), INVALID_BINARY,
               "it is for gfx90a:xnack+", "gfx90a:sramecc-:xnack-");
  EXPECT_FAILS(tryImage(readImage("Report-gfx1100.hsaco")), INVALID_BINARY,
               "it is for gfx1100");
}

TEST_F(CodeObjects, InABundleGiveTheClosestMatch) {
  for (const char *Name : {"Report.bundle", "Report-compressed.bundle"})
    EXPECT_EQ(markOf(readImage(Name)), 10U) << Name;
  EXPECT_FAILS(tryImage(readImage("Report-foreign.bundle")), INVALID_BINARY,
               "gfx90a:xnack+", "gfx1100");
}

TEST_F(CodeObjects, InACutOffBundleAreRefused) {
  for (const char *Name : {"Report.bundle", "Report-compressed.bundle"}) {
    const std::string Image = readImage(Name);
    for (size_t Size = 1; Size < Image.size(); Size += Size < 400 ? 1 : 97)
      ASSERT_TRUE(
          failedWith(tryImage(Image.substr(0, Size)), OL_ERRC_INVALID_BINARY))
          << Name << " " << Size;
  }
}

/// ROCr's loader gets whatever passes, and trusts it.
TEST_F(CodeObjects, WithAnyWordDamagedAreRefusedOrLoad) {
  const std::string Image = readImage("Report-v5.hsaco");
  size_t NumRefused = 0;
  for (size_t At = 0; At + 4 <= Image.size(); At += 4) {
    // Deep in the padding.
    if (At >= 32 && Image.compare(At - 32, 60, Image, At - 28, 60) == 0)
      continue;
    std::string Damaged = Image;
    std::memcpy(&Damaged[At], "\xF1\xFF\x01\x00", 4);
    bool Suits = false;
    ASSERT_OK(olIsValidBinary(Device, Damaged.data(), Damaged.size(), &Suits));
    NumRefused += !Suits;
    if (ol_result_t Result = tryImage(Damaged); Result || !Suits)
      ASSERT_TRUE(failedWith(Result, OL_ERRC_INVALID_BINARY)) << At;
  }
  EXPECT_GT(NumRefused, 100U);
  expectWorking();
}

TEST_F(CodeObjects, GetOnlyTheHiddenArgumentsThatTheyDeclare) {
  ol_symbol_handle_t Echo =
      symbol(load(readImage("Handwritten.hsaco")), "echoArguments");
  // Leaves junk in the pool's blocks.
  std::array<uint8_t, 400> Junk;
  Junk.fill(0xEE);
  for (int Round = 0; Round < 2 * SmallRing; ++Round)
    ASSERT_OK(olMemFill(Queue, allocate(64), 255, Junk.data(), 255));
  uint32_t *Out = shared(16);
  ASSERT_OK(launch(Queue, Echo, {2, {1, 9, 1}, {1, 1, 1}, 1234}, Out, 77));
  const std::vector<uint32_t> Found = read(Out, 16);
  EXPECT_EQ(Found[0] % 1024, 0U) << "the block's address";
  EXPECT_EQ(std::vector(Found.begin() + 2, Found.end()),
            (std::vector<uint32_t>{77, 1234, 0, 0, 2 << 16, 9, 0, 0, 0, 0, 0, 0,
                                   0, 0}));
}

TEST_F(CodeObjects, GridIsCountedInWorkItemsOf32Bits) {
  const Tally Since;
  EXPECT_FAILS(launch(Queue, kernel("doNothing"), line(1 << 22, 1024)),
               INVALID_ARGUMENT, "4294967295 work-items");
  // ROCr 7 allows fewer groups along the other axes than that takes.
  const auto Most =
      deviceInfo<ol_dimensions_t>(OL_DEVICE_INFO_MAX_WORK_SIZE_PER_DIMENSION);
  EXPECT_FAILS(
      launch(Queue, kernel("doNothing"), {3, {1, 1, 1U << 31}, {1, 1, 3}}),
      INVALID_ARGUMENT,
      Most.z > UINT16_MAX ? "4294967295 work-items" : "x65535");
  EXPECT_EQ(Since[FakeKfdPackets], 0);
}

TEST_F(CodeObjects, LocalPointersGetGroupMemoryOfTheirOwn) {
  ol_symbol_handle_t Kernel = kernel("useLocalPointers", "Resources");
  uint32_t *Out = shared();
  const auto Launch = [&](size_t First, size_t Second) {
    void *Args[] = {static_cast<void *>(&Out), nullptr, nullptr};
    const size_t Sizes[] = {sizeof(void *), First, Second};
    const Grid Shape = line(1, 2, 3);
    return olLaunchKernel(Queue, Device, Kernel, &Shape, nullptr, 3, Args,
                          Sizes);
  };
  ASSERT_OK(Launch(5, 8));
  EXPECT_EQ(read(Out, 1)[0], 7U);
  // They fit only if neither is aligned.
  EXPECT_FAILS(Launch(5, 64 * KiB - 16), INVALID_ARGUMENT, "group-local");
}

TEST_F(CodeObjects, OccupancyFollowsRegistersAndGroupMemory) {
  const auto MostGroups = [&](const char *Name, const Grid &Shape) {
    uint32_t Count = 0;
    must(olGetKernelMaxCooperativeGroupCount(Device, kernel(Name, "Resources"),
                                             &Shape, &Count));
    return Count;
  };
  // 4 units of 4 SIMDs, each with 8 waves and 512 registers; 64 KiB a unit.
  EXPECT_EQ(MostGroups("useLittle", line(1, 64)), 128U);
  EXPECT_EQ(MostGroups("useLittle", line(1, 65)), 64U);
  EXPECT_EQ(MostGroups("useLittle", line(1, 64, 16 * KiB + 1)), 12U);
  EXPECT_EQ(MostGroups("useManyRegisters", line(1, 64)), 48U);
  size_t Size = 0;
  ASSERT_OK(olCalculateOptimalOccupancy(
      Device, kernel("useManyRegisters", "Resources"), 0, &Size));
  EXPECT_EQ(Size, 768U);
  EXPECT_FAILS(
      launch(Queue, kernel("useManyRegisters", "Resources"), line(1, 769)),
      INVALID_ARGUMENT, "at most 768");
}

TEST_F(CodeObjects, StackIsAsLargeAsTheSettingSays) {
  if (ranInOwnProcess({"LIBOMPTARGET_STACK_SIZE=100K"}))
    return;
  uint32_t *Out = shared();
  ASSERT_OK(
      launch(nullptr, kernel("recurse", "Instructions"), OneItem, Out, 1500));
  EXPECT_EQ(*Out, 1500U * 1501 / 2);
}

TEST_F(CodeObjects, StackBeyondTheHardwaresIsRefused) {
  if (ranInOwnProcess({"LIBOMPTARGET_STACK_SIZE=1M"}))
    return;
  ol_symbol_handle_t Found = nullptr;
  EXPECT_FAILS(olGetSymbol(program("Instructions"), "recurse",
                           OL_SYMBOL_KIND_KERNEL, &Found),
               OUT_OF_RESOURCES, "private memory");
  expectWorking();
}

} // namespace
} // namespace offload::test
