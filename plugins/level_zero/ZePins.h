// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Registered memory, which is mapped as host allocations.
//
// The specification forbids mappings that overlap, and says that they share
// their page tables. So each page is mapped once for a driver, in a context of
// its own, and not in every context.

#ifndef OFFLOAD_LEVEL_ZERO_ZEPINS_H
#define OFFLOAD_LEVEL_ZERO_ZEPINS_H

#include "level_zero/ZeDriver.h"

namespace offload {

class ZePins {
public:
  explicit ZePins(const ZeLoader &Ze) : Ze(Ze) {}
  ~ZePins();

  /// Called before any other, for each driver that can map.
  void addDriver(ZeDriver &Driver) { Mappers.push_back({&Driver}); }

  Error pin(void *Address, size_t Size);
  Error unpin(void *Address);
  bool holds(const void *Address);

  /// How much of a range lies in one allocation, as one command needs.
  size_t wholePart(const void *Address, size_t Size) {
    return LLVM_LIKELY(!Any.load(std::memory_order_acquire))
               ? Size
               : findWholePart(uintptr_t(Address), Size);
  }

private:
  struct Mapper {
    ZeDriver *Driver;
    ze_context_handle_t Context = nullptr;
  };

  struct Mapping {
    size_t Size = 0;
    unsigned Users = 0;
  };

  size_t findWholePart(uintptr_t Start, size_t Size);
  Error map(Mapper &With, uintptr_t Start, size_t Size);
  Error unmap(ArrayRef<Mapper> With, uintptr_t Start);
  Error retain(uintptr_t Start, size_t Size);
  Error release(ArrayRef<uintptr_t> Cuts);

  const ZeLoader &Ze;
  /// Held across the driver's calls.
  Mutex<Rank::PluginSetup> ChangeLock;
  std::vector<Mapper> Mappers;
  /// Also guards changes of the next two.
  Mutex<Rank::Table, std::shared_mutex> MapLock;
  std::map<uintptr_t, Mapping> Mappings;
  /// The size of each pinned range, by its start.
  std::map<uintptr_t, size_t> Pinned;
  std::atomic<bool> Any = false;
};

} // namespace offload

#endif // OFFLOAD_LEVEL_ZERO_ZEPINS_H
