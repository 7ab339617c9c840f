// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The fake's native binaries have the outline of Intel's, and SPIR-V for code.

#include "Kernels.h"
#include "image/ELFImage.h"

#include <cstring>

namespace fakeze {
namespace {

using namespace llvm::ELF;

constexpr const char *CodeSection = ".text.simulated";

template <typename T> std::string bytesOf(const T &Value) {
  return {reinterpret_cast<const char *>(&Value), sizeof(T)};
}

} // namespace

std::string nativeBinaryOf(const Module &Source) {
  std::string File(sizeof(Elf64_Ehdr), '\0'), Names(1, '\0');
  std::vector<Elf64_Shdr> Sections(1);
  const auto AddName = [&](std::string_view Name) {
    Names.append(Name).push_back('\0');
    return Elf64_Word(Names.size() - Name.size() - 1);
  };
  const auto AddSection = [&](const char *Name, Elf64_Word Type,
                              const std::string &Bytes) {
    const Elf64_Word Named = AddName(Name);
    Sections.push_back({Named, Type, 0, 0, File.size(), Bytes.size()});
    File += Bytes;
    File.resize(llvm::alignTo(File.size(), 8));
    return Elf64_Half(Sections.size() - 1);
  };

  AddSection(CodeSection, SHT_PROGBITS, Source.Code);
  if (Source.Options.find("-exclude-ir-from-zebin") == std::string::npos)
    AddSection(".spv", SHT_PROGBITS, Source.Code);
  const Elf64_Half Data = AddSection(".bss.global", SHT_NOBITS, "");
  std::string Symbols = bytesOf(Elf64_Sym{});
  for (const auto &Each : Source.Read.Variables) {
    if (Each.Name.empty())
      continue;
    Symbols +=
        bytesOf(Elf64_Sym{AddName(Each.Name), STB_GLOBAL << 4 | STT_OBJECT, 0,
                          Data, Sections[Data].sh_size, Each.Size});
    Sections[Data].sh_size += Each.Size;
  }
  const Elf64_Half Table = AddSection(".symtab", SHT_SYMTAB, Symbols);
  const Elf64_Half Strings = AddSection(".strtab", SHT_STRTAB, Names);
  Sections[Table].sh_entsize = sizeof(Elf64_Sym);
  Sections[Table].sh_link = Strings;

  Elf64_Ehdr Header = {
      {0x7F, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
      ET_REL,
      EM_INTELGT,
      EV_CURRENT};
  Header.e_shoff = File.size();
  Header.e_ehsize = sizeof(Header);
  Header.e_shentsize = sizeof(Elf64_Shdr);
  Header.e_shnum = Sections.size();
  Header.e_shstrndx = Strings;
  for (const Elf64_Shdr &Each : Sections)
    File += bytesOf(Each);
  return File.replace(0, sizeof(Header), bytesOf(Header));
}

std::string_view codeInNativeBinary(std::string_view Binary) {
  const auto Read =
      llvm::expectedToStdOptional(offload::ELFImage::read(Binary));
  const auto *Code = Read ? Read->findSection(CodeSection) : nullptr;
  return Code ? Code->Bytes : "";
}

} // namespace fakeze
