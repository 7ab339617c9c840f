// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Gathers the copies and waits of one pass over the mapping table.

#ifndef OFFLOAD_ADAPTERS_OPENMP_PLANNER_H
#define OFFLOAD_ADAPTERS_OPENMP_PLANNER_H

#include "Mapping.h"
#include "StridedSection.h"

namespace offload::openmp {

class Planner {
public:
  explicit Planner(const Construct &Owner) : Owner(Owner) {}

  /// Of as much of the range as the mapping holds.
  void copy(bool IsUpload, const Mapping &Data, Address Begin, Address End);
  void copy(bool IsUpload, const Mapping &Data, const StridedSection &Section);

  void await(const std::shared_ptr<Milestone> &Earlier);
  void await(const Milestones &Earlier);
  /// Has whoever awaits \p List await this plan.
  void joinIn(Milestones &List);
  const std::shared_ptr<Milestone> &milestone();

  /// Joins adjacent copies. The table must still be locked.
  Plan take();

private:
  struct Range {
    bool IsUpload;
    const Mapping *Data;
    Address Begin;
    Address End;
  };

  const Construct &Owner;
  std::vector<Range> Ranges;
  Plan Made;
};

} // namespace offload::openmp

#endif // OFFLOAD_ADAPTERS_OPENMP_PLANNER_H
