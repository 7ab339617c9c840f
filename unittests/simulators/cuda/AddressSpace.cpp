// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "AddressSpace.h"

#include <cstring>
#include <sys/mman.h>

namespace fakecuda {
namespace {

/// Device memory gets no more alignment than the documentation promises.
constexpr size_t DeviceMisalignment = 256;
/// Fresh memory is not zero. Only its start, to leave the rest uncommitted.
constexpr size_t JunkSize = 16 << 10;

uint8_t *mapPages(size_t Size, int Protection) {
  void *Pages = mmap(nullptr, Size, Protection,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return Pages == MAP_FAILED ? nullptr : static_cast<uint8_t *>(Pages);
}

} // namespace

AllocationRef Allocation::create(MemoryKind Kind, Gpu &Owner, size_t Size) {
  uint8_t *Bytes = mapPages(Size, PROT_READ | PROT_WRITE);
  if (!Bytes)
    return nullptr;
  std::memset(Bytes, 0xCD, std::min(Size, JunkSize));
  auto Memory = std::make_shared<Allocation>(
      Kind, Owner, Region{reinterpret_cast<uint64_t>(Bytes), Size, Bytes});
  if (!Memory->isOnGpu())
    return Memory;
  uint8_t *Reserved = mapPages(Size + DeviceMisalignment, PROT_NONE);
  if (!Reserved)
    return nullptr;
  Memory->Address = reinterpret_cast<uint64_t>(Reserved) + DeviceMisalignment;
  return Memory;
}

Allocation::~Allocation() {
  if (Kind != MemoryKind::Registered)
    munmap(Bytes, Size);
  if (Address != reinterpret_cast<uint64_t>(Bytes))
    munmap(reinterpret_cast<void *>(Address - DeviceMisalignment),
           Size + DeviceMisalignment);
}

AllocationRef AddressSpace::find(uint64_t Address, size_t Size) const {
  auto After = Ranges.upper_bound(Address);
  if (After != Ranges.begin() && std::prev(After)->second->covers(Address, 1))
    return std::prev(After)->second;
  if (After != Ranges.end() && After->first - Address < Size)
    return After->second;
  return nullptr;
}

size_t AddressSpace::bytesOn(const Gpu &Owner) const {
  return sum([&](const Allocation &Memory) {
    return Memory.isOnGpu() && &Memory.Owner == &Owner ? Memory.Size : 0;
  });
}

size_t AddressSpace::bytesOffGpus() const {
  return sum([](const Allocation &Memory) {
    return Memory.isOnGpu() ? 0 : Memory.Size;
  });
}

} // namespace fakecuda
