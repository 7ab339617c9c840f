// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "amdgpu/AMDGPUKernel.h"

#include <cstring>
#include <hsa/amd_hsa_queue.h>

namespace offload::amdgpu {
namespace {

/// For each work-item of a kernel that recurses or calls through pointers.
constexpr uint64_t DefaultStackSize = 16 << 10;
/// A compute unit has this many barriers.
constexpr uint32_t MaxGroupsOfSeveralWaves = 16;
/// The address space that ROCr has for scratch memory, less the most that a
/// ring keeps between launches; and what it lets all rings keep.
constexpr uint64_t MaxScratch = uint64_t(4096 - 140) << 20,
                   MuchScratch = uint64_t(512) << 20;
constexpr uint32_t ScratchWavesPerUnit = 32;

/// What HIP's cooperative groups know of a launch on one GPU.
struct GridState {
  uint64_t OtherGrids = 0;
  uint32_t Index = 0, NumGrids = 1;
  uint64_t ItemsBefore = 0, Items;
  uint32_t Barrier[2] = {}, NumGroups;
};

/// What COMPUTE_TMPRING_SIZE.WAVESIZE can hold, and ROCr takes.
uint64_t maxScratchPerWave(const TargetId &Target) {
  return Target.generation() >= 11 ? 32764 * 256 : 8191 * 1024;
}

uint32_t groupMemoryGranule(const TargetId &Target, uint64_t Available) {
  if (Available > (64 << 10))
    return 1280;
  return Target.generation() >= 10 && Target.Processor >= "gfx1030" ? 1024
                                                                    : 512;
}

template <typename T> void put(char *Place, T Value) {
  std::memcpy(Place, &Value, sizeof(T));
}

} // namespace

Expected<std::unique_ptr<GenericKernelTy>> AMDGPUKernelTy::create(
    const Agent &GPU, const DeviceInfoTy &Device, const KernelRecord &Record,
    hsa_executable_symbol_t Symbol, HostCalls::Addresses Services) {
  const HSA &Api = GPU.Api;
  std::unique_ptr<AMDGPUKernelTy> Kernel(
      new AMDGPUKernelTy(GPU, Device, Record));
  uint32_t Size = 0, Alignment = 0, FixedPrivateSize = 0;
  bool HasDynamicStack = false;
  const std::pair<hsa_executable_symbol_info_t, void *> Questions[] = {
      {HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT, &Kernel->Object},
      {HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_KERNARG_SEGMENT_SIZE, &Size},
      {HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_KERNARG_SEGMENT_ALIGNMENT, &Alignment},
      {HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_PRIVATE_SEGMENT_SIZE,
       &FixedPrivateSize},
      {HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_DYNAMIC_CALLSTACK, &HasDynamicStack}};
  for (auto [Question, Answer] : Questions)
    if (Error Err =
            ROCR_CALL(hsa_executable_symbol_get_info, Symbol, Question, Answer))
      return Err;

  // ROCr says 16 whatever the arguments need, so the metadata counts too.
  Alignment = std::max(Alignment, Record.ArgumentsAlignment);
  Size = std::max(Size, Record.ArgumentsSize);
  if (Alignment > SlotPool::MaxAlignment ||
      Size > KernelRecord::MaxArgumentsSize)
    return makeError(OL_ERRC_UNSUPPORTED,
                     "its arguments take {0} bytes aligned to {1}, but the "
                     "limits are {2} and {3}",
                     Size, Alignment, KernelRecord::MaxArgumentsSize,
                     SlotPool::MaxAlignment);
  Kernel->ArgumentsEnd = llvm::alignTo(Size, 16);
  Kernel->BlockSize = Kernel->ArgumentsEnd;
  if (Record.has(Hidden::GridState))
    Kernel->BlockSize += sizeof(GridState);
  Kernel->BlockAlignment = std::bit_ceil(std::max(Alignment, 16U));
  Kernel->Services = Services;
  // Group-local arguments are padded, which may make them too large.
  Kernel->SuitsBatches =
      llvm::all_of(*Record.Info.Params, [](const KernelParamTy &Param) {
        return Param.Kind == OLX_PARAM_KIND_VALUE ||
               Param.Kind == OLX_PARAM_KIND_POINTER;
      });
  if (const auto &Params = *Record.Info.Params; !Params.empty())
    Kernel->ParamsEnd = Params.back().Offset + Params.back().Size;

  uint64_t Stack = GPU.Peers.Config.DeviceStackSize.value_or(DefaultStackSize);
  uint64_t PrivateSize = llvm::SaturatingAdd<uint64_t>(
      FixedPrivateSize, HasDynamicStack || Record.HasDynamicStack ? Stack : 0);
  // Beyond this, the launch would stop the ring.
  if (uint64_t Limit =
          llvm::alignDown(maxScratchPerWave(GPU.Target) / Record.WaveSize, 32);
      PrivateSize > Limit)
    return makeError(OL_ERRC_OUT_OF_RESOURCES,
                     "it needs {0} bytes of private memory for each work-item, "
                     "but the GPU has {1}",
                     PrivateSize, Limit);
  Kernel->PrivateSize = llvm::alignTo(PrivateSize, 4);
  Kernel->Info = Record.Info;
  Kernel->Info.MaxGroupSize =
      std::min(Record.Info.MaxGroupSize, Device.MaxGroupSize);
  // A group that lacks registers would stop the ring. Later generations have
  // more than wavesPerSimd knows of.
  if (GPU.Target.generation() < 10)
    Kernel->Info.MaxGroupSize =
        std::min(Kernel->Info.MaxGroupSize,
                 Kernel->wavesPerSimd() * GPU.SimdsPerUnit * Record.WaveSize);
  return Kernel;
}

void AMDGPUKernelTy::putHidden(const LaunchTy &Launch, uint16_t Dimensions,
                               char *Block, const hsa_queue_t &On) const {
  const ol_dimensions_t &Counts = Launch.GroupCounts,
                        &Shape = Launch.GroupShape;
  char *Grid = nullptr;
  if (LLVM_UNLIKELY(Launch.Cooperative) && Record.has(Hidden::GridState))
    put(Grid = Block + ArgumentsEnd,
        GridState{.Items = volumeOf(Counts) * volumeOf(Shape),
                  .NumGroups = uint32_t(volumeOf(Counts))});
  const auto &Queue = reinterpret_cast<const amd_queue_t &>(On);
  // In the order of Hidden.
  const uint64_t Values[] = {Counts.x,
                             Counts.y,
                             Counts.z,
                             Shape.x,
                             Shape.y,
                             Shape.z,
                             Dimensions,
                             Launch.DynamicGroupMemory,
                             uintptr_t(&On),
                             uintptr_t(Services.Requests),
                             uintptr_t(Services.Heap),
                             uintptr_t(Grid)};
  for (auto [Offset, Size, Kind] : Record.HiddenArguments) {
    // Only these two read the ring's header, which the GPU writes to.
    uint64_t Value =
        Kind == Hidden::PrivateBase  ? Queue.private_segment_aperture_base_hi
        : Kind == Hidden::SharedBase ? Queue.group_segment_aperture_base_hi
                                     : Values[size_t(Kind)];
    if (Size == 2)
      put<uint16_t>(Block + Offset, Value);
    else if (Size == 4)
      put<uint32_t>(Block + Offset, Value);
    else
      put(Block + Offset, Value);
  }
}

bool AMDGPUKernelTy::needsMuchScratch(const LaunchTy &Launch) const {
  const uint64_t Waves = llvm::SaturatingMultiply(
      volumeOf(Launch.GroupCounts),
      llvm::divideCeil(volumeOf(Launch.GroupShape), Record.WaveSize));
  return scratchPerWave() *
             std::min<uint64_t>(Waves, GPU.ComputeUnits * ScratchWavesPerUnit) >
         MuchScratch;
}

Error AMDGPUKernelTy::prepare(const LaunchTy &Launch, char *Block,
                              const hsa_queue_t &On, Packet &Prepared) const {
  uint64_t GroupMemory =
      uint64_t(Info.StaticGroupMemory) + Launch.DynamicGroupMemory;
  size_t Index = 0;
  for (const KernelParamTy &Param : *Info.Params) {
    if (const void *Value = Launch.Args[Index]; LLVM_UNLIKELY(!Value)) {
      GroupMemory = llvm::alignTo(GroupMemory, Record.GroupArgumentAlignment);
      std::memcpy(Block + Param.Offset, &GroupMemory,
                  std::min<size_t>(Param.Size, sizeof(GroupMemory)));
      GroupMemory += std::min<uint64_t>(Launch.ArgSizes[Index], UINT32_MAX);
    } else if (Param.Size == 8) {
      std::memcpy(Block + Param.Offset, Value, 8);
    } else {
      std::memcpy(Block + Param.Offset, Value, Param.Size);
    }
    ++Index;
  }
  if (LLVM_UNLIKELY(GroupMemory > Device.GroupMemorySize))
    return makeError(OL_ERRC_INVALID_ARGUMENT,
                     "once aligned, its {0} bytes of group-local memory exceed "
                     "the device's {1}",
                     GroupMemory, Device.GroupMemorySize);

  const ol_dimensions_t &Counts = Launch.GroupCounts,
                        &Shape = Launch.GroupShape;
  ol_dimensions_t Grid = {Counts.x * Shape.x, Counts.y * Shape.y,
                          Counts.z * Shape.z};
  uint16_t Dimensions = Grid.z > 1 ? 3 : Grid.y > 1 ? 2 : 1;
  std::memset(Block + ParamsEnd, 0, ArgumentsEnd - ParamsEnd);
  if (!Record.HiddenArguments.empty())
    putHidden(Launch, Dimensions, Block, On);

  Prepared.Kernel = {.header = Packet::header(HSA_PACKET_TYPE_KERNEL_DISPATCH),
                     .setup = Dimensions,
                     .workgroup_size_x = uint16_t(Shape.x),
                     .workgroup_size_y = uint16_t(Shape.y),
                     .workgroup_size_z = uint16_t(Shape.z),
                     .grid_size_x = Grid.x,
                     .grid_size_y = Grid.y,
                     .grid_size_z = Grid.z,
                     .private_segment_size = PrivateSize,
                     .group_segment_size = uint32_t(GroupMemory),
                     .kernel_object = Object,
                     .kernarg_address = Block};
  return Error::success();
}

/// The sizes of the register files are from AMD's manuals. For a processor that
/// is not known to have more, the least of its generation counts.
uint32_t AMDGPUKernelTy::wavesPerSimd() const {
  const TargetId &Target = GPU.Target;
  uint32_t Waves = GPU.WavesPerUnit / GPU.SimdsPerUnit;
  uint64_t Registers = 256, Granule = 4;
  if (Target.generation() >= 10) {
    const bool HasMore = llvm::is_contained({"gfx1100", "gfx1101", "gfx1151"},
                                            StringRef(Target.Processor));
    Registers = (HasMore ? 1536 : 1024) * 32 / Record.WaveSize;
    Granule = (HasMore ? 24 : 16) * 32 / Record.WaveSize;
  } else {
    if (Target.Processor == "gfx90a" || Target.Processor >= "gfx940")
      Registers = 512, Granule = 8;
    // A trap handler takes 16 more.
    Waves = std::min<uint64_t>(
        Waves, 800 / (llvm::alignTo(Record.ScalarRegisters, 16) + 16));
  }
  uint64_t Used = std::max<uint32_t>(Info.Registers.value_or(Registers), 1);
  return std::clamp<uint64_t>(Registers / llvm::alignTo(Used, Granule), 1,
                              std::max(Waves, 1U));
}

uint32_t AMDGPUKernelTy::residentGroups(uint32_t Units, uint32_t GroupSize,
                                        uint32_t DynamicGroupMemory) const {
  uint32_t Span = Record.SpansTwoUnits && GPU.Target.generation() >= 10 ? 2 : 1;
  uint32_t Waves = llvm::divideCeil(GroupSize, Record.WaveSize);
  uint64_t Groups = Span * GPU.SimdsPerUnit * wavesPerSimd() / Waves;
  if (Waves > 1)
    Groups = std::min<uint64_t>(Groups, Span * MaxGroupsOfSeveralWaves);
  uint64_t Available = Device.GroupMemorySize;
  if (uint64_t Bytes = uint64_t(Info.StaticGroupMemory) + DynamicGroupMemory)
    Groups = std::min(
        Groups,
        Span * Available /
            llvm::alignTo(Bytes, groupMemoryGranule(GPU.Target, Available)));
  // A group that may be launched at all fits.
  return std::max<uint64_t>(Groups, 1) * std::max(Units / Span, 1U);
}

Expected<uint32_t>
AMDGPUKernelTy::suggestGroupSize(uint32_t DynamicGroupMemory) {
  // The largest of those that keep the most work-items resident.
  uint32_t Best = Info.MaxGroupSize;
  uint64_t MostItems = 0;
  for (uint32_t Size = llvm::alignDown(Info.MaxGroupSize, Record.WaveSize);
       Size > 0; Size -= Record.WaveSize)
    if (uint64_t Items =
            uint64_t(Size) *
            residentGroups(Device.ComputeUnits, Size, DynamicGroupMemory);
        Items > MostItems)
      std::tie(Best, MostItems) = std::pair(Size, Items);
  return Best;
}

Expected<uint32_t>
AMDGPUKernelTy::maxCooperativeGroups(uint32_t GroupSize,
                                     uint32_t DynamicGroupMemory) {
  if (Record.MayUseHardwareBarrier)
    return makeError(OL_ERRC_UNSUPPORTED,
                     "its image syncs a grid by this GPU's hardware barrier "
                     "(GWS), which only ROCr's cooperative queue has");
  const uint32_t Groups =
      residentGroups(GPU.CooperativeUnits, GroupSize, DynamicGroupMemory);
  if (PrivateSize == 0)
    return Groups;
  // With too little scratch memory, ROCr would let fewer run at once.
  return std::clamp<uint64_t>(MaxScratch / scratchPerWave() /
                                  llvm::divideCeil(GroupSize, Record.WaveSize),
                              1, Groups);
}

} // namespace offload::amdgpu
