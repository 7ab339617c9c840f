// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Kernels and their launches.

#include "Kernels.h"

#include <cstring>
#include <numeric>

namespace fakeze {
namespace {

using spirv::Argument;

constexpr uint32_t MaxCooperativeGroups = spirv::MaxResidentGroups;

struct Kernel : Object {
  const char *kind() const override { return "kernel"; }
  Module &module() const { return *static_cast<Module *>(Parent); }

  size_t groupMemory() const {
    size_t Total = Info.StaticGroupMemory;
    for (const Argument &Each : Arguments)
      Total += Each.Kind == Argument::GroupLocal ? Each.Size : 0;
    return Total;
  }
  uint32_t cooperativeGroups() const {
    return groupMemory() > MaxGroupMemory / 2 ? MaxCooperativeGroups / 2
                                              : MaxCooperativeGroups;
  }

  std::string Name;
  /// With every parameter.
  offload::KernelInfoTy Info;
  std::vector<Argument> Arguments;
  spirv::Shape Group = {};
  uint32_t IndirectAccess = 0;
};

Kernel &kernelOf(ze_kernel_handle_t Handle) {
  return driver().find<Kernel>(Handle);
}

void createKernel(ze_module_handle_t Handle, const ze_kernel_desc_t *Desc,
                  ze_kernel_handle_t *Out) {
  Module &Owner = driver().find<Module>(Handle);
  const auto Found = Owner.Read.Kernels.find(
      typed(Desc, ZE_STRUCTURE_TYPE_KERNEL_DESC).pKernelName);
  if (Found == Owner.Read.Kernels.end())
    throw Refusal{ZE_RESULT_ERROR_INVALID_KERNEL_NAME};
  Kernel &Made = driver().make<Kernel>(&Owner);
  Made.Name = Found->first;
  Made.Info = Found->second.Info;
  if (Found->second.TakesDynamicMemory)
    Made.Info.Params->push_back({0, 8, OLX_PARAM_KIND_GROUP_LOCAL});
  if (Found->second.TakesTrapWord)
    Made.Info.Params->push_back({0, 8, OLX_PARAM_KIND_POINTER});
  Made.Arguments.resize(Made.Info.Params->size());
  handOut(Out, Made);
}

void destroyKernel(ze_kernel_handle_t Handle) {
  Kernel &Doomed = kernelOf(Handle);
  require(!driver().anyCommand([&](const List &, const Command &Each) {
    return Each.Kernel == &Doomed;
  }),
          "a launch of the kernel is pending");
  driver().destroy(Doomed);
}

void getKernelProperties(ze_kernel_handle_t Handle,
                         ze_kernel_properties_t *Out) {
  const Kernel &Own = kernelOf(Handle);
  const auto Required = Own.Info.RequiredGroupShape.value_or(ol_dimensions_t());
  *Out = {.stype = typed(Out, ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES).stype,
          .pNext = Out->pNext,
          .numKernelArgs = uint32_t(Own.Arguments.size()),
          .requiredGroupSizeX = Required.x,
          .requiredGroupSizeY = Required.y,
          .requiredGroupSizeZ = Required.z,
          .maxSubgroupSize = 32,
          .maxNumSubgroups = MaxGroupSize / 32,
          .localMemSize = Own.Info.StaticGroupMemory};
  if (void *Largest = findChained(
          Out->pNext, ZE_STRUCTURE_TYPE_KERNEL_MAX_GROUP_SIZE_EXT_PROPERTIES))
    static_cast<ze_kernel_max_group_size_properties_ext_t *>(Largest)
        ->maxGroupSize = MaxGroupSize;
}

void setArgument(ze_kernel_handle_t Handle, uint32_t Index, size_t Size,
                 const void *Value) {
  Kernel &Own = kernelOf(Handle);
  if (Index >= Own.Arguments.size())
    throw Refusal{ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_INDEX};
  const offload::KernelParamTy &Param = (*Own.Info.Params)[Index];
  const bool IsLocal = Param.Kind == OLX_PARAM_KIND_GROUP_LOCAL;
  if (IsLocal ? Value || Size == 0 : Size != Param.Size)
    throw Refusal{ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE};
  const bool IsPointer = Param.Kind == OLX_PARAM_KIND_POINTER;
  require(!IsPointer || uintptr_t(Value) % alignof(void *) == 0,
          "an argument must be represented as its type");
  Argument &Set = Own.Arguments[Index];
  Set = {IsLocal     ? Argument::GroupLocal
         : IsPointer ? Argument::Pointer
                     : Argument::Value,
         Size, std::string(IsLocal ? 0 : Size, '\0')};
  if (Value)
    std::memcpy(Set.Bytes.data(), Value, Size);
}

void setGroupSize(ze_kernel_handle_t Handle, uint32_t X, uint32_t Y,
                  uint32_t Z) {
  Kernel &Own = kernelOf(Handle);
  const auto Required =
      Own.Info.RequiredGroupShape.value_or(ol_dimensions_t{X, Y, Z});
  require(uint64_t(X) * Y * Z - 1 < MaxGroupSize && X == Required.x &&
              Y == Required.y && Z == Required.z,
          "the group must be one that the kernel takes",
          ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION);
  Own.Group = {X, Y, Z};
}

void setIndirectAccess(ze_kernel_handle_t Handle,
                       ze_kernel_indirect_access_flags_t Flags) {
  kernelOf(Handle).IndirectAccess = Flags;
}

void suggestGroupSize(ze_kernel_handle_t, uint32_t Items, uint32_t, uint32_t,
                      uint32_t *X, uint32_t *Y, uint32_t *Z) {
  *X = std::gcd(Items, MaxGroupSize / 2);
  *Y = *Z = 1;
}

void suggestCooperativeGroups(ze_kernel_handle_t Handle, uint32_t *Out) {
  require(kernelOf(Handle).Group[0] != 0, "the group size must be set",
          ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION);
  *Out = kernelOf(Handle).cooperativeGroups();
}

/// Says why the kernel would not find the memory, or gives null.
const char *whyUnreachable(const Kernel &Launched, const List &On,
                           const Allocation &Memory, bool IsIndirect) {
  if (Memory.IsVariable)
    return nullptr;
  if (IsIndirect && Memory.IsImported)
    return "imported memory has another address on the GPU";
  if (IsIndirect && (Launched.IndirectAccess & Memory.flag()) == 0)
    return "a pointer inside a struct needs its kind's indirect-access flag";
  if (Memory.Type == ZE_MEMORY_TYPE_DEVICE && Memory.Home != On.Device &&
      !Memory.ResidentOn.contains(On.Device))
    return "a peer's memory must be resident on the kernel's device";
  if (Memory.Size > UINT32_MAX &&
      Launched.module().Options.find("greater-than-4GB") == std::string::npos)
    return "the module was not built for allocations above 4 GiB";
  return nullptr;
}

/// The driver sees only pointer parameters. The fake also looks at each word of
/// a value, to fault where a GPU would.
void checkPointers(const Kernel &Launched, const List &On, Command &Launch) {
  for (const Argument &Each : Launched.Arguments) {
    const bool IsIndirect = Each.Kind == Argument::Value;
    for (size_t At = 0; At + sizeof(void *) <= Each.Bytes.size();
         At += sizeof(void *)) {
      void *Address = nullptr;
      std::memcpy(static_cast<void *>(&Address), &Each.Bytes[At],
                  sizeof(Address));
      const Allocation *Memory = IsIndirect ? driver().allocationAt(Address)
                                            : On.access(Launch, Address, 0);
      require(Memory || IsIndirect || !Address || driver().ReachesSystemMemory,
              "a kernel cannot reach plain host memory");
      // Padding may hold anything, such as a pointer of another context.
      if (!Memory || (Memory->Owner != On.Parent &&
                      Memory->Type != ZE_MEMORY_TYPE_HOST_IMPORTED))
        continue;
      if (const char *Why = whyUnreachable(Launched, On, *Memory, IsIndirect)) {
        noteViolation(Launched.Name + ": " + Why);
        Launch.Faults = true;
      }
    }
  }
}

spirv::Range memoryAt(uint64_t Address) {
  // Below it are the offsets of local and private memory, and above it tags.
  constexpr spirv::Range SystemMemory = {1 << 22, uint64_t(1) << 48};
  if (driver().ReachesSystemMemory)
    return SystemMemory;
  const Lock Held(driver().Mutex);
  if (const Allocation *Found =
          driver().allocationAt(reinterpret_cast<void *>(Address)))
    return {Found->Start, Found->Size};
  // Another module's kernel may have handed out the address of a variable.
  for (const auto &[Handle, Each] : driver().Objects)
    if (const auto *Other = dynamic_cast<Module *>(Each.get());
        Other && Other->Built)
      if (const spirv::Range Found = Other->Built->variableAt(Address);
          Found.Size != 0)
        return Found;
  return {};
}

void runKernel(const Kernel &Launched, const spirv::Dispatch &Given) {
  const std::optional<std::string> Violation =
      Launched.module().Built->run(Launched.Name, Given);
  if (!Violation)
    return;
  const Lock Held(driver().Mutex);
  noteViolation(Launched.Name + ": " + *Violation);
  driver().lose(*Launched.module().Device);
}

} // namespace

void appendLaunch(ze_command_list_handle_t Handle, ze_kernel_handle_t Launched,
                  const ze_group_count_t *Counts, ze_event_handle_t Signal,
                  uint32_t NumWaits, ze_event_handle_t *Waits) {
  List &On = driver().find<List>(Handle);
  const Kernel &Own = kernelOf(Launched);
  require(Own.module().Parent == On.Parent && Own.module().Device == On.Device,
          "a kernel must be of its list's context and device");
  require(Own.Group[0] != 0 && llvm::none_of(Own.Arguments,
                                             [](const Argument &Each) {
                                               return Each.Kind ==
                                                      Argument::Unset;
                                             }),
          "the group size and every argument must be set");
  if (Own.groupMemory() > MaxGroupMemory)
    throw Refusal{ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY};
  spirv::Dispatch Given = {
      Own.Arguments,
      {Counts->groupCountX, Counts->groupCountY, Counts->groupCountZ},
      Own.Group,
      memoryAt,
      Own.module().Options.find("correctly-rounded-divide-sqrt") ==
          std::string::npos};
  Command Launch = {
      .Run = [&Own, Given = std::move(Given)] { runKernel(Own, Given); },
      .IndirectAccess = Own.IndirectAccess,
      .Kernel = &Own};
  checkPointers(Own, On, Launch);
  driver().Last.IndirectAccess = Own.IndirectAccess;
  On.append(std::move(Launch), Signal, NumWaits, Waits);
}

void appendCooperative(ze_command_list_handle_t Handle,
                       ze_kernel_handle_t Launched,
                       const ze_group_count_t *Counts, ze_event_handle_t Signal,
                       uint32_t NumWaits, ze_event_handle_t *Waits) {
  require(uint64_t(Counts->groupCountX) * Counts->groupCountY *
                  Counts->groupCountZ <=
              kernelOf(Launched).cooperativeGroups(),
          "a cooperative launch must not exceed the suggested count");
  appendLaunch(Handle, Launched, Counts, Signal, NumWaits, Waits);
}

} // namespace fakeze

using namespace fakeze;

ze_result_t zeGetKernelProcAddrTable(ze_api_version_t,
                                     ze_kernel_dditable_t *Table) {
  FAKE_ZE_ENTRY(Kernel, Create, createKernel);
  FAKE_ZE_ENTRY(Kernel, Destroy, destroyKernel);
  FAKE_ZE_ENTRY(Kernel, GetProperties, getKernelProperties);
  FAKE_ZE_ENTRY(Kernel, SetArgumentValue, setArgument);
  FAKE_ZE_ENTRY(Kernel, SetGroupSize, setGroupSize);
  FAKE_ZE_ENTRY(Kernel, SetIndirectAccess, setIndirectAccess);
  FAKE_ZE_ENTRY(Kernel, SuggestGroupSize, suggestGroupSize);
  FAKE_ZE_ENTRY(Kernel, SuggestMaxCooperativeGroupCount,
                suggestCooperativeGroups);
  return ZE_RESULT_SUCCESS;
}
