// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A driver's registered memory, which is mapped or else imported.
//
// A mapping is a host allocation at the same address. The specification forbids
// mappings that overlap, so each page is mapped once, in a context of its own.
// Intel's driver maps it for that context's first GPU alone.
//
// An import serves every GPU, but at another address, which the driver puts in
// the place of the pointers that it sees.

#ifndef OFFLOAD_LEVEL_ZERO_ZEPINS_H
#define OFFLOAD_LEVEL_ZERO_ZEPINS_H

#include "level_zero/ZeDriver.h"

namespace offload {

class ZePins {
public:
  explicit ZePins(ZeDriver &Driver) : Driver(Driver), Ze(Driver.Ze) {}
  ~ZePins();

  /// Unless \p IsOptional is set, it fails if the driver has neither way.
  Error pin(ze_device_handle_t User, void *Address, size_t Size,
            bool IsOptional);
  Error unpin(void *Address);
  bool serves(ze_device_handle_t User, const void *Address);
  /// Refuses pointers to registered memory that the kernel would fault on.
  Error checkArguments(ze_device_handle_t User, const KernelInfoTy &Kernel,
                       const LaunchTy &Launch) {
    return LLVM_LIKELY(!Any.load(std::memory_order_acquire))
               ? Error::success()
               : checkEachArgument(User, Kernel, Launch);
  }

  /// Rises whenever a mapping comes or goes.
  uint64_t numChanges() const { return NumChanges; }

  /// How much of a range lies in one allocation, as one command needs.
  size_t wholePart(const void *Address, size_t Size) {
    return LLVM_LIKELY(!Any.load(std::memory_order_acquire))
               ? Size
               : findWholePart(uintptr_t(Address), Size);
  }

private:
  struct Mapping {
    size_t Size = 0;
    /// Null for an import.
    ze_device_handle_t User = nullptr;
    unsigned NumRanges = 0;
  };

  enum class Way : uint8_t { None, Map, Import };
  using CutList = llvm::SmallVector<uintptr_t, 4>;

  Way chooseWay(ze_device_handle_t User);
  bool freesMappings(ze_device_handle_t User);
  CutList cutsOf(uintptr_t Start, size_t Size) const;
  std::optional<Mapping> mappingAt(uintptr_t Address);
  Error checkEachArgument(ze_device_handle_t User, const KernelInfoTy &Kernel,
                          const LaunchTy &Launch);
  size_t findWholePart(uintptr_t Start, size_t Size);
  Error map(ze_device_handle_t User, uintptr_t Start, size_t Size);
  Error unmap(ze_device_handle_t User, uintptr_t Start);
  Error retain(ze_device_handle_t User, uintptr_t Start, size_t Size);
  Error release(ArrayRef<uintptr_t> Cuts);

  ZeDriver &Driver;
  const ZeLoader &Ze;
  /// Held across the driver's calls. It guards all up to MapLock.
  Mutex<Rank::PluginSetup> ChangeLock;
  Way Chosen = Way::None;
  ze_result_t (*Import)(ze_driver_handle_t, void *, size_t) = nullptr;
  ze_result_t (*ReleaseImport)(ze_driver_handle_t, void *) = nullptr;
  std::map<ze_device_handle_t, ze_context_handle_t> Contexts;
  /// The size of each pinned range, by its start, once for each GPU.
  std::multimap<uintptr_t, size_t> Pinned;
  /// Also guards changes of the next.
  Mutex<Rank::Table, std::shared_mutex> MapLock;
  std::map<uintptr_t, Mapping> Mappings;
  std::atomic<bool> Any = false;
  std::atomic<uint64_t> NumChanges = 0;
};

} // namespace offload

#endif // OFFLOAD_LEVEL_ZERO_ZEPINS_H
