// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "ImageLookup.h"

#include "Concat.h"
#include "Limits.h"

#include <cstring>
#include <elf.h>
#include <filesystem>
#include <fstream>
#include <map>
#include <mutex>
#include <optional>
#include <vector>

namespace fs = std::filesystem;

namespace fakecuda {
namespace {

constexpr const char *FatbinMagic = "\x50\xED\x55\xBA";
constexpr const char *ContainerMagic = "\x10\xFF\x10\xAD";

bool startsWith(const char *Bytes, const char *Magic) {
  return std::strncmp(Bytes, Magic, std::strlen(Magic)) == 0;
}

template <typename T> T readAt(const char *Bytes, size_t Offset) {
  T Value;
  std::memcpy(&Value, Bytes + Offset, sizeof(T));
  return Value;
}

size_t sizeOfElf(const Elf64_Ehdr &Header) {
  return std::max(Header.e_shoff + Header.e_shnum * Header.e_shentsize,
                  Header.e_phoff + Header.e_phnum * Header.e_phentsize);
}

size_t sizeOfFatbin(const char *Bytes) {
  return readAt<uint16_t>(Bytes, 6) + readAt<uint64_t>(Bytes, 8);
}

unsigned architectureOf(const Elf64_Ehdr &Header) {
  return Header.e_flags >> (Header.e_ident[EI_ABIVERSION] >= 8 ? 8 : 0) & 255;
}

std::string readFile(const fs::path &Path) {
  return concat(std::ifstream(Path, std::ios::binary).rdbuf());
}

bool holdsImages(const fs::path &Path) {
  char Start[EI_NIDENT + 4] = {};
  std::ifstream(Path, std::ios::binary).read(Start, sizeof(Start));
  return startsWith(Start, ContainerMagic) || startsWith(Start, FatbinMagic) ||
         (startsWith(Start, ELFMAG) &&
          readAt<uint16_t>(Start, offsetof(Elf64_Ehdr, e_machine)) == EM_CUDA);
}

/// The PTX in a container of OffloadBinary records, for our GPU if it has that.
std::optional<std::string> sourceInContainer(std::string_view Bytes) {
  constexpr size_t HeaderSize = 32, EntrySize = 40;
  std::optional<std::string> Found;
  const auto WordAt = [&](size_t Offset) {
    return readAt<uint64_t>(&Bytes[Offset], 0);
  };
  while (Bytes.starts_with(ContainerMagic) && Bytes.size() >= HeaderSize) {
    const auto Size = WordAt(8);
    const auto Entry = WordAt(16);
    if (Size > Bytes.size() || Size < EntrySize || Entry > Size - EntrySize)
      break;
    const std::string_view Image =
        Bytes.substr(std::min(WordAt(Entry + 24), Size), WordAt(Entry + 32));
    const size_t Target = Image.find("\n.target sm_");
    if (Target != std::string_view::npos && !Image.starts_with(ELFMAG) &&
        (!Found || Image.substr(Target).starts_with(
                       concat("\n.target sm_", limits::Architecture))))
      Found = Image.substr(0, Image.find('\0'));
    Bytes.remove_prefix(
        std::min(Bytes.find_first_not_of('\0', Size), Bytes.size()));
  }
  return Found;
}

/// For `a.b.cubin` that is `a.b.ptx`, or else `a.ptx`.
std::optional<std::string> sourceBeside(fs::path Path) {
  while (Path.has_extension()) {
    Path.replace_extension();
    if (const fs::path Sibling = Path.string() + ".ptx"; fs::exists(Sibling))
      return readFile(Sibling);
  }
  return std::nullopt;
}

std::vector<fs::path> searchPath() {
  std::vector<fs::path> Folders;
  const char *Setting = std::getenv("FAKE_CUDA_IMAGE_PATH");
  std::istringstream List(Setting ? Setting : "");
  for (std::string Folder; std::getline(List, Folder, ':');)
    Folders.emplace_back(Folder);
  const fs::path Home = fs::read_symlink("/proc/self/exe").parent_path();
  Folders.insert(Folders.end(), {Home / "images", Home, "."});
  return Folders;
}

std::optional<std::string> searchFor(std::string_view Image) {
  for (const fs::path &Folder : searchPath()) {
    std::error_code Ignored;
    for (const auto &Entry : fs::directory_iterator(Folder, Ignored)) {
      if (!Entry.is_regular_file(Ignored) || !holdsImages(Entry))
        continue;
      const std::string Bytes = readFile(Entry);
      if (!memmem(Bytes.data(), Bytes.size(), Image.data(), Image.size()))
        continue;
      if (auto Source = sourceInContainer(Bytes))
        return Source;
      if (auto Source = sourceBeside(Entry))
        return Source;
    }
  }
  return std::nullopt;
}

ImageSource sourceOfMachineCode(std::string_view Image) {
  static std::mutex Mutex;
  static auto &Known = *new std::map<std::string, std::string, std::less<>>;
  const std::lock_guard Held(Mutex);
  if (auto Found = Known.find(Image); Found != Known.end())
    return {CUDA_SUCCESS, Found->second};
  std::optional<std::string> Source = searchFor(Image);
  if (!Source)
    return {CUDA_ERROR_INVALID_IMAGE,
            "the simulator found no PTX for this machine code; add the folder "
            "of its container or .ptx file to FAKE_CUDA_IMAGE_PATH"};
  return {CUDA_SUCCESS, Known.emplace(Image, *Source).first->second};
}

} // namespace

ImageSource findSource(const void *Image) {
  const auto *Bytes = static_cast<const char *>(Image);
  if (startsWith(Bytes, FatbinMagic))
    return sourceOfMachineCode({Bytes, sizeOfFatbin(Bytes)});
  if (!startsWith(Bytes, ELFMAG))
    return {CUDA_SUCCESS, Bytes, /*IsImageItself=*/true};
  const auto Header = readAt<Elf64_Ehdr>(Bytes, 0);
  if (Header.e_machine != EM_CUDA)
    return {CUDA_ERROR_INVALID_IMAGE, "the ELF file is not a cubin"};
  if (architectureOf(Header) != limits::Architecture)
    return {CUDA_ERROR_NO_BINARY_FOR_GPU,
            concat("the cubin is for sm_", architectureOf(Header))};
  return sourceOfMachineCode({Bytes, sizeOfElf(Header)});
}

} // namespace fakecuda
