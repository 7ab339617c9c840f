// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A range of the host that has a copy on a device.

#ifndef OFFLOAD_ADAPTERS_OPENMP_MAPPING_H
#define OFFLOAD_ADAPTERS_OPENMP_MAPPING_H

#include "Construct.h"

#include <map>

namespace offload::openmp {

/// Guarded by its table's lock.
struct Mapping {
  enum class Kind {
    /// By a map clause. The others ignore reference counts.
    Counted,
    Declared,
    Associated,
  };

  /// A construct changes a count once, however many of its items lie here.
  struct Count {
    uint64_t Value = 0;
    uint64_t ChangedBy = 0;
  };

  bool contains(Address First, Address Last) const {
    return Begin <= First && Last <= End;
  }
  /// Also for addresses outside the range, such as a section's origin.
  Address onDevice(Address Host) const { return Device + (Host - Begin); }
  bool isUnused() const {
    return Is == Kind::Counted && References.Value == 0 && Holds.Value == 0;
  }

  Kind Is;
  Address Begin;
  Address End;
  /// Pointers from here to Begin belong to it too, as in `map(P[4:4])`.
  Address Origin;
  Address Device;
  std::string Name;
  DeviceMemory Storage;

  uint64_t CreatedBy = 0;
  bool IsRemoved = false;
  Count References;
  /// Those of `ompx_hold`, which `delete` leaves alone.
  Count Holds;

  /// The device's value of each attached pointer, by the pointer's address.
  std::map<Address, Address> Attached;
  /// Its first contents and its attachments, which every user awaits.
  Milestones Arrivals;
  /// Work that holds no reference, which the last copy to the host awaits.
  Milestones Stragglers;
};

} // namespace offload::openmp

#endif // OFFLOAD_ADAPTERS_OPENMP_MAPPING_H
