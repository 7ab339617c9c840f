// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Memory.h"

#include <algorithm>
#include <cstdlib>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>
#include <utility>

namespace fake_xe {
namespace {

constexpr uint64_t FileSize = uint64_t{1} << 50, PageSize = 4096;

/// The first page is spare, for the driver's barrier on the bus.
uint64_t takeRange(uint64_t Size) {
  static uint64_t Next = PageSize;
  return std::exchange(Next,
                       Next + (Size + PageSize - 1) / PageSize * PageSize);
}

/// Commands repeat an address's top bit above it, or do not.
uint64_t plain(uint64_t Address) { return Address & ((uint64_t{1} << 48) - 1); }

} // namespace

int bufferFile() {
  static const int File = [] {
    const int Made = memfd_create("fake-xe", MFD_CLOEXEC);
    if (Made < 0 || ftruncate(Made, FileSize) != 0)
      std::abort();
    return Made;
  }();
  return File;
}

Buffer::Buffer(uint64_t Size)
    : Size(Size), FileOffset(takeRange(Size)),
      Bytes(static_cast<char *>(mmap(nullptr, Size, PROT_READ | PROT_WRITE,
                                     MAP_SHARED, bufferFile(),
                                     off_t(FileOffset)))) {}

Buffer::~Buffer() {
  munmap(Bytes, Size);
  fallocate(bufferFile(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
            off_t(FileOffset), off_t(Size));
}

void PageTable::map(uint64_t Address, uint64_t Size, char *Bytes,
                    std::shared_ptr<Buffer> Kept) {
  Ranges[plain(Address)] = {Size, Bytes, std::move(Kept)};
}

void PageTable::unmap(uint64_t Address, uint64_t Size) {
  Ranges.erase(Ranges.lower_bound(plain(Address)),
               Ranges.lower_bound(plain(Address) + Size));
}

bool PageTable::leadsTo(const void *Bytes) const {
  return std::ranges::any_of(Ranges, [&](const auto &Each) {
    return uintptr_t(Bytes) - uintptr_t(Each.second.Bytes) < Each.second.Size;
  });
}

char *PageTable::find(uint64_t Address) const {
  const auto After = Ranges.upper_bound(plain(Address));
  if (After == Ranges.begin())
    return nullptr;
  const auto &[Start, Found] = *std::prev(After);
  const uint64_t Offset = plain(Address) - Start;
  return Offset < Found.Size ? Found.Bytes + Offset : nullptr;
}

} // namespace fake_xe
