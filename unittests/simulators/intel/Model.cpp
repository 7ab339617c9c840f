// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Model.h"

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <string>

namespace fake_xe {
namespace {

constexpr Model Models[] = {
    {"b580", 0xE20B, 0, {20, 1, 0}, 12, 5, 20, 20, 8, 128, 1, 2, 1, 48, true},
    {"lunar-lake",
     0x64A0,
     4,
     {20, 4, 4},
     0,
     2,
     8,
     8,
     8,
     128,
     1,
     1,
     1,
     48,
     true},
    {"a770", 0x56A0, 8, {}, 16, 8, 32, 32, 16, 64, 1, 1, 1, 48, false},
    {"max", 0x0BDA, 0x2F, {}, 48, 8, 64, 56, 8, 128, 0, 9, 4, 57, true}};

constexpr uint32_t ClockHz = 19'200'000;
constexpr uint64_t SystemMemory = uint64_t{16} << 30;

uint64_t nanoseconds() {
  timespec Now;
  clock_gettime(CLOCK_MONOTONIC_RAW, &Now);
  return Now.tv_sec * uint64_t{1'000'000'000} + Now.tv_nsec;
}

template <typename T> std::string bytesOf(const T &Value) {
  return {reinterpret_cast<const char *>(&Value), sizeof(Value)};
}

/// Each list starts with its length and a word of padding.
template <typename T> std::string listOf(const std::string &Items) {
  return bytesOf(uint64_t{Items.size() / sizeof(T)}) + Items;
}

std::string engines(const Model &Gpu) {
  const uint16_t Classes[][2] = {
      {DRM_XE_ENGINE_CLASS_RENDER, Gpu.RenderEngines},
      {DRM_XE_ENGINE_CLASS_COPY, Gpu.CopyEngines},
      {DRM_XE_ENGINE_CLASS_COMPUTE, Gpu.ComputeEngines}};
  std::string Items;
  for (const auto &[Class, Count] : Classes)
    for (uint16_t Instance = 0; Instance < Count; ++Instance)
      Items += bytesOf(drm_xe_engine{{Class, Instance}});
  return listOf<drm_xe_engine>(Items);
}

std::string memoryRegions(const Model &Gpu) {
  std::string Items = bytesOf(
      drm_xe_mem_region{DRM_XE_MEM_REGION_CLASS_SYSMEM, 0, 4096, SystemMemory});
  if (const uint64_t Size = Gpu.MemoryGiB << 30; Size != 0)
    Items += bytesOf(drm_xe_mem_region{DRM_XE_MEM_REGION_CLASS_VRAM, 1,
                                       64 << 10, Size, 0, Size});
  return listOf<drm_xe_mem_region>(Items);
}

std::string configuration(const Model &Gpu) {
  const bool HasMemory = Gpu.MemoryGiB != 0;
  constexpr uint64_t HighestPriority = 2;
  const uint64_t Values[] = {Gpu.DeviceId | uint64_t{Gpu.Revision} << 16,
                             HasMemory, HasMemory ? 64U << 10 : 4096U,
                             Gpu.AddressBits, HighestPriority};
  return listOf<uint64_t>(bytesOf(Values));
}

std::string tiles(const Model &Gpu) {
  return listOf<drm_xe_gt>(
      bytesOf(drm_xe_gt{.reference_clock = ClockHz,
                        .near_mem_regions = Gpu.MemoryGiB != 0 ? 2U : 1U,
                        .ip_ver_major = Gpu.Version[0],
                        .ip_ver_minor = Gpu.Version[1],
                        .ip_ver_rev = Gpu.Version[2]}));
}

std::string hardwareTable(const Model &Gpu) {
  enum : uint32_t {
    Slices = 1,
    Cores = 2,
    Units = 3,
    Threads = 15,
    LocalMemory = 65
  };
  // A key, the length of its value, and the value.
  const uint32_t Entries[][3] = {{Slices, 1, Gpu.Slices},
                                 {Cores, 1, Gpu.MaxCores},
                                 {Units, 1, Gpu.UnitsPerCore},
                                 {Threads, 1, 8},
                                 {LocalMemory, 1, Gpu.LocalMemoryKiB}};
  return bytesOf(Entries);
}

std::string topology(const Model &Gpu) {
  const auto Mask = [](uint16_t Kind, uint32_t Count) {
    return bytesOf(drm_xe_query_topology_mask{0, Kind, sizeof(uint64_t)}) +
           bytesOf((uint64_t{1} << Count) - 1);
  };
  return Mask(DRM_XE_TOPO_DSS_GEOMETRY,
              Gpu.RenderEngines != 0 ? Gpu.Cores : 0) +
         Mask(DRM_XE_TOPO_DSS_COMPUTE, Gpu.Cores) +
         Mask(DRM_XE_TOPO_EU_PER_DSS, Gpu.UnitsPerCore);
}

std::string clocks(const Model &) {
  return bytesOf(drm_xe_query_engine_cycles{
      .width = 64, .engine_cycles = ticks(), .cpu_timestamp = nanoseconds()});
}

} // namespace

uint64_t ticks() { return nanoseconds() / (1'000'000'000 / ClockHz); }

const Model &Model::chosen() {
  const char *Name = std::getenv("FAKE_XE_MODEL");
  for (const Model &Each : Models)
    if (!Name || Each.Name == Name)
      return Each;
  std::fputs("fake xe: FAKE_XE_MODEL must be b580, lunar-lake, a770 or max\n",
             stderr);
  std::_Exit(2);
}

int Model::answer(drm_xe_device_query &Query) const {
  // In the order of the queries' numbers.
  constexpr std::string (*Answers[])(const Model &) = {
      engines,       memoryRegions, configuration, tiles,
      hardwareTable, topology,      clocks};
  if (Query.query >= std::size(Answers))
    return EINVAL;
  const std::string Bytes = Answers[Query.query](*this);
  if (Query.size == Bytes.size())
    std::memcpy(reinterpret_cast<void *>(Query.data), Bytes.data(),
                Bytes.size());
  else if (Query.size != 0)
    return EINVAL;
  Query.size = Bytes.size();
  return 0;
}

} // namespace fake_xe
