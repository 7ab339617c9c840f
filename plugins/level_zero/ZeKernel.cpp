// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "level_zero/ZeKernel.h"

#include "llvm/Support/MathExtras.h"

#include <cstring>

namespace offload {

Expected<std::unique_ptr<GenericKernelTy>>
ZeKernelTy::create(ZeContextTy &Context, ZeDeviceTy &Device,
                   ze_module_handle_t Module, StringRef Name,
                   const spirv::Module::Kernel *Described) {
  const ZeLoader &Ze = Context.Ze;
  std::unique_ptr<ZeKernelTy> Kernel(new ZeKernelTy(Context, Device, Name));
  ze_kernel_desc_t Named = {ZE_STRUCTURE_TYPE_KERNEL_DESC, nullptr, 0,
                            Kernel->Name.c_str()};
  ze_kernel_handle_t Handle = nullptr;
  if (Error Err = ZE_CALL_ON(Device, zeKernelCreate, Module, &Named, &Handle))
    return Err;
  Kernel->Handle = Handle;
  if (Error Err = Kernel->describe(Described))
    return Err;
  return Kernel;
}

ZeKernelTy::~ZeKernelTy() {
  if (Handle && Context.mayDestroy())
    Ze.zeKernelDestroy(Handle);
}

Error ZeKernelTy::describe(const spirv::Module::Kernel *Described) {
  ze_kernel_max_group_size_properties_ext_t Largest = {
      ZE_STRUCTURE_TYPE_KERNEL_MAX_GROUP_SIZE_EXT_PROPERTIES};
  ze_kernel_properties_t Properties = {ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES};
  if (Device.Driver.hasExtension(ZE_KERNEL_MAX_GROUP_SIZE_PROPERTIES_EXT_NAME))
    Properties.pNext = &Largest;
  if (Error Err =
          ZE_CALL_ON(Device, zeKernelGetProperties, Handle, &Properties))
    return Err;

  if (Described)
    Info = Described->Info;
  uint32_t MaxGroupSize = Device.Info.MaxGroupSize;
  for (uint32_t Limit :
       {Info.MaxGroupSize, Largest.maxGroupSize,
        Properties.maxNumSubgroups * Properties.maxSubgroupSize})
    if (Limit != 0)
      MaxGroupSize = std::min(MaxGroupSize, Limit);
  Info.MaxGroupSize = MaxGroupSize;
  Info.StaticGroupMemory = Properties.localMemSize;
  Info.KnowsStaticGroupMemory = true;
  if (Properties.requiredGroupSizeX != 0)
    Info.RequiredGroupShape = {Properties.requiredGroupSizeX,
                               std::max(Properties.requiredGroupSizeY, 1U),
                               std::max(Properties.requiredGroupSizeZ, 1U)};
  NumSourceArgs = Properties.numKernelArgs;
  if (!Described)
    return Error::success();

  TakesDynamicMemory = Described->TakesDynamicMemory;
  NumSourceArgs = Info.Params->size();
  if (size_t Count =
          NumSourceArgs + TakesDynamicMemory + Described->TakesTrapWord;
      Count != Properties.numKernelArgs)
    return makeError(
        OL_ERRC_INVALID_BINARY,
        "it has {0} parameters in the SPIR-V, but {1} in the driver", Count,
        Properties.numKernelArgs);
  uint64_t Bytes = 0;
  for (const KernelParamTy &Param : *Info.Params)
    Bytes += Param.Size;
  if (Device.MaxArgumentBytes != 0 && Bytes > Device.MaxArgumentBytes)
    return makeError(OL_ERRC_UNSUPPORTED,
                     "its arguments take {0} bytes, but the device's limit is "
                     "{1}",
                     Bytes, Device.MaxArgumentBytes);
  if (Described->TakesTrapWord)
    if (Error Err = Context.Memory.trapWord(Device).moveInto(TrapWord))
      return Err;

  // The driver pads group-local arguments, which may make them too large.
  SuitsBatches = !TakesDynamicMemory;
  return Error::success();
}

Error ZeKernelTy::updateIndirectAccess() {
  ze_kernel_indirect_access_flags_t Wanted = Context.indirectAccess();
  if (LLVM_LIKELY(Wanted == IndirectAccess))
    return Error::success();
  if (Error Err = ZE_CALL_ON(Device, zeKernelSetIndirectAccess, Handle, Wanted))
    return Err;
  IndirectAccess = Wanted;
  return Error::success();
}

Error ZeKernelTy::setGroupShape(ol_dimensions_t Shape) {
  if (Shape.x == GroupShape.x && Shape.y == GroupShape.y &&
      Shape.z == GroupShape.z)
    return Error::success();
  GroupShape = {};
  if (Error Err = ZE_CALL_ON(Device, zeKernelSetGroupSize, Handle, Shape.x,
                             Shape.y, Shape.z))
    return Err;
  GroupShape = Shape;
  return Error::success();
}

Error ZeKernelTy::setDynamicMemory(uint32_t Size) {
  if (!TakesDynamicMemory)
    return Error::success();
  // A group-local argument cannot be empty.
  return ZE_CALL_ON(Device, zeKernelSetArgumentValue, Handle, NumSourceArgs,
                    std::max(Size, 1U), nullptr);
}

Error ZeKernelTy::setArguments(const LaunchTy &Launch) {
  for (uint32_t I = 0; I < NumSourceArgs; ++I)
    if (Error Err = ZE_CALL_ON(Device, zeKernelSetArgumentValue, Handle, I,
                               Launch.ArgSizes[I], Pointers[I]))
      return withContext(std::move(Err), "argument {0}, of {1} bytes", I,
                         Launch.ArgSizes[I]);
  if (Error Err = setDynamicMemory(Launch.DynamicGroupMemory))
    return Err;
  if (!TrapWord)
    return Error::success();
  return ZE_CALL_ON(Device, zeKernelSetArgumentValue, Handle,
                    NumSourceArgs + TakesDynamicMemory, sizeof(void *),
                    static_cast<void *>(&TrapWord));
}

void ZeKernelTy::alignArguments(const LaunchTy &Launch) {
  auto WordsOf = [&](size_t Index) -> size_t {
    return Launch.Args[Index]
               ? llvm::divideCeil(Launch.ArgSizes[Index], sizeof(uint64_t))
               : 0;
  };
  size_t Total = 1;
  for (size_t I = 0; I < NumSourceArgs; ++I)
    Total += WordsOf(I);
  Values.resize(Total);
  Pointers.resize(NumSourceArgs);
  uint64_t *Next = Values.data();
  for (size_t I = 0; I < NumSourceArgs; Next += WordsOf(I++))
    Pointers[I] = Launch.Args[I]
                      ? std::memcpy(Next, Launch.Args[I], Launch.ArgSizes[I])
                      : nullptr;
}

Error ZeKernelTy::append(ze_command_list_handle_t List, const LaunchTy &Launch,
                         const ZeOrdering &Order) {
  if (LLVM_UNLIKELY(Launch.NumArgs != NumSourceArgs))
    return makeError(OL_ERRC_INVALID_ARGUMENT,
                     "the kernel has {0} parameters, but {1} arguments were "
                     "given",
                     NumSourceArgs, Launch.NumArgs);
  const ol_dimensions_t &Shape = Launch.GroupShape;
  ze_group_count_t Counts = {Launch.GroupCounts.x, Launch.GroupCounts.y,
                             Launch.GroupCounts.z};
  if (Error Err = checkAddresses(Launch))
    return Err;
  std::lock_guard Guard(Lock);
  if (Error Err = updateIndirectAccess())
    return Err;
  alignArguments(Launch);

  // The one call that takes all of this is slower, as it sets the shape anew.
  if (Error Err = setGroupShape(Shape))
    return Err;
  if (Error Err = setArguments(Launch))
    return Err;
  return Launch.Cooperative
             ? ZE_APPEND(zeCommandListAppendLaunchCooperativeKernel, Order,
                         Handle, &Counts)
             : ZE_APPEND(zeCommandListAppendLaunchKernel, Order, Handle,
                         &Counts);
}

Expected<uint32_t> ZeKernelTy::suggestGroupSize(uint32_t DynamicGroupMemory) {
  // The driver suggests a divisor of the grid, so this one has plenty.
  uint32_t Items = llvm::SaturatingMultiply(Info.MaxGroupSize, 1U << 16);
  ol_dimensions_t Shape = {};
  std::lock_guard Guard(Lock);
  if (Error Err = setDynamicMemory(DynamicGroupMemory))
    return Err;
  if (Error Err = ZE_CALL_ON(Device, zeKernelSuggestGroupSize, Handle, Items, 1,
                             1, &Shape.x, &Shape.y, &Shape.z))
    return Err;
  return std::clamp(Shape.x, 1U, Info.MaxGroupSize);
}

Expected<uint32_t>
ZeKernelTy::maxCooperativeGroups(uint32_t GroupSize,
                                 uint32_t DynamicGroupMemory) {
  std::lock_guard Guard(Lock);
  if (Error Err = setGroupShape(
          Info.RequiredGroupShape.value_or(ol_dimensions_t{GroupSize, 1, 1})))
    return Err;
  if (Error Err = setDynamicMemory(DynamicGroupMemory))
    return Err;
  uint32_t Groups = 0;
  if (Error Err = ZE_CALL_ON(Device, zeKernelSuggestMaxCooperativeGroupCount,
                             Handle, &Groups))
    return Err;
  return Groups;
}

} // namespace offload
