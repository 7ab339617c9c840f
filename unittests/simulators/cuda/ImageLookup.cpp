// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "ImageLookup.h"

#include "Concat.h"
#include "Containers.h"
#include "Limits.h"

#include <cstring>
#include <elf.h>
#include <fcntl.h>
#include <filesystem>
#include <fstream>
#include <link.h>
#include <map>
#include <mutex>
#include <optional>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>
#include <vector>

namespace fs = std::filesystem;

namespace fakecuda {
namespace {

constexpr const char *FatbinMagic = "\x50\xED\x55\xBA";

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
  return std::string_view(Start, sizeof(Start)).starts_with(ContainerMagic) ||
         startsWith(Start, FatbinMagic) ||
         (startsWith(Start, ELFMAG) &&
          readAt<uint16_t>(Start, offsetof(Elf64_Ehdr, e_machine)) == EM_CUDA);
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

std::optional<std::string> searchFolders(std::string_view Image) {
  for (const fs::path &Folder : searchPath()) {
    std::error_code Ignored;
    for (const auto &Entry : fs::directory_iterator(Folder, Ignored)) {
      if (!Entry.is_regular_file(Ignored) || !holdsImages(Entry))
        continue;
      const std::string Bytes = readFile(Entry);
      if (!memmem(Bytes.data(), Bytes.size(), Image.data(), Image.size()))
        continue;
      if (auto Source = sourceInContainer(Bytes, Image))
        return Source;
      if (auto Source = sourceBeside(Entry))
        return Source;
    }
  }
  return std::nullopt;
}

/// The program, and then its shared libraries.
std::vector<fs::path> loadedFiles() {
  // If the loader was started by name, the first is the loader.
  std::vector<fs::path> Files = {
      "/proc/self/exe", reinterpret_cast<const char *>(getauxval(AT_EXECFN))};
  dl_iterate_phdr(
      [](dl_phdr_info *Loaded, size_t, void *List) {
        static_cast<decltype(Files) *>(List)->emplace_back(Loaded->dlpi_name);
        return 0;
      },
      &Files);
  return Files;
}

/// Maps the file anew, since a sanitizer guards the gaps in the loaded copy.
std::optional<std::string> sourceEmbeddedIn(const fs::path &Path,
                                            std::string_view Image) {
  const int File = open(Path.c_str(), O_RDONLY | O_CLOEXEC);
  if (File < 0)
    return std::nullopt;
  const size_t Size = lseek(File, 0, SEEK_END);
  void *Bytes = mmap(nullptr, Size, PROT_READ, MAP_PRIVATE, File, 0);
  close(File);
  if (Bytes == MAP_FAILED)
    return std::nullopt;
  std::optional<std::string> Source =
      sourceInContainer({static_cast<const char *>(Bytes), Size}, Image);
  munmap(Bytes, Size);
  return Source;
}

std::optional<std::string> searchLoadedFiles(std::string_view Image) {
  for (const fs::path &Path : loadedFiles())
    if (auto Source = sourceEmbeddedIn(Path, Image))
      return Source;
  return std::nullopt;
}

ImageSource sourceOfMachineCode(std::string_view Image) {
  static std::mutex Mutex;
  static auto &Known = *new std::map<std::string, std::string, std::less<>>;
  const std::lock_guard Held(Mutex);
  if (auto Found = Known.find(Image); Found != Known.end())
    return {CUDA_SUCCESS, Found->second};
  std::optional<std::string> Source = searchFolders(Image);
  if (!Source)
    Source = searchLoadedFiles(Image);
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
