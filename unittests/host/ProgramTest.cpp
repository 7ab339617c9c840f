// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Checking and loading host images.

#include "HostFixture.h"

#include "image/ByteRange.h"
#include "image/ELFImage.h"
#include "image/HostImage.h"

namespace offload {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::UnorderedElementsAre;

uint32_t &variable(GenericProgramTy &Program, StringRef Name) {
  return *static_cast<uint32_t *>(take(Program.findGlobal(Name)).Address);
}

std::vector<std::string> kernelsOf(const Image &Code) {
  auto Names = llvm::make_first_range(Code.Kernels);
  return {Names.begin(), Names.end()};
}

class HostProgramTest : public HostTest {
protected:
  HostProgramTest() : HostTest("HostLifetime.so") {}

  std::string refusalOf(const std::string &Bytes) {
    Expected<HostImage> Read = HostImage::read(Bytes);
    if (Read)
      return "accepted";
    OffloadError Details = takeDetails(Read.takeError());
    EXPECT_EQ(Details.Code, OL_ERRC_INVALID_BINARY);
    return Details.Text;
  }

  template <typename T> std::string patched(size_t Offset, T Value) {
    std::string Copy = Image;
    std::memcpy(&Copy[Offset], &Value, sizeof(Value));
    return Copy;
  }

  size_t descriptorOffset() {
    return take(ELFImage::read(Image))
               .findSection(host_abi::DescriptorSection)
               ->Bytes.begin() -
           Image.data();
  }
};

TEST_F(HostProgramTest, ListsOnlyTheSourcesOwnSymbols) {
  EXPECT_THAT(kernelsOf(*Code), ElementsAre("watch"));
  EXPECT_THAT(Code->Variables,
              UnorderedElementsAre("Constructed", "Destroyed", "Constant"));
  EXPECT_EQ(takeDetails(Program->findKernel("Constant").takeError()).Code,
            OL_ERRC_NOT_FOUND);
  EXPECT_EQ(takeDetails(Program->findGlobal("watch").takeError()).Code,
            OL_ERRC_NOT_FOUND);
}

TEST_F(HostProgramTest, RunsConstructorsAndDestructorsInOrder) {
  EXPECT_TRUE(Code->HasLifeStages);
  ASSERT_EQ(textOf(Program->run(LifeStage::Constructors, *Queue)), "");
  EXPECT_EQ(variable(*Program, "Constructed"), 9123U);
  EXPECT_EQ(*static_cast<const char *>(
                take(Program->findGlobal("Constructed")).InitialValue),
            9);

  uint32_t Destroyed = 0;
  ASSERT_EQ(run("watch", {}, &Destroyed), "");
  ASSERT_EQ(textOf(Program->run(LifeStage::Destructors, *Queue)), "");
  EXPECT_EQ(Destroyed, 321U);
}

TEST_F(HostProgramTest, ProgramsOfTheSameBytesAreIndependent) {
  variable(*Program, "Constant") = 6;
  for (int Round = 0; Round < 3; ++Round) {
    auto Twin = take(Device->loadProgram(Context, *Code));
    EXPECT_EQ(variable(*Twin, "Constant")++, 5U);
  }
}

TEST_F(HostProgramTest, RefusesCutOffAndForeignImages) {
  ASSERT_EQ(refusalOf(Image), "accepted");
  for (size_t Size = 0; Size < Image.size(); Size += 13)
    ASSERT_NE(refusalOf(Image.substr(0, Size)), "accepted") << Size;

  using namespace llvm::ELF;
  std::string Foreign =
      patched<uint16_t>(offsetof(Elf64_Ehdr, e_machine), EM_CUDA);
  EXPECT_FALSE(holdsImageFor(Foreign, Plugin->Info.Family));
  EXPECT_THAT(refusalOf(Foreign), HasSubstr("not a shared object for"));
  EXPECT_THAT(
      refusalOf(patched<uint16_t>(offsetof(Elf64_Ehdr, e_type), ET_REL)),
      HasSubstr("not a shared object"));
}

TEST_F(HostProgramTest, RefusesNewerAndDamagedDescriptors) {
  using host_abi::Descriptor;
  using host_abi::Kernel;
  size_t Header = descriptorOffset();
  EXPECT_THAT(refusalOf(patched(Header + offsetof(Descriptor, Version), 2U)),
              HasSubstr("has version 2"));

  size_t First = Header + readAt<Descriptor>(Image, Header)->Kernels.Offset;
  for (size_t Field :
       {Header + offsetof(Descriptor, Kernels.Offset),
        Header + offsetof(Descriptor, Kernels.Count),
        Header + offsetof(Descriptor, Kernels.Stride),
        First + offsetof(Kernel, Role), First + offsetof(Kernel, Name.Count),
        First + offsetof(Kernel, EntryName.Offset),
        First + offsetof(Kernel, Params.Count),
        First + offsetof(Kernel, ArgumentsSize),
        First + offsetof(Kernel, MaxGroupSize),
        First + offsetof(Kernel, StaticGroupMemory),
        First + offsetof(Kernel, MemoryPerItem)})
    EXPECT_THAT(refusalOf(patched(Field, UINT32_MAX)), HasSubstr("is damaged"))
        << "at " << Field - Header;
  EXPECT_THAT(refusalOf(patched(First + offsetof(Kernel, EntryName.Count), 1U)),
              HasSubstr("has no code"));
}

class PlainProgramTest : public HostTest {
protected:
  PlainProgramTest() : HostTest("HostPlain.so") {}
};

TEST_F(PlainProgramTest, CallsOncePerLaunchWithAlignedCopies) {
  EXPECT_THAT(kernelsOf(*Code),
              UnorderedElementsAre("inspect", "call", "unpack"));
  EXPECT_FALSE(Code->HasLifeStages);
  EXPECT_FALSE(kernel("inspect").Info.Params);
  std::array<uint8_t, 64> Block = {};
  Block.back() = 42;
  uint32_t Out[4] = {};
  ASSERT_EQ(run("inspect", {{3, 2, 1}, {8, 1, 1}}, uint8_t(7), Block, &Out),
            "");
  EXPECT_THAT(Out, ElementsAre(7, 42, 0, 101));
}

TEST_F(PlainProgramTest, ProgramThatStaysLoadedIsNotMistakenForTheNext) {
  for (int Round = 0; Round < 3; ++Round) {
    auto Next = take(Device->loadProgram(Context, *Code));
    EXPECT_EQ(variable(*Next, "Calls")++, 100U);
  }
}

} // namespace
} // namespace offload
