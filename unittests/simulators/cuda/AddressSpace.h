// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The memory that the driver knows of.

#ifndef OFFLOAD_UNITTESTS_SIMULATORS_CUDA_ADDRESSSPACE_H
#define OFFLOAD_UNITTESTS_SIMULATORS_CUDA_ADDRESSSPACE_H

#include "ptx/Program.h"

#include <memory>

namespace fakecuda {

class Gpu;

enum class MemoryKind { Device, Variable, Managed, Pinned, Registered };

/// The address of a GPU's own memory is reserved but not mapped, so that host
/// code that touches it crashes. The bytes are kept elsewhere.
class Allocation : public ptx::Region {
public:
  /// Gives null if the system has no room.
  static std::shared_ptr<Allocation> create(MemoryKind Kind, Gpu &Owner,
                                            size_t Size);
  Allocation(MemoryKind Kind, Gpu &Owner, Region Range)
      : Region(Range), Kind(Kind), Owner(Owner) {}
  Allocation(const Allocation &) = delete;
  ~Allocation();

  bool isOnGpu() const {
    return Kind == MemoryKind::Device || Kind == MemoryKind::Variable;
  }
  bool isOnHost() const {
    return Kind == MemoryKind::Pinned || Kind == MemoryKind::Registered;
  }
  bool covers(uint64_t Begin, size_t Length) const {
    return Begin - Address < Size && Length <= Size - (Begin - Address);
  }

  const MemoryKind Kind;
  Gpu &Owner;
};

using AllocationRef = std::shared_ptr<Allocation>;

class AddressSpace {
public:
  void add(const AllocationRef &Memory) { Ranges[Memory->Address] = Memory; }
  void remove(uint64_t Address) { Ranges.erase(Address); }
  /// Some allocation that overlaps the range, or null.
  AllocationRef find(uint64_t Address, size_t Size = 1) const;

  template <typename Fn> size_t removeIf(Fn Matches) {
    return std::erase_if(Ranges,
                         [&](auto &Entry) { return Matches(*Entry.second); });
  }
  template <typename Fn> size_t sum(Fn AmountOf) const {
    size_t Total = 0;
    for (const auto &[Address, Memory] : Ranges)
      Total += AmountOf(*Memory);
    return Total;
  }
  size_t bytesOn(const Gpu &Owner) const;
  size_t bytesOffGpus() const;

private:
  std::map<uint64_t, AllocationRef> Ranges;
};

} // namespace fakecuda

#endif // OFFLOAD_UNITTESTS_SIMULATORS_CUDA_ADDRESSSPACE_H
