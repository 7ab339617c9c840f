// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Works out what kind of memory a caller's range is, and checks its bounds.

#ifndef OFFLOAD_COMMAND_LOCATION_H
#define OFFLOAD_COMMAND_LOCATION_H

#include "memory/BlockWatches.h"
#include "memory/Registrations.h"
#include "program/Program.h"

namespace offload {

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
    Pageable, ///< No driver knows it.
    Pinned,
    Managed,
    Device,
  };

  Location at(const Pieces::Piece &Part) const {
    Location Moved = *this;
    Moved.Address += Part.offset(Pitches);
    Moved.Mapped += Part.offset(Pitches);
    return Moved;
  }

  bool isOnHost() const { return Where <= Kind::Pinned; }
  /// Ordinary memory of the caller's, which it expects no device to use.
  bool isCallers() const { return Where <= Kind::Pageable && !Pool; }
  /// Whether it stays what it is for as long as it exists, as registered memory
  /// does not.
  bool isFixed() const {
    return Where == Kind::Device || (Pool && Dev == &Pool->Dev);
  }
  /// Whether the queues of a device in a context can copy it without our help.
  bool isNativeTo(const Device &User, const ContextBase *Within) const;

  MemoryEndTy asEndFor(const Device &User) const {
    if (!Dev || !Dev->sharesDriverWith(User))
      return {Address, nullptr, Pitches};
    return {Mapped, isOnHost() ? nullptr : Dev->Native.get(), Pitches};
  }

  char *Address;
  /// Where devices see it, which may differ for registered memory.
  char *Mapped;
  Kind Where;
  /// Drivers refuse such a range, even on their path for pageable memory.
  bool PartlyRegistered = false;
  bool IsStaging = false;
  /// A GPU whose driver knows it; for device memory, the one that has it.
  Device *Dev = nullptr;
  /// Null unless we allocated it.
  BlockPool *Pool = nullptr;
  /// The only context whose queues can use it; null if any can.
  ContextBase *Scope = nullptr;
  PitchesTy Pitches = {};
};

/// All that the library knows of addresses.
class Locator {
public:
  /// Refuses a range that overruns, or lies in freed memory, of ours. Other
  /// memory is taken to be what the caller claims.
  Expected<Location> locate(const MemoryArgument &Given, const ExtentTy &Extent,
                            const char *Role);
  /// Settles an Unasked kind, as \p Dev sees it.
  Error ask(Location &Range, Device &Dev, const ExtentTy &Extent);
  /// Whether the device's driver knows the address and we do not, or it is
  /// registered for other devices alone.
  bool isForeign(const char *Address, Device &Dev);
  /// Whether it may be the caller's own memory, for a device that reaches such.
  bool mayBePageable(const char *Address, Device &Dev);
  /// Whether the device's kernels can use the range. A null context is any.
  Expected<bool> isAccessible(const void *Address, size_t Size, Device &Dev,
                              const ContextBase *Within);

  Registrations &registrationsOf(const GenericPluginTy &Plugin) {
    return Registered[unsigned(Plugin.Info.Family)];
  }

  AddressMap Addresses;
  BlockWatches Watches;
  ProgramRegistry Programs;

private:
  Registrations Registered[4] = {
      Registrations(Addresses), Registrations(Addresses),
      Registrations(Addresses), Registrations(Addresses)};
};

} // namespace offload

#endif // OFFLOAD_COMMAND_LOCATION_H
