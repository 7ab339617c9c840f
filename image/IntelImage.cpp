// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "image/IntelImage.h"

#include "image/ByteRange.h"
#include "image/ELFImage.h"
#include "image/SPIRVKernelABI.h"

namespace offload {
namespace {

/// Intel's older binaries name no machine, but have types of their own.
bool isIntelELF(StringRef Bytes) {
  constexpr uint16_t PatchTokenExecutable = 0xFF04;
  constexpr uint16_t ZebinExecutable = 0xFF12;
  std::optional<uint16_t> Machine = ELFImage::machineOf(Bytes);
  auto Type = readAt<uint16_t>(Bytes, offsetof(llvm::ELF::Elf64_Ehdr, e_type));
  return Machine == llvm::ELF::EM_INTELGT ||
         (Machine && (Type == PatchTokenExecutable || Type == ZebinExecutable));
}

/// What ocloc writes for several devices: an archive of native binaries, with
/// headers of 60 bytes. The driver picks one.
constexpr StringRef ArchiveMagic = "!<arch>\n";

Expected<std::vector<StringRef>> membersOf(StringRef Archive) {
  constexpr size_t HeaderSize = 60;
  std::vector<StringRef> Members;
  for (uint64_t Offset = ArchiveMagic.size(); Offset < Archive.size();) {
    std::optional<StringRef> Header = sliceAt(Archive, Offset, HeaderSize);
    std::optional<StringRef> Member;
    if (uint64_t Size = 0;
        Header && !Header->substr(48, 10).rtrim().getAsInteger(10, Size))
      Member = sliceAt(Archive, Offset + HeaderSize, Size);
    if (!Member)
      return badImage("the archive is cut off or damaged");
    Members.push_back(*Member);
    Offset += HeaderSize + Member->size() + Member->size() % 2;
  }
  return Members;
}

/// Gives the SPIR-V that it keeps, or nothing.
Expected<StringRef> readNative(StringRef Bytes, IntelImage &Into) {
  std::vector<StringRef> Members = {Bytes};
  if (Bytes.starts_with(ArchiveMagic))
    if (Error Err = membersOf(Bytes).moveInto(Members))
      return Err;
  StringRef SPIRV;
  for (StringRef Member : Members) {
    if (spirv::Module::recognizes(Member))
      SPIRV = Member;
    if (!isIntelELF(Member))
      continue;
    Image Scratch;
    Expected<StringRef> Aligned = Scratch.keepCopy(Member);
    Expected<ELFImage> Object =
        Aligned ? ELFImage::read(*Aligned) : Aligned.takeError();
    if (!Object)
      return Object.takeError();
    for (StringRef Name : {".spv", "SPIRV Object"})
      if (const ELFImage::Section *Kept = Object->findSection(Name))
        SPIRV = Member.substr(Kept->Bytes.begin() - Aligned->begin(),
                              Kept->Bytes.size());
    for (const ELFImage::Symbol &Symbol : Object->Symbols)
      if (!Symbol.IsFunction && Symbol.IsExported)
        Into.VariablesByName[Symbol.Name.str()];
  }
  return Into.keepCopy(SPIRV);
}

} // namespace

bool IntelImage::recognizes(StringRef Bytes) {
  if (!Bytes.starts_with(ArchiveMagic))
    return spirv::Module::recognizes(Bytes) || isIntelELF(Bytes);
  auto Members = llvm::expectedToStdOptional(membersOf(Bytes));
  return Members && llvm::any_of(*Members, isIntelELF);
}

bool IntelImage::isCompilersOwn(StringRef Kernel) {
  return Kernel == spirv::ConstructorKernel ||
         Kernel == spirv::DestructorKernel;
}

Expected<IntelImage> IntelImage::read(StringRef Bytes,
                                      const ImageTarget &Target) {
  IntelImage Read;
  Read.Code = Bytes;
  Read.IsNative = !spirv::Module::recognizes(Bytes);
  Read.Target = Read.IsNative ? "intel-native" : "spirv64";
  // Only the driver knows which GPU a native binary suits.
  Read.Rank = !Read.IsNative;
  Expected<StringRef> SPIRV = Read.IsNative ? readNative(Bytes, Read) : Bytes;
  if (!SPIRV)
    return SPIRV.takeError();
  if (!Read.IsNative && !Target.TakesPortableCode)
    return badImage("the driver takes no SPIR-V");

  Read.HasLifeStages = SPIRV->empty();
  if (!SPIRV->empty()) {
    if (Error Err = spirv::Module::read(*SPIRV).moveInto(Read.Source))
      return Err;
    Read.VariablesByName.clear();
    for (const spirv::Module::Variable &Variable : Read.Source->Variables)
      if (!Variable.Name.empty())
        Read.VariablesByName.emplace(Variable.Name, Variable);
    for (const auto &[Name, Kernel] : Read.Source->Kernels)
      if (isCompilersOwn(Name))
        Read.HasLifeStages = true;
      else
        Read.Kernels.emplace_back(Name, Kernel.Info);
  }
  llvm::append_range(Read.Variables,
                     llvm::make_first_range(Read.VariablesByName));
  return Read;
}

Expected<std::vector<IntelImage>> IntelImage::readAll(StringRef Bytes) {
  Expected<IntelImage> Read = read(Bytes);
  if (Read && !Read->Source)
    return makeError(OL_ERRC_UNSUPPORTED,
                     "the native binary keeps no SPIR-V, so only its driver "
                     "can describe it");
  return asList(std::move(Read));
}

} // namespace offload
