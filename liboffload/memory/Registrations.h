// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The ranges of host memory that are registered with a platform.

#ifndef OFFLOAD_MEMORY_REGISTRATIONS_H
#define OFFLOAD_MEMORY_REGISTRATIONS_H

#include "memory/BlockPool.h"

#include "llvm/ADT/DenseMap.h"

#include <map>

namespace offload {

/// A range is pinned once for the whole platform, unless its devices pin only
/// for themselves, and counted for each device.
class Registrations {
public:
  explicit Registrations(const AddressMap &Addresses) : Addresses(Addresses) {}

  struct Overlap {
    /// Some of the range is registered.
    bool Any = false;
    /// Where the device sees it, if one registration holds all of it.
    void *Mapped = nullptr;
  };

  /// Gives the address at which the device sees the range, or null if it is not
  /// pinned and \p Pin is not set.
  Expected<void *> add(Device &Dev, void *Address, size_t Size, bool Pin);
  /// Takes the host's address or the device's.
  Error remove(Device &Dev, void *Address, bool MustExist);
  Error removeAll();

  bool empty() const { return NumRanges == 0; }
  Overlap find(const void *Address, size_t Size, const Device &User) {
    return empty() ? Overlap() : findOverlap(uintptr_t(Address), Size, &User);
  }

private:
  struct Range {
    bool isPinnedFor(const Device &User) const {
      return PinnedBy.empty() || llvm::is_contained(PinnedBy, &User) ||
             !(User.Info.PinsForItself || PinnedBy.front()->Info.PinsForItself);
    }

    size_t Size;
    uintptr_t Mapped;
    /// Empty if the driver had it pinned already.
    llvm::SmallVector<Device *, 1> PinnedBy;
    llvm::SmallDenseMap<Device *, uint64_t, 2> Counts{};
  };
  using RangeMap = std::map<uintptr_t, Range>;

  RangeMap::iterator firstOverlapping(uintptr_t Start, size_t Size);
  /// A null \p User is whichever device has pinned it.
  Overlap findOverlap(uintptr_t Start, size_t Size, const Device *User);
  Error pinForAnother(Device &Dev, uintptr_t Start, Range &Known);
  Expected<std::optional<Range>> pinNew(Device &Dev, void *Address, size_t Size,
                                        bool Pin);
  Error erase(RangeMap::iterator Erased);

  const AddressMap &Addresses;
  /// Held through a whole change, with its driver calls.
  Mutex<Rank::Registration> ChangeLock;
  /// Held to change the map's shape, or to read it without ChangeLock.
  Mutex<Rank::Table, SpinLock> MapLock;
  RangeMap Ranges;
  std::atomic<size_t> NumRanges = 0;
};

} // namespace offload

#endif // OFFLOAD_MEMORY_REGISTRATIONS_H
