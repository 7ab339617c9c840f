// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "image/ELFImage.h"

#include "image/ByteRange.h"

#include "llvm/Object/ELF.h"

using namespace llvm::ELF;

namespace offload {
namespace {

using File = llvm::object::ELFFile<llvm::object::ELF64LE>;

Error checkSegments(const File &Reader, StringRef Bytes) {
  auto Segments = Reader.program_headers();
  if (!Segments)
    return Segments.takeError();
  for (const File::Elf_Phdr &Segment : *Segments)
    if (!sliceAt(Bytes, Segment.p_offset, Segment.p_filesz))
      return llvm::createStringError("a segment runs past the end");
  return Error::success();
}

/// CUDA's linker gives sections without contents types of its own.
bool storesBytes(const File::Elf_Shdr &Header, StringRef Name) {
  return Header.sh_type != SHT_NOBITS && Header.sh_type != SHT_NULL &&
         Name != ".nv.global" && !Name.starts_with(".nv.shared.") &&
         !Name.starts_with(".nv.merc.nv.shared.");
}

Error readSymbols(const File &Reader, File::Elf_Shdr_Range Headers,
                  const File::Elf_Shdr &Table, ELFImage &Image) {
  auto Symbols = Reader.symbols(&Table);
  if (!Symbols)
    return Symbols.takeError();
  auto Names = Reader.getStringTableForSymtab(Table);
  if (!Names)
    return Names.takeError();

  for (const File::Elf_Sym &Entry : *Symbols) {
    bool IsFunction = Entry.getType() == STT_FUNC;
    if ((!IsFunction && Entry.getType() != STT_OBJECT) || Entry.isUndefined() ||
        Entry.st_shndx >= Headers.size())
      continue;
    Expected<StringRef> Name = Entry.getName(*Names);
    if (!Name)
      return Name.takeError();
    std::optional<StringRef> Bytes = sliceAt(
        Image.Sections[Entry.st_shndx].Bytes,
        Entry.st_value - Headers[Entry.st_shndx].sh_addr, Entry.st_size);
    bool IsExported = Entry.isExternal() &&
                      Entry.getVisibility() != STV_HIDDEN &&
                      Entry.getVisibility() != STV_INTERNAL;
    Image.Symbols.push_back({*Name, IsFunction, IsExported, Entry.st_other,
                             Entry.st_size, Bytes.value_or(""),
                             uint32_t(&Entry - Symbols->begin())});
  }
  return Error::success();
}

Error readInto(ELFImage &Image, StringRef Bytes) {
  auto Header = readAt<Elf64_Ehdr>(Bytes, 0);
  if (!Header)
    return llvm::createStringError("it is shorter than its header");
  if (!Header->checkMagic() || Header->getFileClass() != ELFCLASS64 ||
      Header->getDataEncoding() != ELFDATA2LSB)
    return llvm::createStringError("it is not 64-bit and little-endian");
  Image.Header = *Header;

  Expected<File> Reader = File::create(Bytes);
  if (!Reader)
    return Reader.takeError();
  auto Headers = Reader->sections();
  if (!Headers)
    return Headers.takeError();
  if (Error Err = checkSegments(*Reader, Bytes))
    return Err;

  const File::Elf_Shdr *Table = nullptr;
  for (const File::Elf_Shdr &Section : *Headers) {
    Expected<StringRef> Name = Reader->getSectionName(Section);
    if (!Name)
      return Name.takeError();
    std::optional<StringRef> Contents = "";
    if (storesBytes(Section, *Name))
      Contents = sliceAt(Bytes, Section.sh_offset, Section.sh_size);
    if (!Contents)
      return llvm::createStringError("section " + *Name + " runs past the end");
    Image.Sections.push_back({*Name, *Contents, Section.sh_size});
    if (Section.sh_type == SHT_DYNSYM ||
        (Section.sh_type == SHT_SYMTAB && !Table))
      Table = &Section;
  }
  return Table ? readSymbols(*Reader, *Headers, *Table, Image)
               : Error::success();
}

} // namespace

std::optional<uint16_t> ELFImage::machineOf(StringRef Bytes) {
  if (!Bytes.starts_with(ElfMagic))
    return std::nullopt;
  return readAt<uint16_t>(Bytes, offsetof(Elf64_Ehdr, e_machine));
}

Expected<ELFImage> ELFImage::read(StringRef Bytes) {
  ELFImage Image = {};
  if (Error Err = readInto(Image, Bytes))
    return badImage("the ELF image is cut off or damaged: {0}",
                    llvm::toString(std::move(Err)));
  return Image;
}

const ELFImage::Section *ELFImage::findSection(StringRef Name) const {
  for (const Section &Candidate : Sections)
    if (Candidate.Name == Name)
      return &Candidate;
  return nullptr;
}

} // namespace offload
