// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Works out what kind of memory a caller's range is, and checks its bounds.

#ifndef OFFLOAD_CORE_LOCATION_H
#define OFFLOAD_CORE_LOCATION_H

#include "core/Device.h"

namespace offload {

class BlockPool;

/// One side of a copy or a fill, as the caller gave it.
struct MemoryArgument {
  void *Address;
  /// Null for host memory.
  Device *Claimed = nullptr;
  PitchesTy Pitches = {};
};

struct Location {
  enum class Kind : uint8_t {
    Unasked,  ///< Said to be on the host; no driver has been asked yet.
    Pageable, ///< Only the host can reach it.
    Pinned,
    Managed,
    Device,
  };

  /// Refuses a range that overruns, or lies in freed memory, of ours. Other
  /// memory is taken to be what the caller claims.
  static Expected<Location> of(Runtime &Owner, const MemoryArgument &Given,
                               const ExtentTy &Extent, const char *Role);

  /// Settles an Unasked kind, as \p Dev's driver sees it.
  Error ask(Device &Dev, size_t Size);

  Location at(const Pieces::Piece &Part) const {
    Location Moved = *this;
    Moved.Address += Part.offset(Pitches);
    Moved.Mapped += Part.offset(Pitches);
    return Moved;
  }
  bool isOnHost() const { return Where <= Kind::Pinned; }
  /// Whether \p Line can copy it without our help.
  bool isNativeTo(const Queue &Line) const;
  /// The same for the queues of a device in a context.
  bool isNativeTo(const Device &Dev, const Context *Within) const;
  StridedEndTy asEndFor(const Device &Dev) const {
    if (!Home || !Home->sharesDriverWith(Dev))
      return {{Address, nullptr}, Pitches};
    return {{Mapped, isOnHost() ? nullptr : Home->Native.get()}, Pitches};
  }
  /// Whether it stays what it is for as long as it exists, as registered memory
  /// does not.
  bool isFixed() const;

  char *Address;
  /// Where devices see it, which may differ for registered memory.
  char *Mapped;
  Kind Where;
  /// A device whose driver knows it; for device memory, the one that has it.
  Device *Home = nullptr;
  /// Null unless we allocated it.
  BlockPool *Pool = nullptr;
  /// Drivers refuse such a range, even on their path for pageable memory.
  bool PartlyRegistered = false;
  /// The only context whose queues can use it; null if any can.
  Context *Scope = nullptr;
  PitchesTy Pitches = {};
};

/// Runs work on a queue of \p Dev in the context of \p Memory, or failing that
/// in the device's own, and waits for it.
Error runBlockingNear(const Location &Memory, Device &Dev,
                      llvm::function_ref<Error(Queue &)> Submit);

} // namespace offload

#endif // OFFLOAD_CORE_LOCATION_H
