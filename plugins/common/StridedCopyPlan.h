// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// How a GPU launches device_code/StridedCopy.c.

#ifndef OFFLOAD_PLUGINS_COMMON_STRIDEDCOPYPLAN_H
#define OFFLOAD_PLUGINS_COMMON_STRIDEDCOPYPLAN_H

#include "common/PluginInterface.h"

namespace offload {

/// The source's pitches may be 0, to repeat a row.
class StridedCopyPlan {
public:
  StridedCopyPlan(const StridedEndTy &To, const StridedEndTy &From,
                  const ExtentTy &Extent);
  StridedCopyPlan(const StridedCopyPlan &) = delete;

  /// The widest access that every row is aligned for.
  static size_t unitOf(const StridedEndTy &To, const StridedEndTy &From,
                       const ExtentTy &Extent);

  /// Points into the plan.
  LaunchTy Launch = {};

private:
  void *To;
  void *From;
  struct {
    uint64_t ToRow, ToSlice, FromRow, FromSlice;
    /// Width counts units.
    uint64_t Width, Height, Depth;
    /// The logarithm of a unit's size.
    uint32_t UnitShift;
  } Layout = {};
  void *const Args[3] = {static_cast<void *>(&To), static_cast<void *>(&From),
                         &Layout};
  const size_t ArgSizes[3] = {sizeof(To), sizeof(From), sizeof(Layout)};
};

/// GenericQueueTy::repeatRow, for a queue whose strided copies take pitches of
/// 0: two copies at most.
Error repeatRowFromOneSource(GenericQueueTy &Queue, const StridedEndTy &To,
                             const ExtentTy &Extent);

} // namespace offload

#endif // OFFLOAD_PLUGINS_COMMON_STRIDEDCOPYPLAN_H
