// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "image/CodeObject.h"

#include "image/ByteRange.h"
#include "image/ELFImage.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Object/ELF.h"
#include "llvm/Support/AMDHSAKernelDescriptor.h"
#include "llvm/Support/Endian.h"

namespace offload::amdgpu {
namespace {

using namespace llvm::ELF;
using File = llvm::object::ELFFile<llvm::object::ELF64LE>;

/// ROCr stages a whole image in host memory.
constexpr uint64_t MaxLoadedSize = uint64_t(64) << 30;

Error damagedObject(const char *What) {
  return badImage("the code object is damaged: {0}", What);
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
    const File::Elf_Shdr &Section = Sections[Symbol.st_shndx];
    if ((Section.sh_flags & SHF_ALLOC) == 0 ||
        !liesWithin(Symbol.st_value - Section.sh_addr, Symbol.st_size,
                    Section.sh_size))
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
  for (const File::Elf_Rela &Relocation : *Relocations) {
    auto Symbol = Reader.getEntry<File::Elf_Sym>(Sections[Table.sh_link],
                                                 Relocation.getSymbol(false));
    if (!Symbol)
      return Symbol.takeError();
    uint32_t Type = Relocation.getType(false);
    uint64_t Size =
        Type == R_AMDGPU_ABS64 || Type == R_AMDGPU_RELATIVE64 ? 8 : 4;
    if (Table.sh_info == 0 && (!liesWithin(Relocation.r_offset, Size, End) ||
                               (*Symbol)->st_value >= End))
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
Error readSections(const ELFImage &Object, CodeObject &Into) {
  File Reader = llvm::cantFail(File::create(Into.Code));
  File::Elf_Shdr_Range Sections = llvm::cantFail(Reader.sections());
  Expected<uint64_t> End = checkSegments(Reader);
  if (!End)
    return End.takeError();
  bool HasMetadata = false;
  for (const auto &[Header, Section] : llvm::zip(Sections, Object.Sections)) {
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
  if (!HasMetadata || Into.Id.Processor.empty())
    return damagedObject("it has no metadata, or names no processor");
  return Error::success();
}

void findManagedVariables(CodeObject &Into) {
  NameMap<ImageVariable> &All = Into.VariablesByName;
  for (auto Each = All.begin(); Each != All.end();) {
    StringRef Name = Each->first;
    const auto Pointer = Name.consume_back(CodeObject::ManagedSuffix)
                             ? All.find(std::string_view(Name))
                             : All.end();
    if (Pointer == All.end() || Pointer->second.Size != sizeof(uint64_t) ||
        Each->second.Size.value_or(0) == 0) {
      ++Each;
      continue;
    }
    Into.ManagedVariables.push_back(Pointer->first);
    Into.HasLifeStages = true;
    Pointer->second = Each->second;
    Each = All.erase(Each);
  }
}

/// By its first word. A constant may look the same.
bool hasInstruction(const ELFImage &Object, uint32_t Word) {
  return llvm::any_of(Object.Sections, [&](const ELFImage::Section &Section) {
    return Section.Name == ".text" &&
           llvm::is_contained(
               ArrayRef(reinterpret_cast<const llvm::support::ulittle32_t *>(
                            Section.Bytes.data()),
                        Section.Bytes.size() / 4),
               Word);
  });
}

void findServices(const ELFImage &Object, CodeObject &Into) {
  const unsigned Generation = Into.Id.generation();
  const uint32_t Interrupt = Generation < 11 ? 0xBF900001 : 0xBFB60001,
                 GridBarrier = Generation < 10 ? 0xD93B0000 : 0xD8760000;
  // Without optimisation every kernel has the hidden argument. But a call of
  // the host needs the instruction that interrupts it.
  Into.CallsHost = llvm::any_of(llvm::make_second_range(Into.KernelsByName),
                                [](const KernelRecord &Kernel) {
                                  return Kernel.has(Hidden::HostCalls);
                                }) &&
                   (Generation > 12 || hasInstruction(Object, Interrupt));
  if (Generation < 11 && hasInstruction(Object, GridBarrier))
    for (KernelRecord &Kernel : llvm::make_second_range(Into.KernelsByName))
      Kernel.MayUseHardwareBarrier = true;
}

Error readSymbols(const ELFImage &Object, CodeObject &Into) {
  using namespace llvm::amdhsa;
  llvm::StringMap<StringRef> Descriptors;
  for (const ELFImage::Symbol &Symbol : Object.Symbols)
    if (Symbol.Name.ends_with(".kd"))
      Descriptors[Symbol.Name] = Symbol.Bytes;
    else if (!Symbol.IsFunction && Symbol.IsExported)
      Into.VariablesByName[Symbol.Name.str()] = Symbol.asVariable();

  for (auto &[Name, Kernel] : Into.KernelsByName) {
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
    if (Name == CodeObject::Constructors || Name == CodeObject::Destructors)
      Into.HasLifeStages = true;
    else
      Into.Kernels.emplace_back(Name, Kernel.Info);
  }
  findServices(Object, Into);
  findManagedVariables(Into);
  llvm::append_range(Into.Variables,
                     llvm::make_first_range(Into.VariablesByName));
  return Error::success();
}

Error readObject(CodeObject &Into) {
  Expected<ELFImage> Object = ELFImage::read(Into.Code);
  if (!Object)
    return Object.takeError();
  const Elf64_Ehdr &Header = Object->Header;
  if (Header.e_ident[EI_OSABI] != ELFOSABI_AMDGPU_HSA)
    return badImage("the code object is not for amdgcn-amd-amdhsa");
  if (Header.e_type != ET_DYN)
    return badImage(
        "the code object is not linked; link it with ld.lld -shared");
  if (Header.e_version != EV_CURRENT || Header.e_shstrndx == 0 ||
      Header.e_shstrndx >= Header.e_shnum)
    return damagedObject("its header makes no sense");
  Into.Version = Header.e_ident[EI_ABIVERSION] + 2;
  if (Into.Version < 4 || Into.Version > 6)
    return badImage("the code object has version {0}, but this library reads "
                    "versions 4 to 6",
                    Into.Version);
  Into.Id = TargetId::fromELFFlags(Header.e_flags);
  if (Error Err = readSections(*Object, Into))
    return llvm::make_error<OffloadError>(
        takeDetails(std::move(Err), OL_ERRC_INVALID_BINARY));
  Into.Target = Into.Id.name();
  return readSymbols(*Object, Into);
}

} // namespace

bool CodeObject::recognizes(StringRef Bytes) {
  return ELFImage::machineOf(Bytes) == EM_AMDGPU || isBundle(Bytes);
}

Expected<std::vector<CodeObject>> CodeObject::readAll(StringRef Bytes) {
  std::vector<CodeObject> All(1);
  All.front().Code = Bytes;
  if (isBundle(Bytes))
    if (Error Err = unpackBundle(Bytes).moveInto(All))
      return Err;
  for (CodeObject &Object : All)
    if (Error Err = readObject(Object))
      return Err;
  return All;
}

unsigned CodeObject::rankOf(const TargetId &Built, const ImageTarget &Target) {
  return Built.isGeneric() && !Target.TakesPortableCode
             ? 0
             : Built.rankOn(TargetId::parse(Target.Processor));
}

Expected<std::vector<CodeObject>>
CodeObject::readSuitable(StringRef Bytes, const ImageTarget &Target,
                         size_t Most) {
  Expected<std::vector<CodeObject>> All = readAll(Bytes);
  if (!All)
    return All.takeError();
  for (CodeObject &Object : *All)
    Object.Rank = rankOf(Object.Id, Target);
  std::ranges::sort(*All, std::greater(), &Image::Rank);
  if (All->front().Rank != 0) {
    while (All->size() > Most || All->back().Rank == 0)
      All->pop_back();
    return All;
  }
  std::vector<std::string> Names;
  for (const CodeObject &Object : *All) {
    if (Object.Id.rankOn(TargetId::parse(Target.Processor)) != 0)
      return badImage("it is for {0}, which this ROCr is too old to load",
                      Object.Target);
    Names.push_back(Object.Target);
  }
  return badImage("it is for {0}, but the GPU is {1}", llvm::join(Names, ", "),
                  Target.Processor);
}

unsigned CodeObject::rankBitcode(StringRef Processor,
                                 const ImageTarget &Target) {
  if (!Processor.starts_with("gfx"))
    return 1;
  return 2 *
         TargetId::parse(Processor).rankOn(TargetId::parse(Target.Processor));
}

} // namespace offload::amdgpu
