// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// How a GPU launches device_code/Fill.c.

#ifndef OFFLOAD_PLUGINS_COMMON_FILLPLAN_H
#define OFFLOAD_PLUGINS_COMMON_FILLPLAN_H

#include "common/PluginInterface.h"

namespace offload {

class FillPlan {
public:
  /// \p Pattern has MaxFillPattern bytes for `fill`, and is null for `repeat`.
  FillPlan(const DeviceInfoTy &Info, void *To, size_t Size, size_t Period,
           void *Pattern);
  FillPlan(const FillPlan &) = delete;

  /// What a work-item stores at once.
  static constexpr size_t WordSize = 16;
  static constexpr uint32_t GroupSize = GenericQueueTy::MaxFillPattern;
  /// Enough to keep the memory busy: a few times what the GPU holds at once.
  static size_t mostItems(const DeviceInfoTy &Info) {
    return 4 * Info.ResidentWarps * Info.Lanes;
  }

  /// Points into the plan.
  LaunchTy Launch = {};

private:
  void *To;
  size_t Size, Period, Stride = 0;
  void *const Args[5];
};

} // namespace offload

#endif // OFFLOAD_PLUGINS_COMMON_FILLPLAN_H
