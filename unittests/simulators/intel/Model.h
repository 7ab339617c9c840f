// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The GPU that is imitated, and what the kernel driver says about it.

#ifndef OFFLOAD_UNITTESTS_SIMULATORS_INTEL_MODEL_H
#define OFFLOAD_UNITTESTS_SIMULATORS_INTEL_MODEL_H

#include <cstdint>
#include <drm/xe_drm.h>
#include <string_view>

namespace fake_xe {

/// The ids are those of Intel's driver. The rest are values that it accepts.
struct Model {
  /// The one that FAKE_XE_MODEL names.
  static const Model &chosen();

  /// Gives 0 or an errno value.
  int answer(drm_xe_device_query &Query) const;

  std::string_view Name;
  uint16_t DeviceId, Revision, Version[3];
  uint64_t MemoryGiB;
  uint32_t Slices, MaxCores, Cores, UnitsPerCore, LocalMemoryKiB;
  uint16_t RenderEngines, CopyEngines, ComputeEngines;
  unsigned AddressBits;
  bool RecoversFromPageFaults;
};

/// The GPUs' clock.
uint64_t ticks();

} // namespace fake_xe

#endif // OFFLOAD_UNITTESTS_SIMULATORS_INTEL_MODEL_H
