// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "amdgpu/CodeObject.h"

#include "common/ByteRange.h"
#include "common/ELFImage.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/Object/ELF.h"
#include "llvm/Support/AMDHSAKernelDescriptor.h"

namespace offload::amdgpu {
namespace {

using namespace llvm::ELF;
using File = llvm::object::ELFFile<llvm::object::ELF64LE>;

/// ROCr stages a whole image in host memory.
constexpr uint64_t MaxLoadedSize = uint64_t(64) << 30;

Error damagedObject(const char *What) {
  return makeError(OL_ERRC_INVALID_BINARY, "the code object is damaged: {0}",
                   What);
}

bool liesWithin(uint64_t Offset, uint64_t Size, uint64_t End) {
  return Offset <= End && Size <= End - Offset;
}

bool isSound(const File::Elf_Shdr &Section, bool IsFirst, uint64_t End) {
  return (Section.sh_type == SHT_NULL) == IsFirst &&
         (Section.sh_addralign & (Section.sh_addralign - 1)) == 0 &&
         ((Section.sh_flags & SHF_ALLOC) == 0
              ? Section.sh_type == SHT_PROGBITS ||
                    (Section.sh_flags & SHF_COMPRESSED) == 0
              : (Section.sh_flags & SHF_COMPRESSED) == 0 &&
                    liesWithin(Section.sh_addr, Section.sh_size, End));
}

/// Gives the end of the loaded image, which starts at 0.
Expected<uint64_t> checkSegments(const File &Reader) {
  auto Segments = Reader.program_headers();
  if (!Segments)
    return Segments.takeError();
  uint64_t End = 0;
  for (const File::Elf_Phdr &Segment : *Segments) {
    if (Segment.p_type != PT_LOAD)
      continue;
    if (Segment.p_vaddr < End || (End == 0 && Segment.p_vaddr != 0) ||
        Segment.p_filesz > Segment.p_memsz || Segment.p_vaddr > MaxLoadedSize ||
        Segment.p_memsz > MaxLoadedSize)
      return damagedObject("its segments overlap, or are out of range");
    End = Segment.p_vaddr + Segment.p_memsz;
  }
  if (End == 0)
    return damagedObject("it has no segment to load");
  return End;
}

Error checkSymbols(const File &Reader, const File::Elf_Shdr &Table,
                   File::Elf_Shdr_Range Sections) {
  auto Symbols = Reader.symbols(&Table);
  if (!Symbols)
    return Symbols.takeError();
  auto Names = Reader.getStringTableForSymtab(Table);
  if (!Names)
    return Names.takeError();
  for (const File::Elf_Sym &Symbol : *Symbols) {
    if (Error Err = Symbol.getName(*Names).takeError())
      return Err;
    // Only version 2 had these.
    if (Symbol.getType() == STT_AMDGPU_HSA_KERNEL)
      return damagedObject("a symbol is of an unknown type");
    if ((Symbol.isUndefined() && Symbol.getType() != STT_FUNC &&
         Symbol.getType() != STT_OBJECT) ||
        (Symbol.isAbsolute() && Symbol.getType() != STT_OBJECT &&
         Symbol.getType() != STT_FUNC) ||
        (Table.sh_type == SHT_SYMTAB && !Symbol.isExternal()))
      continue;
    if (Symbol.st_shndx >= Sections.size())
      return damagedObject("a symbol is in no section");
    const File::Elf_Shdr &Home = Sections[Symbol.st_shndx];
    if ((Home.sh_flags & SHF_ALLOC) == 0 ||
        !liesWithin(Symbol.st_value - Home.sh_addr, Symbol.st_size,
                    Home.sh_size))
      return damagedObject("a symbol lies outside its section");
  }
  return Error::success();
}

Error checkRelocations(const File &Reader, const File::Elf_Shdr &Table,
                       File::Elf_Shdr_Range Sections, uint64_t End) {
  auto Relocations = Reader.relas(Table);
  if (!Relocations)
    return Relocations.takeError();
  if (Table.sh_link >= Sections.size() || Table.sh_info >= Sections.size() ||
      (Sections[Table.sh_link].sh_type != SHT_DYNSYM &&
       Sections[Table.sh_link].sh_type != SHT_SYMTAB))
    return damagedObject("its relocations have no symbols");
  for (const File::Elf_Rela &Each : *Relocations) {
    auto Symbol = Reader.getEntry<File::Elf_Sym>(Sections[Table.sh_link],
                                                 Each.getSymbol(false));
    if (!Symbol)
      return Symbol.takeError();
    uint32_t Type = Each.getType(false);
    uint64_t Size =
        Type == R_AMDGPU_ABS64 || Type == R_AMDGPU_RELATIVE64 ? 8 : 4;
    if (Table.sh_info == 0 &&
        (!liesWithin(Each.r_offset, Size, End) || (*Symbol)->st_value >= End))
      return damagedObject("a relocation lies outside its segments");
  }
  return Error::success();
}

Error readNotes(StringRef Notes, CodeObject &Into, bool &HasMetadata) {
  while (auto Header = readAt<Elf64_Nhdr>(Notes, 0)) {
    uint64_t Start = sizeof(*Header) + llvm::alignTo(Header->n_namesz, 4);
    std::optional<StringRef> Note = sliceAt(Notes, Start, Header->n_descsz);
    if (!Note)
      return damagedObject("a note runs past its section");
    if (Header->n_type == NT_AMDGPU_METADATA &&
        Notes.substr(sizeof(*Header), Header->n_namesz).rtrim('\0') ==
            "AMDGPU") {
      HasMetadata = true;
      if (Error Err = readMetadata(*Note, Into))
        return Err;
    }
    Notes = Notes.substr(Start + llvm::alignTo(Header->n_descsz, 4));
  }
  return Error::success();
}

/// ROCr's loader follows addresses unchecked, so they are checked here.
Error readSections(const ELFImage &Image, CodeObject &Into) {
  File Reader = llvm::cantFail(File::create(Into.Bytes));
  File::Elf_Shdr_Range Sections = llvm::cantFail(Reader.sections());
  Expected<uint64_t> End = checkSegments(Reader);
  if (!End)
    return End.takeError();
  bool HasMetadata = false;
  for (const auto &[Header, Section] : llvm::zip(Sections, Image.Sections)) {
    if (!isSound(Header, &Header == Sections.begin(), *End))
      return damagedObject("a section's header makes no sense");
    Into.IsStripped &= Header.sh_type != SHT_SYMTAB;
    Error Err = Error::success();
    if (Header.sh_type == SHT_DYNSYM || Header.sh_type == SHT_SYMTAB)
      keepFirst(Err, checkSymbols(Reader, Header, Sections));
    else if (Header.sh_type == SHT_RELA)
      keepFirst(Err, checkRelocations(Reader, Header, Sections, *End));
    else if (Header.sh_type == SHT_NOTE)
      keepFirst(Err, readNotes(Section.Bytes, Into, HasMetadata));
    if (Err)
      return Err;
  }
  if (!HasMetadata || Into.Target.Processor.empty())
    return damagedObject("it has no metadata, or names no processor");
  return Error::success();
}

Error readSymbols(const ELFImage &Image, CodeObject &Into) {
  using namespace llvm::amdhsa;
  llvm::StringMap<StringRef> Descriptors;
  for (const ELFImage::Symbol &Each : Image.Symbols)
    if (Each.Name.ends_with(".kd"))
      Descriptors[Each.Name] = Each.Bytes;
    else if (!Each.IsFunction && Each.IsExported)
      Into.Variables[Each.Name.str()] = {
          Each.Size, Each.Bytes.empty() ? nullptr : Each.Bytes.data()};

  for (auto &[Name, Kernel] : Into.Kernels) {
    auto Descriptor =
        readAt<kernel_descriptor_t>(Descriptors.lookup(Kernel.Symbol), 0);
    if (!Descriptor)
      return damagedObject("a kernel has no descriptor");
    Kernel.Info.StaticGroupMemory = std::max(
        Kernel.Info.StaticGroupMemory, Descriptor->group_segment_fixed_size);
    Kernel.ReadsItsPacket =
        (Descriptor->kernel_code_properties &
         KERNEL_CODE_PROPERTY_ENABLE_SGPR_DISPATCH_PTR) != 0;
    Kernel.SpansTwoUnits = (Descriptor->compute_pgm_rsrc1 &
                            COMPUTE_PGM_RSRC1_GFX10_PLUS_WGP_MODE) != 0;
  }
  return Error::success();
}

Error readObject(CodeObject &Into) {
  Expected<ELFImage> Image = ELFImage::read(Into.Bytes);
  if (!Image)
    return Image.takeError();
  const Elf64_Ehdr &Header = Image->Header;
  if (Header.e_ident[EI_OSABI] != ELFOSABI_AMDGPU_HSA)
    return makeError(OL_ERRC_INVALID_BINARY,
                     "the code object is not for amdgcn-amd-amdhsa");
  if (Header.e_type != ET_DYN)
    return makeError(
        OL_ERRC_INVALID_BINARY,
        "the code object is not linked; link it with ld.lld -shared");
  if (Header.e_version != EV_CURRENT || Header.e_shstrndx == 0 ||
      Header.e_shstrndx >= Header.e_shnum)
    return damagedObject("its header makes no sense");
  Into.Version = Header.e_ident[EI_ABIVERSION] + 2;
  if (Into.Version < 4 || Into.Version > 6)
    return makeError(OL_ERRC_INVALID_BINARY,
                     "the code object has version {0}, but this library reads "
                     "versions 4 to 6",
                     Into.Version);
  Into.Target = TargetId::fromELFFlags(Header.e_flags);
  if (Error Err = readSections(*Image, Into))
    return llvm::make_error<OffloadError>(
        takeDetails(std::move(Err), OL_ERRC_INVALID_BINARY));
  return readSymbols(*Image, Into);
}

} // namespace

bool CodeObject::recognizes(StringRef Bytes) {
  return ELFImage::machineOf(Bytes) == EM_AMDGPU || isBundle(Bytes);
}

Expected<std::vector<CodeObject>> CodeObject::readAll(StringRef Bytes) {
  Expected<std::vector<CodeObject>> All =
      isBundle(Bytes) ? unpackBundle(Bytes) : std::vector<CodeObject>{{Bytes}};
  if (!All)
    return All;
  for (CodeObject &Each : *All)
    if (Error Err = readObject(Each))
      return Err;
  return All;
}

ImageInfoTy CodeObject::describe() const {
  ImageInfoTy Description = {Target.name()};
  for (const auto &[Name, Kernel] : Kernels)
    if (!isCompilersOwn(Name))
      Description.Kernels.emplace_back(Name, Kernel.Info);
  return Description;
}

} // namespace offload::amdgpu
