// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Topology.h"

#include <cstdlib>
#include <initializer_list>

namespace fake_kfd {
namespace {

std::string
lines(std::initializer_list<std::pair<const char *, uint64_t>> Properties) {
  std::string Text;
  for (auto [Name, Value] : Properties)
    Text += Name + (" " + std::to_string(Value)) + "\n";
  return Text;
}

std::string gpuProperties(unsigned Gpu) {
  constexpr unsigned TakesSvmCalls = 1U << 27;
  const unsigned Gfx = gfxVersion();
  return lines(
      {{"simd_count", ComputeUnits * SimdsPerUnit},
       {"mem_banks_count", 1},
       {"io_links_count", arePeers() ? 2 : 1},
       {"p2p_links_count", 0},
       {"caches_count", 1},
       {"simd_id_base", 4096 * (Gpu + 1)},
       {"capability", 41600 | (sharing() >= Sharing::Hmm ? TakesSvmCalls : 0)},
       {"max_waves_per_simd", WavesPerSimd},
       {"lds_size_in_kb", GroupMemorySize >> 10},
       {"wave_front_size", Gfx < 100000 ? 64 : 32},
       {"array_count", 1},
       {"simd_arrays_per_engine", 1},
       {"cu_per_simd_array", ComputeUnits},
       {"simd_per_cu", SimdsPerUnit},
       {"max_slots_scratch_cu", 32},
       {"gfx_target_version", Gfx},
       {"vendor_id", 0x1002},
       // ROCr goes by the version only if it does not know this.
       {"device_id", Gfx == Gfx90a ? 0x740F : 0x7FFF},
       {"location_id", 256 * (Gpu + 1)},
       {"drm_render_minor", FirstRenderMinor + Gpu},
       {"num_sdma_engines", 2},
       {"num_sdma_queues_per_engine", 8},
       {"num_cp_queues", 24},
       {"max_engine_clk_fcompute", 1700},
       {"fw_version", 78},
       {"sdma_fw_version", 8},
       {"unique_id", 0xFA4E0000 + Gpu},
       {"num_xcc", 1}});
}

std::string link(unsigned From, unsigned To) {
  constexpr unsigned PciExpress = 2, IsEnabled = 1, LacksAtomics = 12;
  return lines(
      {{"type", PciExpress},
       {"node_from", From},
       {"node_to", To},
       {"weight", From == 0 || To == 0 ? 20 : 40},
       {"flags",
        IsEnabled | (std::getenv("FAKE_KFD_NO_ATOMICS") ? LacksAtomics : 0)}});
}

/// Node 0 is the CPU.
std::optional<std::string> nodeFile(unsigned Node, std::string_view Path) {
  // The CPU can map the first kind of a GPU's heap.
  const unsigned SystemHeap = 0, GpuHeap = hasLargeBar() ? 1 : 2;
  const bool IsGpu = Node != 0;
  if (Path == "gpu_id")
    return std::to_string(IsGpu ? FirstGpuId + Node - 1 : 0);
  if (Path == "properties" && IsGpu)
    return gpuProperties(Node - 1);
  if (Path == "properties")
    return lines({{"cpu_cores_count", 1},
                  {"mem_banks_count", 1},
                  // A link to a GPU would say that the CPU can map its memory.
                  {"io_links_count", hasLargeBar() ? NumGpus : 0},
                  {"p2p_links_count", 0},
                  {"max_engine_clk_ccompute", 2000}});
  if (Path == "mem_banks/0/properties")
    return lines({{"heap_type", IsGpu ? GpuHeap : SystemHeap},
                  {"size_in_bytes", (IsGpu ? 1 : 4) * GpuMemorySize},
                  {"width", 4096},
                  {"mem_clk_max", 1600}});
  if (constexpr unsigned DataOfAUnit = 9; Path == "caches/0/properties")
    return lines({{"processor_id_low", 4096 * Node},
                  {"level", 1},
                  {"size", 16},
                  {"cache_line_size", 64},
                  {"type", DataOfAUnit}});
  if (Path == "io_links/0/properties")
    return link(Node, IsGpu ? 0 : 1);
  if (Path == "io_links/1/properties")
    return link(Node, IsGpu ? 3 - Node : 2);
  return std::nullopt;
}

} // namespace

unsigned gfxVersion() {
  const char *Version = std::getenv("FAKE_KFD_GFX_VERSION");
  return Version ? std::strtoul(Version, nullptr, 10) : Gfx90a;
}

bool arePeers() { return !std::getenv("FAKE_KFD_NO_PEERS"); }

bool hasLargeBar() { return std::getenv("FAKE_KFD_LARGE_BAR") != nullptr; }

bool skipKernels() { return std::getenv("FAKE_KFD_SKIP_KERNELS") != nullptr; }

Sharing sharing() {
  const char *Setting = std::getenv("FAKE_KFD_SHARING");
  const std::string_view Name = Setting ? Setting : "";
  return Name == "apu"     ? Sharing::Apu
         : Name == "xnack" ? Sharing::Xnack
         : Name == "hmm"   ? Sharing::Hmm
                           : Sharing::Locked;
}

std::optional<std::string> topologyFile(std::string_view Path) {
  if (Path == "generation_id")
    return "1";
  if (Path == "system_properties")
    return lines(
        {{"platform_oem", 0}, {"platform_id", 0}, {"platform_rev", 0}});
  for (unsigned Node = 0; Node <= NumGpus; ++Node)
    if (const std::string Folder = "nodes/" + std::to_string(Node) + "/";
        Path.starts_with(Folder))
      return nodeFile(Node, Path.substr(Folder.size()));
  return std::nullopt;
}

} // namespace fake_kfd
