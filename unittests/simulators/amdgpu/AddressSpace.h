// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The GPUs' page tables. Device memory lies elsewhere than its addresses say,
// so the host crashes if it follows one.

#ifndef OFFLOAD_UNITTESTS_SIMULATORS_AMDGPU_ADDRESSSPACE_H
#define OFFLOAD_UNITTESTS_SIMULATORS_AMDGPU_ADDRESSSPACE_H

#include "Topology.h"

#include <atomic>
#include <linux/kfd_ioctl.h>
#include <map>
#include <memory>
#include <mutex>
#include <span>

namespace fake_kfd {

struct Allocation {
  ~Allocation();

  uint64_t Address, Size;
  uint32_t Flags;
  unsigned Gpu;
  char *Bytes = nullptr;
  /// Where it lies in the render nodes' file, if the host may map it.
  int File = -1;
  uint64_t FileOffset = 0;
  /// A bit for each GPU.
  unsigned MappedOn = 0;
};

/// Its functions give 0 or an errno value.
class AddressSpace {
public:
  AddressSpace();

  int allocate(kfd_ioctl_alloc_memory_of_gpu_args &Args);
  int release(uint64_t Handle);
  int setMapped(uint64_t Handle, std::span<const uint32_t> GpuIds, bool Mapped);
  /// Lets the GPU reach those pages of the process for as long as they exist.
  void share(uint64_t Address, uint64_t Size, unsigned Gpu);
  bool isDeviceMemory(uint64_t Address);
  uint64_t available(unsigned Gpu);
  void limit(unsigned Gpu, uint64_t MoreBytes);

  void noteRingDestroyed(bool Since) { HasDestroyedRing = Since; }

  /// What each render node opens.
  const int File;

private:
  friend class MemoryView;

  /// With the lock held.
  std::shared_ptr<Allocation> allocationAt(uint64_t Address) const;
  bool isShared(uint64_t Address, uint64_t Size, unsigned Gpu) const;

  std::mutex Lock;
  /// By address, which is also the handle.
  std::map<uint64_t, std::shared_ptr<Allocation>> Allocations;
  /// From the start of each range that was shared to its end. None touch.
  std::map<uint64_t, uint64_t> Shared[NumGpus];
  const Sharing Reach = sharing();
  uint64_t NextFileOffset = 0;
  uint64_t Used[NumGpus] = {};
  uint64_t Capacity[NumGpus];
  std::atomic<uint64_t> Unmappings = 0;
  /// Since ROCr started.
  std::atomic<bool> HasDestroyedRing = false;
};

/// What one GPU can reach, with the latest answers kept. For one thread.
class MemoryView {
public:
  MemoryView(AddressSpace &Space, unsigned Gpu) : Space(Space), Gpu(Gpu) {}

  /// Null unless the whole range is mapped.
  char *find(uint64_t Address, uint64_t Size) {
    if (Space.Unmappings.load(std::memory_order_relaxed) == KnownUnmappings)
      for (const Entry &Each : Entries)
        if (const uint64_t Offset = Address - Each.Address;
            Offset < Each.Size && Size <= Each.Size - Offset)
          return Each.Bytes + Offset;
    return lookUp(Address, Size);
  }
  /// Lets freed memory go.
  void forget();

private:
  struct Entry {
    uint64_t Address = 0, Size = 0;
    char *Bytes = nullptr;
    std::shared_ptr<Allocation> Kept;
  };

  char *lookUp(uint64_t Address, uint64_t Size);

  AddressSpace &Space;
  const unsigned Gpu;
  uint64_t KnownUnmappings = 0;
  Entry Entries[4];
  unsigned NextEntry = 0;
};

/// Whether every page is the process's.
bool isMapped(uint64_t Address, uint64_t Size);

/// A sparse file in memory, large enough for any offset that is handed out.
int makeSparseFile(const char *Name);

} // namespace fake_kfd

#endif // OFFLOAD_UNITTESTS_SIMULATORS_AMDGPU_ADDRESSSPACE_H
