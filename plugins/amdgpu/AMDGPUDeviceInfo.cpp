// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What ROCr says about a GPU.

#include "amdgpu/AMDGPUDevice.h"

namespace offload::amdgpu {

Error AMDGPUDeviceTy::findTarget() {
  TargetId &Target = Hardware.Target;
  std::vector<hsa_isa_t> Isas;
  if (Error Err = ROCR_CALL(hsa_agent_iterate_isas, Hardware.Handle,
                            appendTo<hsa_isa_t>, &Isas))
    return Err;
  // Newer runtimes also list the generic one.
  for (size_t I = 0; I < Isas.size() && (I == 0 || Target.isGeneric()); ++I) {
    uint32_t Length = 0;
    if (Error Err = ROCR_CALL(hsa_isa_get_info_alt, Isas[I],
                              HSA_ISA_INFO_NAME_LENGTH, &Length))
      return Err;
    std::string Name(Length + 1, '\0');
    if (Error Err = ROCR_CALL(hsa_isa_get_info_alt, Isas[I], HSA_ISA_INFO_NAME,
                              Name.data()))
      return Err;
    Target = TargetId::parse(Name.c_str());
  }
  if (Target.Processor.empty())
    return makeError(OL_ERRC_BACKEND_FAILURE, "ROCr names no processor for it");
  hsa_isa_t Generic = {};
  Info.Target = {ImageFamily::AMD, Target.name()};
  Info.Target.TakesPortableCode =
      !Target.family().empty() &&
      Api.hsa_isa_from_name(
          ("amdgcn-amd-amdhsa--" + Target.family()).str().c_str(), &Generic) ==
          HSA_STATUS_SUCCESS;
  return Error::success();
}

void AMDGPUDeviceTy::chooseMemoryPaths() {
  const TargetId &Target = Hardware.Target;
  constexpr uint8_t APUFlag = 1 << 1;
  uint8_t Flags[8] = {};
  const bool IsAPU = Api.askAgent(Hardware.Handle, AgentMemoryFlags, Flags) ==
                         HSA_STATUS_SUCCESS &&
                     (Flags[0] & APUFlag) != 0;
  // With XNACK, a wave that meets an unmapped page waits for the kernel driver.
  Info.ReachesPageableMemory =
      Machine.Agents.MovesPages && Target.Xnack == true;
  // ROCr's own copies take no such memory.
  Info.HasHostsMemory =
      Info.ReachesPageableMemory && IsAPU && !builtinImage().empty();
  // HIP trusts only these to see what the host has written there.
  if (!IsAPU && (Target.Processor == "gfx942" || Target.Processor == "gfx950"))
    Hardware.keepArgumentsOnDevice();
}

Error AMDGPUDeviceTy::describe(size_t Ordinal) {
  if (Error Err = findTarget())
    return Err;
  const TargetId &Target = Hardware.Target;
  char Product[65] = {}, Uuid[65] = {};
  uint16_t Shape[3] = {}, Major = 0, Minor = 0;
  hsa_dim3_t Grid = {};
  const std::pair<unsigned, void *> Questions[] = {
      {HSA_AMD_AGENT_INFO_PRODUCT_NAME, Product},
      {HSA_AMD_AGENT_INFO_UUID, Uuid},
      {HSA_AGENT_INFO_VERSION_MAJOR, &Major},
      {HSA_AGENT_INFO_VERSION_MINOR, &Minor},
      {HSA_AGENT_INFO_WAVEFRONT_SIZE, &Info.Lanes},
      {HSA_AGENT_INFO_WORKGROUP_MAX_SIZE, &Info.MaxGroupSize},
      {HSA_AGENT_INFO_WORKGROUP_MAX_DIM, Shape},
      {HSA_AGENT_INFO_GRID_MAX_DIM, &Grid},
      {HSA_AMD_AGENT_INFO_COMPUTE_UNIT_COUNT, &Info.ComputeUnits},
      {HSA_AMD_AGENT_INFO_COOPERATIVE_COMPUTE_UNIT_COUNT,
       &Hardware.CooperativeUnits},
      {HSA_AMD_AGENT_INFO_NUM_SIMDS_PER_CU, &Hardware.SimdsPerUnit},
      {HSA_AMD_AGENT_INFO_MAX_WAVES_PER_CU, &Hardware.WavesPerUnit},
      {HSA_AMD_AGENT_INFO_MAX_CLOCK_FREQUENCY, &Info.ClockMHz},
      {HSA_AMD_AGENT_INFO_MEMORY_MAX_FREQUENCY, &Info.MemoryClockMHz}};
  for (auto [Question, Answer] : Questions)
    if (Error Err = Api.check(Api.askAgent(Hardware.Handle, Question, Answer),
                              "hsa_agent_get_info"))
      return Err;
  size_t MemorySize = 0, MaxAllocationSize = 0;
  if (Error Err =
          ROCR_CALL(hsa_amd_memory_pool_get_info, Hardware.DevicePool.Native,
                    HSA_AMD_MEMORY_POOL_INFO_SIZE, &MemorySize))
    return Err;
  if (Error Err = ROCR_CALL(
          hsa_amd_memory_pool_get_info, Hardware.DevicePool.Native,
          HSA_AMD_MEMORY_POOL_INFO_ALLOC_MAX_SIZE, &MaxAllocationSize))
    return Err;
  if (Info.Lanes == 0 || Hardware.SimdsPerUnit == 0 ||
      Hardware.WavesPerUnit < Hardware.SimdsPerUnit)
    return makeError(OL_ERRC_BACKEND_FAILURE,
                     "ROCr says that it runs no waves");

  Hardware.ComputeUnits = Info.ComputeUnits;
  Info.Name = Info.Architecture = Target.Processor;
  Info.ProductName = Product[0] != '\0' ? Product : Target.Processor;
  // GPUs without a serial number all have this one.
  Info.UniqueId = StringRef(Uuid) == "GPU-XX" ? std::to_string(Ordinal) : Uuid;
  Info.Vendor = "AMD";
  // As upstream answers: the id of AMD's CPUs, though its GPUs have 0x1002.
  Info.VendorId = 0x1022;
  Info.DriverVersion = llvm::formatv("{0}.{1}", Major, Minor);
  // That of the counter that kernels read, which an old ROCr does not tell.
  if (Api.askAgent(Hardware.Handle, AgentTimerRate, &Info.TimerHz) !=
          HSA_STATUS_SUCCESS ||
      Info.TimerHz == 0)
    Info.TimerHz = Machine.TimerHz;
  Info.ResidentWarps = uint64_t(Info.ComputeUnits) * Hardware.WavesPerUnit;
  Info.MemorySize = MemorySize;
  Info.MaxAllocationSize = std::min(MaxAllocationSize, MemorySize);
  Info.GroupMemorySize = Hardware.GroupMemorySize;
  Info.MaxGroupShape = {Shape[0], Shape[1], Shape[2]};
  // From gfx12 a group's Y and Z share a register, which ROCr 6.3 does not say.
  uint32_t MaxYZ = Target.generation() >= 12 ? UINT16_MAX : UINT32_MAX;
  Info.MaxGroupCounts = {Grid.x, std::min(Grid.y, MaxYZ),
                         std::min(Grid.z, MaxYZ)};
  // A packet counts work-items, in 32 bits.
  Info.MaxItemsPerAxis = UINT32_MAX;
  Info.DefaultGroupSize = 256;
  Info.DefaultGroupCount =
      Info.ResidentWarps * Info.Lanes / Info.DefaultGroupSize;
  Info.HalfConfig = Target.generation() >= 8 ? FullFloatSupport : 0;
  Info.CooperativeLaunch = true;
  Info.NativeHandle = Hardware.nativeHandle();
  Info.MaxAlignment = uint64_t(2) << 20;
  Info.CheapIdleQuery = true;
  Info.TakesGroupLocalArguments = true;
  Info.QueueDepth = Hardware.RingSize / 2;
  chooseMemoryPaths();
  return Error::success();
}

} // namespace offload::amdgpu
