// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The simulated machine, as the kernel driver describes it in sysfs.

#ifndef OFFLOAD_UNITTESTS_SIMULATORS_AMDGPU_TOPOLOGY_H
#define OFFLOAD_UNITTESTS_SIMULATORS_AMDGPU_TOPOLOGY_H

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace fake_kfd {

constexpr unsigned NumGpus = 2;
constexpr unsigned ComputeUnits = 4, SimdsPerUnit = 4, WavesPerSimd = 8;
constexpr uint32_t GroupMemorySize = 64 << 10;
constexpr uint64_t GpuMemorySize = uint64_t{4} << 30;
constexpr unsigned FirstGpuId = 1000, FirstRenderMinor = 128;

constexpr std::string_view TopologyFolder =
    "/sys/devices/virtual/kfd/kfd/topology/";

/// The text of a file, whose path starts below TopologyFolder.
std::optional<std::string> topologyFile(std::string_view Path);

constexpr unsigned Gfx90a = 90010;
/// The GPUs' architecture, as the kernel driver numbers them.
unsigned gfxVersion();
/// Whether the GPUs can reach each other's memory.
bool arePeers();
/// Whether the host can map all of a GPU's memory.
bool hasLargeBar();

/// Whether the GPUs end every kernel at once, without running it.
bool skipKernels();

/// How much of the process's own memory the GPUs reach. Each has what those
/// before it have.
enum class Sharing : uint8_t {
  Locked, ///< What ROCr has locked.
  Hmm,    ///< What it is told of, at the same address.
  Xnack,  ///< All.
  Apu,    ///< All, and it is their own.
};
Sharing sharing();

} // namespace fake_kfd

#endif // OFFLOAD_UNITTESTS_SIMULATORS_AMDGPU_TOPOLOGY_H
