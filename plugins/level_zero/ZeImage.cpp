// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "level_zero/ZeImage.h"

#include "common/ByteRange.h"
#include "common/ELFImage.h"
#include "level_zero/KernelABI.h"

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
      return makeError(OL_ERRC_INVALID_BINARY,
                       "the archive is cut off or damaged");
    Members.push_back(*Member);
    Offset += HeaderSize + Member->size() + Member->size() % 2;
  }
  return Members;
}

template <typename T>
StringRef copyInto(std::vector<T> &Aligned, StringRef Bytes) {
  Aligned.resize(Bytes.size() / sizeof(T) + 1);
  auto *Start = reinterpret_cast<char *>(Aligned.data());
  llvm::copy(Bytes, Start);
  return {Start, Bytes.size()};
}

} // namespace

bool ZeImage::recognizes(StringRef Bytes) {
  if (!Bytes.starts_with(ArchiveMagic))
    return spirv::Module::recognizes(Bytes) || isIntelELF(Bytes);
  auto Members = llvm::expectedToStdOptional(membersOf(Bytes));
  return Members && llvm::any_of(*Members, isIntelELF);
}

bool ZeImage::isCompilersOwn(StringRef Kernel) {
  return Kernel == spirv::ConstructorKernel ||
         Kernel == spirv::DestructorKernel;
}

Expected<ZeImage> ZeImage::read(StringRef Bytes) {
  ZeImage Read;
  Read.IsNative = !spirv::Module::recognizes(Bytes);
  StringRef SPIRV = Read.IsNative ? "" : Bytes;
  if (Read.IsNative) {
    std::vector<StringRef> Members = {Bytes};
    if (Bytes.starts_with(ArchiveMagic))
      if (Error Err = membersOf(Bytes).moveInto(Members))
        return Err;
    for (StringRef Member : Members) {
      if (spirv::Module::recognizes(Member))
        SPIRV = copyInto(Read.Words, Member);
      if (!isIntelELF(Member))
        continue;
      std::vector<uint64_t> Aligned;
      Expected<ELFImage> Object = ELFImage::read(copyInto(Aligned, Member));
      if (!Object)
        return Object.takeError();
      for (StringRef Name : {".spv", "SPIRV Object"})
        if (const ELFImage::Section *Kept = Object->findSection(Name))
          SPIRV = copyInto(Read.Words, Kept->Bytes);
      for (const ELFImage::Symbol &Symbol : Object->Symbols)
        if (!Symbol.IsFunction && Symbol.IsExported)
          Read.Variables[Symbol.Name.str()];
    }
  }
  if (SPIRV.empty())
    return Read;

  if (Error Err = spirv::Module::read(SPIRV).moveInto(Read.Source))
    return Err;
  Read.Variables.clear();
  for (const spirv::Module::Variable &Each : Read.Source->Variables)
    if (!Each.Name.empty())
      Read.Variables.emplace(Each.Name, Each);
  return Read;
}

} // namespace offload
