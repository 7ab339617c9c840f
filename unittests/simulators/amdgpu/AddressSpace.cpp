// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "AddressSpace.h"

#include "Complaints.h"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

namespace fake_kfd {
namespace {

constexpr uint64_t JunkSize = 64 << 10, PageSize = 4096;
constexpr uint32_t Registers =
    KFD_IOC_ALLOC_MEM_FLAGS_DOORBELL | KFD_IOC_ALLOC_MEM_FLAGS_MMIO_REMAP;

bool isOnGpu(const Allocation &Memory) {
  return (Memory.Flags & KFD_IOC_ALLOC_MEM_FLAGS_VRAM) != 0;
}

} // namespace

bool isMapped(uint64_t Address, uint64_t Size) {
  const uint64_t Skipped = Address % PageSize;
  return msync(reinterpret_cast<void *>(Address - Skipped), Size + Skipped,
               MS_ASYNC) == 0;
}

int makeSparseFile(const char *Name) {
  const int File = memfd_create(Name, MFD_CLOEXEC);
  if (File < 0 || ftruncate(File, off_t{1} << 46) != 0)
    stop("cannot make a file in memory");
  return File;
}

Allocation::~Allocation() {
  if (Bytes && (Flags & KFD_IOC_ALLOC_MEM_FLAGS_USERPTR) == 0)
    munmap(Bytes, Size);
  if (File >= 0)
    fallocate(File, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, FileOffset,
              Size);
}

AddressSpace::AddressSpace() : File(makeSparseFile("fake-render-node")) {
  std::ranges::fill(Capacity, GpuMemorySize);
}

int AddressSpace::allocate(kfd_ioctl_alloc_memory_of_gpu_args &Args) {
  const std::shared_ptr<Allocation> Made(new Allocation{
      Args.va_addr, Args.size, Args.flags, Args.gpu_id - FirstGpuId});
  const std::lock_guard Held(Lock);
  if (Made->Gpu >= NumGpus || Allocations.contains(Made->Address))
    return EINVAL;
  if (isOnGpu(*Made) && Used[Made->Gpu] + Args.size > Capacity[Made->Gpu]) {
    if (HasDestroyedRing)
      violate("memory ran out, so ROCr reads the ring that was destroyed");
    return ENOMEM;
  }

  if ((Args.flags & KFD_IOC_ALLOC_MEM_FLAGS_USERPTR) != 0) {
    Made->Bytes = reinterpret_cast<char *>(Args.mmap_offset);
    if (!isMapped(Args.mmap_offset, Args.size))
      return EFAULT;
  } else if ((Args.flags & Registers) != 0) {
    Args.mmap_offset = 0;
  } else {
    Args.mmap_offset = Made->FileOffset = NextFileOffset;
    NextFileOffset += Args.size;
    if (!isOnGpu(*Made) || (Args.flags & KFD_IOC_ALLOC_MEM_FLAGS_PUBLIC) != 0)
      Made->File = File;
    void *Bytes =
        mmap(nullptr, Args.size, PROT_READ | PROT_WRITE,
             Made->File >= 0 ? MAP_SHARED
                             : MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE,
             Made->File, Made->File >= 0 ? Made->FileOffset : 0);
    if (Bytes == MAP_FAILED)
      return ENOMEM;
    Made->Bytes = static_cast<char *>(Bytes);
    if (isOnGpu(*Made)) {
      std::memset(Bytes, 0xA5, std::min(Made->Size, JunkSize));
      Used[Made->Gpu] += Args.size;
    }
  }
  Allocations[Args.handle = Made->Address] = Made;
  return 0;
}

int AddressSpace::release(uint64_t Handle) {
  const std::lock_guard Held(Lock);
  const auto Gone = Allocations.extract(Handle);
  if (!Gone)
    return EINVAL;
  if (isOnGpu(*Gone.mapped()))
    Used[Gone.mapped()->Gpu] -= Gone.mapped()->Size;
  ++Unmappings;
  return 0;
}

int AddressSpace::setMapped(uint64_t Handle, std::span<const uint32_t> GpuIds,
                            bool Mapped) {
  const std::lock_guard Held(Lock);
  const auto Found = Allocations.find(Handle);
  if (Found == Allocations.end())
    return EINVAL;
  Allocation &Memory = *Found->second;
  for (const uint32_t Id : GpuIds) {
    const unsigned Gpu = Id - FirstGpuId;
    if (Gpu >= NumGpus || (isOnGpu(Memory) && Gpu != Memory.Gpu && !arePeers()))
      return EINVAL;
    Memory.MappedOn = (Memory.MappedOn & ~(1U << Gpu)) | Mapped << Gpu;
  }
  Unmappings += !Mapped;
  return 0;
}

void AddressSpace::share(uint64_t Address, uint64_t Size, unsigned Gpu) {
  const std::lock_guard Held(Lock);
  std::map<uint64_t, uint64_t> &Ranges = Shared[Gpu];
  uint64_t End = Address + Size;
  for (auto After = Ranges.upper_bound(End);
       After != Ranges.begin() && std::prev(After)->second >= Address;) {
    const auto Joined = Ranges.extract(std::prev(After));
    Address = std::min(Address, Joined.key());
    End = std::max(End, Joined.mapped());
  }
  Ranges[Address] = End;
}

bool AddressSpace::isShared(uint64_t Address, uint64_t Size,
                            unsigned Gpu) const {
  const auto After = Shared[Gpu].upper_bound(Address);
  return (Reach >= Sharing::Xnack ||
          (After != Shared[Gpu].begin() &&
           Address + Size <= std::prev(After)->second)) &&
         isMapped(Address, Size);
}

std::shared_ptr<Allocation> AddressSpace::allocationAt(uint64_t Address) const {
  const auto After = Allocations.upper_bound(Address);
  if (After == Allocations.begin())
    return nullptr;
  const std::shared_ptr<Allocation> &Found = std::prev(After)->second;
  return Address - Found->Address < Found->Size ? Found : nullptr;
}

bool AddressSpace::isDeviceMemory(uint64_t Address) {
  const std::lock_guard Held(Lock);
  const std::shared_ptr<Allocation> Found = allocationAt(Address);
  return Found && isOnGpu(*Found);
}

uint64_t AddressSpace::available(unsigned Gpu) {
  const std::lock_guard Held(Lock);
  return Capacity[Gpu] - Used[Gpu];
}

void AddressSpace::limit(unsigned Gpu, uint64_t MoreBytes) {
  const std::lock_guard Held(Lock);
  Capacity[Gpu] = Used[Gpu] + std::min(MoreBytes, GpuMemorySize - Used[Gpu]);
}

void MemoryView::forget() {
  if (KnownUnmappings == Space.Unmappings)
    return;
  KnownUnmappings = Space.Unmappings;
  std::ranges::fill(Entries, Entry());
}

char *MemoryView::lookUp(uint64_t Address, uint64_t Size) {
  const std::lock_guard Held(Space.Lock);
  forget();
  const std::shared_ptr<Allocation> Found = Space.allocationAt(Address);
  if (!Found) {
    if (!Space.isShared(Address, Size, Gpu))
      return nullptr;
    const uint64_t Page = Address - Address % PageSize;
    Entries[NextEntry++ % std::size(Entries)] = {
        Page, PageSize, reinterpret_cast<char *>(Page), nullptr};
    return reinterpret_cast<char *>(Address);
  }
  const uint64_t Offset = Address - Found->Address;
  if (!Found->Bytes || (Found->MappedOn >> Gpu & 1) == 0 ||
      Size > Found->Size - Offset)
    return nullptr;
  Entries[NextEntry++ % std::size(Entries)] = {Found->Address, Found->Size,
                                               Found->Bytes, Found};
  return Found->Bytes + Offset;
}

} // namespace fake_kfd
