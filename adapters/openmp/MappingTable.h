// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A device's data environment: OpenMP's rules for map and motion clauses.

#ifndef OFFLOAD_ADAPTERS_OPENMP_MAPPINGTABLE_H
#define OFFLOAD_ADAPTERS_OPENMP_MAPPINGTABLE_H

#include "Planner.h"

namespace offload::openmp {

/// Each call is atomic. It decides under the lock, and moves no data.
class MappingTable {
public:
  Plan enter(MapItems &Items, const Construct &Owner);
  /// For the items that a target region has entered with.
  Plan leaveRegion(MapItems &Items, const Construct &Owner);
  Plan leave(MapItems &Items, const Construct &Owner);
  Plan update(MapItems &Items, const Construct &Owner);

  /// Adds memory that is not the table's. Fails if the range is mapped in any
  /// other way.
  bool addFixed(Mapping::Kind Is, Address Host, size_t Size, Address Device,
                std::string Name);
  bool removeFixed(Mapping::Kind Is, Address Host);

  /// Gives 0 if the byte is not mapped.
  Address findOnDevice(Address Host);

  /// From now on the device uses the host's memory, but for `close`.
  void shareHostMemory() { SharesHostMemory = true; }
  bool sharesHostMemory() const { return SharesHostMemory; }

private:
  class Pass;

  /// A removed mapping whose last copy to the host may be under way.
  struct Departure {
    Address Begin;
    Address End;
    std::shared_ptr<Milestone> Done;
  };

  /// The first that has a byte of the range; if that is empty, of its address.
  std::shared_ptr<Mapping> findOverlap(Address Begin, Address End) const;
  /// What a pointer with this value is taken to point into.
  std::shared_ptr<Mapping> findTarget(Address Value) const;

  std::atomic<bool> SharesHostMemory = false;
  std::mutex Lock;
  /// By their ends. They do not overlap.
  std::map<Address, std::shared_ptr<Mapping>> Mappings;
  std::vector<Departure> Departures;
  uint64_t NumPasses = 0;
};

} // namespace offload::openmp

#endif // OFFLOAD_ADAPTERS_OPENMP_MAPPINGTABLE_H
