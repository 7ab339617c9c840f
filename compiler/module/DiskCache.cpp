// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Entries hold code that the process will run, so only its user may be able to
// write them. docs/bitcode.md has the format.

#include "module/DiskCache.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/xxhash.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

using namespace llvm;

namespace offload::compiler {
namespace {

constexpr uint32_t EntryVersion = 1;
/// Ends an entry's name. In a draft's, a random number follows it.
constexpr StringRef EntrySuffix = ".olimage";
constexpr uint64_t DiskBlock = 4096;

struct EntryHeader {
  char Magic[4];
  uint32_t Version;
  DiskCache::Key Name;
  uint64_t Size;
  uint64_t Checksum;
};

EntryHeader headerOf(const DiskCache::Key &Name, StringRef Image) {
  return {{'O', 'L', 'C', 'I'},
          EntryVersion,
          Name,
          Image.size(),
          xxh3_64bits(Image)};
}

std::string fileNameOf(const DiskCache::Key &Name) {
  return toHex(Name, /*LowerCase=*/true) + EntrySuffix.str();
}

/// The user may keep other files in the folder.
bool isEntryOrDraft(StringRef FileName) {
  StringRef Digits = FileName.take_while(isHexDigit);
  return Digits.size() == 2 * sizeof(DiskCache::Key) &&
         FileName.drop_front(Digits.size()).starts_with(EntrySuffix);
}

bool isPrivate(const struct stat &Status) {
  return Status.st_uid == geteuid() &&
         (Status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

/// All later calls go through the descriptor, so the folder cannot be swapped.
OpenFile openPrivateFolder(const std::string &Path) {
  if (access(Path.c_str(), F_OK) != 0 &&
      sys::fs::create_directories(StringRef(Path).rtrim('/'), true,
                                  sys::fs::owner_all))
    return OpenFile();
  OpenFile Folder(open(Path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  struct stat Status;
  if (!Folder || fstat(Folder.get(), &Status) != 0 || !isPrivate(Status))
    return OpenFile();
  return Folder;
}

/// With a finer clock than the file system's own.
void markUsed(const OpenFile &Entry) {
  timespec Times[2] = {{0, UTIME_OMIT}};
  clock_gettime(CLOCK_REALTIME, &Times[1]);
  futimens(Entry.get(), Times);
}

} // namespace

DiskCache::DiskCache(const std::string &Path, uint64_t Limit)
    : Folder(Path.empty() || Limit == 0 ? OpenFile() : openPrivateFolder(Path)),
      Limit(Limit) {}

std::optional<std::string> DiskCache::find(const Key &Wanted) const {
  // Opening a pipe would otherwise block.
  const OpenFile Entry(openat(Folder.get(), fileNameOf(Wanted).c_str(),
                              O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  struct stat Status;
  EntryHeader Header;
  if (!Entry || fstat(Entry.get(), &Status) != 0 || !S_ISREG(Status.st_mode) ||
      !isPrivate(Status) ||
      pread(Entry.get(), &Header, sizeof(Header), 0) != sizeof(Header) ||
      Header.Size != Status.st_size - sizeof(Header))
    return std::nullopt;
  std::optional<std::string> Image = Entry.readAll();
  if (!Image || bytesOf(Header) !=
                    bytesOf(headerOf(Wanted, Image->erase(0, sizeof(Header)))))
    return std::nullopt;
  markUsed(Entry);
  return Image;
}

void DiskCache::store(const Key &Name, StringRef Image) const {
  uint64_t Random = 0;
  if (alignTo(sizeof(EntryHeader) + Image.size(), DiskBlock) > Limit ||
      getrandom(&Random, sizeof(Random), GRND_NONBLOCK) != sizeof(Random))
    return;
  const std::string Final = fileNameOf(Name);
  const std::string Draft = Final + "." + utohexstr(Random);
  const OpenFile Entry(openat(Folder.get(), Draft.c_str(),
                              O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                              S_IRUSR | S_IWUSR));
  if (!Entry)
    return;
  // There is no fsync: the checksum finds an entry that a power cut has torn.
  const bool Written = Entry.writeAt(0, bytesOf(headerOf(Name, Image))) &&
                       Entry.writeAt(sizeof(EntryHeader), Image);
  markUsed(Entry);
  if (!Written ||
      renameat(Folder.get(), Draft.c_str(), Folder.get(), Final.c_str()) != 0)
    unlinkat(Folder.get(), Draft.c_str(), 0);
  trim();
}

void DiskCache::trim() const {
  dirent **Names = nullptr;
  const int Count = scandirat(
      Folder.get(), ".", &Names,
      [](const dirent *Each) -> int { return isEntryOrDraft(Each->d_name); },
      nullptr);
  struct Found {
    std::pair<time_t, long> LastUse;
    uint64_t Size;
    std::string Name;
  };
  std::vector<Found> Files;
  for (int I = 0; I < Count; ++I) {
    if (struct stat Status; fstatat(Folder.get(), Names[I]->d_name, &Status,
                                    AT_SYMLINK_NOFOLLOW) == 0)
      Files.push_back({{Status.st_mtim.tv_sec, Status.st_mtim.tv_nsec},
                       alignTo(uint64_t(Status.st_size), DiskBlock),
                       Names[I]->d_name});
    std::free(Names[I]);
  }
  std::free(static_cast<void *>(Names));

  std::ranges::sort(Files, std::greater(), &Found::LastUse);
  uint64_t Total = 0;
  for (const Found &Each : Files)
    if ((Total += Each.Size) > Limit)
      unlinkat(Folder.get(), Each.Name.c_str(), 0);
}

} // namespace offload::compiler
