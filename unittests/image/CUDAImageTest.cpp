// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "image/CUDAImage.h"
#include "core/CoreTest.h"

#include "llvm/BinaryFormat/ELF.h"

namespace offload::test {
namespace {

namespace ELF = llvm::ELF;
using Layout = std::vector<std::pair<uint32_t, uint32_t>>;

Expected<CUDAImage> readOn(StringRef Bytes, unsigned Capability) {
  auto Best = CUDAImage::readSuitable(
      Bytes, {ImageFamily::NVIDIA, "sm_" + std::to_string(Capability)});
  if (!Best)
    return Best.takeError();
  return std::move(Best->front());
}

Error readOnSm90(StringRef Bytes) { return readOn(Bytes, 90).takeError(); }

testing::AssertionResult isRefused(StringRef Bytes, StringRef Words) {
  return failsWith(readExactly(Bytes, readOnSm90), OL_ERRC_INVALID_BINARY,
                   Words);
}

/// The offset and size of each parameter of kernel `k`.
Layout layoutOf(const CUDAImage &Image) {
  Layout Found;
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): it throws.
  for (const KernelParamTy &Each :
       Image.KernelsByName.at("k").Info.Params.value())
    Found.emplace_back(Each.Offset, Each.Size);
  return Found;
}

std::string ptxOf(const std::string &Body, const std::string &Target = "80") {
  return ".version 8.0\n.target sm_" + Target + "\n.address_size 64\n" + Body;
}

CUDAImage readText(const std::string &Body) {
  return valueOf(readOn(ptxOf(Body), 90));
}

TEST(PTX, ParametersAreAlignedAsDeclared) {
  const CUDAImage Image = readText(R"(
    .visible .entry k(.param .u8 a, .param .u64 .ptr.global.align 256 b,
                      .param .u16 c, .param .align 16 .b8 d[3][5],
                      .param .v2 .f32 e) { ret; })");
  EXPECT_EQ(layoutOf(Image),
            (Layout{{0, 1}, {8, 8}, {16, 2}, {32, 15}, {48, 8}}));
}

TEST(PTX, ParametersOfUnknownSizeLeaveTheKernelUndescribed) {
  for (const std::string Param :
       {".texref t", ".b8 a[]", ".b8 a[4294967296][4294967296]"})
    EXPECT_FALSE(readText(".entry k(.param " + Param + ") { ret; }")
                     .KernelsByName.at("k")
                     .Info.Params)
        << Param;
}

TEST(PTX, CommentsStringsBodiesAndDeclarationsDefineNothing) {
  const CUDAImage Image = readText(R"(
    // .entry a() {
    /* .entry b() { */
    .file 1 "/* .entry c() { //"
    .extern .entry d();
    .extern .global .u32 e;
    .func f() { { ld.global.u32 %r, [e]; } }
    .weak .entry k .pragma "x"; .reqntid 4, 2 { ret; })");
  ASSERT_EQ(Image.KernelsByName.size(), 1U);
  EXPECT_TRUE(Image.VariablesByName.empty());
  const CUDAImage::Kernel &Kernel = Image.KernelsByName.at("k");
  EXPECT_TRUE(Kernel.IsExported);
  EXPECT_EQ(bytesOf(Kernel.Info.RequiredGroupShape.value_or(ol_dimensions_t{})),
            bytesOf(ol_dimensions_t{4, 2, 1}));
}

TEST(PTX, InitialValuesAreKeptOnlyIfUnderstood) {
  const CUDAImage Image = readText(R"(
    .global .s32 padded[4] = {-1, 0x10U, 0f3F800000};
    .global .u64 address = generic(padded);
    .global .f32 fraction = 1.5;
    .global .u8 nested[2][2] = {{1}, {2}};
    .global .u8 excess[1] = {1, 2};
    .global .u8 huge[1099511627776] = {1};)");
  const uint32_t Wanted[] = {UINT32_MAX, 16, 0x3F800000, 0};
  const void *Padded = Image.VariablesByName.at("padded").InitialValue;
  ASSERT_TRUE(Padded);
  EXPECT_EQ(std::memcmp(Padded, Wanted, sizeof(Wanted)), 0);
  for (const char *Name : {"address", "fraction", "nested", "excess", "huge"})
    EXPECT_FALSE(Image.VariablesByName.at(Name).InitialValue) << Name;
}

TEST(PTX, ShortTextNeverTakesMuchMemory) {
  std::string Body;
  for (char Name = 'a'; Name <= 'd'; ++Name)
    Body += std::string(".global .u8 ") + Name + "[40000000] = {1};";
  const CUDAImage Image = readText(Body + ".global .u8 small[2] = {1};");
  uint64_t Kept = 0;
  for (const auto &[Name, Variable] : Image.VariablesByName)
    Kept += Variable.InitialValue ? Variable.Size.value_or(0) : 0;
  EXPECT_EQ(Kept, 40000002U);
}

TEST(PTX, ReachesTheDriverAsPlainText) {
  const std::string Text =
      "\xEF\xBB\xBF" + ptxOf("// caf\xC3\xA9\r\n") + '\0' + "junk {";
  EXPECT_EQ(valueOf(readOn(Text, 90)).Code, ptxOf("// caf?? \n\n"));
}

TEST(PTX, TargetMustSuitTheGpu) {
  for (const char *Target : {"52", "90", "90a", "90f"})
    EXPECT_FALSE(llvm::errorToBool(readOnSm90(ptxOf("", Target)))) << Target;
  for (const char *Target : {"100", "80a", "80f", "", "99999999999"})
    EXPECT_TRUE(isRefused(ptxOf("", Target), "the GPU is sm_90")) << Target;
  EXPECT_TRUE(isRefused(".version 8.0\n", "no .target"));
}

TEST(PTX, SurvivesAnyCutOrDamagedByte) {
  const std::string Variable = ".global .align 4 .b8 v[8] = {1, 2}, w = 3;",
                    Kernel = ".entry k(.param .u64 p) .reqntid 1 { {ret;} }";
  for (const std::string &Body : {Variable, Kernel}) {
    expectCutsAreRefused(ptxOf(Body), ptxOf(".global").size(), readOnSm90);
    expectDamageIsSurvived(ptxOf(Body), readOnSm90);
  }
}

std::string parameterOf(uint16_t Ordinal, uint16_t Offset, uint32_t Size) {
  return std::string("\x04\x17\x0c\0\0\0\0\0", 8) + bytesOf(Ordinal) +
         bytesOf(Offset) + bytesOf(Size << 18);
}

/// A cubin whose only kernel, `k`, has these attributes.
std::string cubinOf(const std::string &Attributes, uint32_t Flags = 90,
                    uint8_t Flavour = ELF::ELFABIVERSION_CUDA_V1,
                    const std::string &Compatibility = "") {
  std::string Bytes(sizeof(ELF::Elf64_Ehdr), '\0');
  std::string Sections(sizeof(ELF::Elf64_Shdr), '\0');
  const auto Add = [&](const std::string &Contents, ELF::Elf64_Shdr Section) {
    Section.sh_offset = Bytes.size();
    Section.sh_size = Contents.size();
    Sections += bytesOf(Section);
    Bytes += Contents;
    Bytes.resize(llvm::alignTo(Bytes.size(), 8));
  };
  const ELF::Elf64_Sym Kernel = {.st_name = 10,
                                 .st_info =
                                     ELF::STB_GLOBAL << 4 | ELF::STT_FUNC,
                                 .st_other = 0x10,
                                 .st_shndx = 2};
  Add({"\0.nv.info.k\0.nv.compat\0", 23}, {.sh_type = ELF::SHT_STRTAB});
  Add(Attributes, {.sh_name = 1, .sh_type = ELF::SHT_LOPROC});
  Add(bytesOf(ELF::Elf64_Sym{}) + bytesOf(Kernel),
      {.sh_type = ELF::SHT_SYMTAB, .sh_link = 1, .sh_entsize = sizeof(Kernel)});
  Add(Compatibility, {.sh_name = 12, .sh_type = ELF::SHT_LOPROC});
  const ELF::Elf64_Ehdr Header = {.e_ident = {0x7f, 'E', 'L', 'F',
                                              ELF::ELFCLASS64, ELF::ELFDATA2LSB,
                                              1, 0, Flavour},
                                  .e_machine = ELF::EM_CUDA,
                                  .e_shoff = Bytes.size(),
                                  .e_flags = Flags,
                                  .e_shentsize = sizeof(ELF::Elf64_Shdr),
                                  .e_shnum = 5,
                                  .e_shstrndx = 1};
  return patched(Bytes, 0, Header) + Sections;
}

TEST(Cubins, ListParametersInAnyOrderAmongUnknownAttributes) {
  const std::string Bytes =
      cubinOf(parameterOf(1, 8, 8) + "\x03\x7e\xff\xff" + parameterOf(0, 0, 2));
  EXPECT_EQ(layoutOf(valueOf(readOn(Bytes, 90))), (Layout{{0, 2}, {8, 8}}));
}

TEST(Cubins, WithDamagedAttributesAreRefused) {
  const std::string First = parameterOf(0, 0, 4);
  for (const std::string &Attributes :
       {First + parameterOf(2, 8, 4), First + parameterOf(1, 3, 4),
        First + '\x04', First.substr(0, 12),
        patched(First.substr(0, 12), 2, uint16_t{8})})
    EXPECT_TRUE(isRefused(cubinOf(Attributes), "kernel 'k' is damaged"));
}

TEST(Cubins, OfBothFlavoursRunWithinTheirMajorVersion) {
  const auto Runs = [](const std::string &Bytes, unsigned Capability) {
    return !llvm::errorToBool(readOn(Bytes, Capability).takeError());
  };
  for (const std::string &Bytes :
       {cubinOf("", 86), cubinOf("", 86 << 8, ELF::ELFABIVERSION_CUDA_V2)})
    for (unsigned Capability : {80, 86, 89, 90})
      EXPECT_EQ(Runs(Bytes, Capability), Capability == 86 || Capability == 89);
  const std::string OneGpu = cubinOf("", 90 | ELF::EF_CUDA_ACCELERATORS_V1);
  EXPECT_TRUE(Runs(OneGpu, 90));
  EXPECT_FALSE(Runs(OneGpu, 91));
}

/// As nvcc 13 writes one.
std::string newCubinOf(unsigned Target, bool IsForOneGPU) {
  return cubinOf(
      "", Target << 8, ELF::ELFABIVERSION_CUDA_V2,
      bytesOf(std::array<uint8_t, 8>{2, 2, 1, 0, 2, 9, IsForOneGPU, 0}));
}

TEST(Cubins, ForOneGpuAreNamedSoAndRunOnNoOther) {
  EXPECT_EQ(valueOf(readOn(newCubinOf(100, true), 100)).Target, "sm_100a");
  EXPECT_EQ(valueOf(readOn(newCubinOf(100, false), 103)).Target, "sm_100");
  EXPECT_TRUE(failsWith(readOn(newCubinOf(100, true), 103).takeError(),
                        OL_ERRC_INVALID_BINARY, "sm_100a"));
}

TEST(Cubins, SurviveAnyCutOrDamagedByte) {
  const std::string Bytes = cubinOf(parameterOf(0, 0, 4));
  expectCutsAreRefused(Bytes, 0, readOnSm90);
  expectDamageIsSurvived(Bytes, readOnSm90);
}

enum class EntryKind : uint16_t { Text = 1, Machine = 2, Other = 8 };

std::string entryOf(EntryKind Kind, uint32_t Target, const std::string &Payload,
                    uint64_t Flags = 0, uint64_t UnpackedSize = 0) {
  std::string Header = patched(std::string(64, '\0'), 0, Kind);
  Header = patched(Header, 4, uint32_t{64});
  Header = patched(Header, 8, uint64_t{Payload.size()});
  Header = patched(Header, 16, uint32_t(Payload.size()));
  Header = patched(Header, 28, Target);
  Header = patched(Header, 40, Flags);
  return patched(Header, 56, UnpackedSize) + Payload;
}

std::string fatbinOf(const std::string &Entries) {
  return std::string("\x50\xED\x55\xBA\x01\0\x10\0", 8) +
         bytesOf(uint64_t{Entries.size()}) + Entries;
}

TEST(Fatbins, GiveTheBestEntryThatCanBeRead) {
  const auto RankOf = [](const std::string &Entries) {
    return valueOf(readOn(fatbinOf(Entries), 90)).Rank;
  };
  const std::string Fallbacks =
      entryOf(EntryKind::Other, 90, "odd") +
      entryOf(EntryKind::Text, 70, ptxOf("", "70")) +
      entryOf(EntryKind::Text, 80, ptxOf("")) +
      entryOf(EntryKind::Machine, 100, cubinOf("", 100));
  EXPECT_EQ(RankOf(Fallbacks + entryOf(EntryKind::Machine, 90, cubinOf(""))),
            rankOf(true, 90, false));
  EXPECT_EQ(RankOf(Fallbacks + entryOf(EntryKind::Machine, 90, "junk")),
            rankOf(false, 80, false));
  EXPECT_TRUE(isRefused(fatbinOf(""), "no cubin or PTX"));
}

TEST(Fatbins, PreferCodeForOneGpuOnThatGpuAlone) {
  constexpr uint64_t OneGPU = 0x100000;
  const auto TargetsOn = [](const std::string &Entries, const char *GPU) {
    const std::string Bytes = fatbinOf(Entries);
    std::string Names;
    for (const CUDAImage &Each : valueOf(CUDAImage::readSuitable(
             Bytes, {ImageFamily::NVIDIA, GPU}, SIZE_MAX)))
      Names += Each.Target + " ";
    return Names;
  };
  const std::string Text = entryOf(EntryKind::Text, 100, ptxOf("", "100")),
                    General = entryOf(EntryKind::Machine, 100,
                                      newCubinOf(100, false)),
                    Special = entryOf(EntryKind::Machine, 100,
                                      newCubinOf(100, true), OneGPU);
  EXPECT_EQ(TargetsOn(Text + General + Special, "sm_100"),
            "sm_100a sm_100 compute_100 ");
  EXPECT_EQ(TargetsOn(Special + Text, "sm_103"), "compute_100 ");
}

TEST(Fatbins, ThatDoNotDecompressAreRefused) {
  for (uint64_t Method : {0x2000, 0x8000}) {
    const auto Claiming = [&](uint64_t Size) {
      return fatbinOf(entryOf(EntryKind::Text, 80, "junk", Method, Size));
    };
    EXPECT_TRUE(isRefused(Claiming(100), "does not decompress"));
    EXPECT_TRUE(isRefused(Claiming(UINT64_MAX), "impossibly large"));
  }
}

TEST(Fatbins, SurviveAnyCutOrDamagedByte) {
  const std::string Bytes = fatbinOf(entryOf(EntryKind::Text, 80, ptxOf("")));
  expectCutsAreRefused(Bytes, 0, readOnSm90);
  expectDamageIsSurvived(Bytes, readOnSm90);
}

} // namespace
} // namespace offload::test
