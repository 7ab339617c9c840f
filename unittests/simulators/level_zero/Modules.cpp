// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Modules and their build logs.

#include "Kernels.h"

#include <cstdio>
#include <cstring>

namespace fakeze {
namespace {

struct BuildLog : Object {
  const char *kind() const override { return "build log"; }

  std::string Text;
};

/// Gives what the compiler has to say if it fails.
std::string build(Module &Made, std::unique_ptr<spirv::Program> &Built) {
  if (llvm::Error Err =
          offload::spirv::Module::read(Made.Code).moveInto(Made.Read))
    return llvm::toString(std::move(Err));
  for (const auto &[Name, Kernel] : Made.Read.Kernels) {
    size_t Bytes = 0;
    for (const offload::KernelParamTy &Param : *Kernel.Info.Params)
      Bytes += Param.Size;
    if (Bytes > MaxArgumentBytes)
      return "the arguments of " + Name + " exceed the limit of " +
             std::to_string(MaxArgumentBytes) + " bytes";
  }
  std::string Log;
  Built = spirv::Program::build(Made.Code, Log);
  return Log;
}

void createModule(ze_context_handle_t Handle, ze_device_handle_t Device,
                  const ze_module_desc_t *Desc, ze_module_handle_t *Out,
                  ze_module_build_log_handle_t *LogOut) {
  Driver &D = driver();
  Context &Owner = D.find<Context>(Handle);
  Gpu &On = D.find<Gpu>(Device);
  On.checkAlive();
  require(Owner.Gpus.contains(&On), "the device must be of the context");
  std::string_view Code(reinterpret_cast<const char *>(Desc->pInputModule),
                        typed(Desc, ZE_STRUCTURE_TYPE_MODULE_DESC).inputSize);
  if (Desc->format == ZE_MODULE_FORMAT_NATIVE)
    Code = codeInNativeBinary(Code);
  if (Code.empty())
    throw Refusal{ZE_RESULT_ERROR_INVALID_NATIVE_BINARY};

  Module &Made = D.make<Module>(&Owner);
  Made.Device = &On;
  Made.Code = Code;
  Made.Options = Desc->pBuildFlags ? Desc->pBuildFlags : "";
  std::snprintf(D.Last.BuildOptions, sizeof(D.Last.BuildOptions), "%s",
                Made.Options.c_str());
  Call::lock().unlock();
  std::unique_ptr<spirv::Program> Built;
  const std::string Said = build(Made, Built);
  Call::lock().lock();
  Made.Built = std::move(Built);
  if (LogOut) {
    BuildLog &Log = D.make<BuildLog>(nullptr);
    Log.Text = Said;
    handOut(LogOut, Log);
  }
  if (!Made.Built) {
    D.destroy(Made);
    throw Refusal{ZE_RESULT_ERROR_MODULE_BUILD_FAILURE};
  }
  handOut(Out, Made);
}

void destroyModule(ze_module_handle_t Handle) {
  Driver &D = driver();
  Module &Doomed = D.find<Module>(Handle);
  for (const auto &Each : Doomed.Read.Variables) {
    const void *Address = Doomed.Built->addressOf(Each.Id);
    const Allocation *Memory = D.allocationAt(Address);
    require(!Memory || !D.anyCommand([&](const List &, const Command &Pending) {
      return llvm::is_contained(Pending.Memory, Memory);
    }),
            "a command still uses a variable of the module");
    D.Allocations.erase(uintptr_t(Address));
  }
  D.destroy(Doomed);
}

void getKernelNames(ze_module_handle_t Handle, uint32_t *Count,
                    const char **Names) {
  const auto &Kernels = driver().find<Module>(Handle).Read.Kernels;
  const uint32_t Room = Names ? *Count : 0;
  *Count = Room == 0 ? Kernels.size() : std::min<size_t>(Room, Kernels.size());
  for (const auto &[Index, Kernel] : llvm::enumerate(Kernels))
    if (Index < Room)
      Names[Index] = Kernel.first.c_str();
}

void getGlobalPointer(ze_module_handle_t Handle, const char *Name, size_t *Size,
                      void **Address) {
  const Module &Own = driver().find<Module>(Handle);
  for (const auto &Known : Own.Read.Variables) {
    if (Known.Name != Name ||
        Own.Options.find("-ze-take-global-address") == std::string::npos)
      continue;
    void *Start = Own.Built->addressOf(Known.Id);
    driver().Allocations[uintptr_t(Start)] = {
        .Owner = static_cast<Context *>(Own.Parent),
        .Type = ZE_MEMORY_TYPE_DEVICE,
        .Home = Own.Device,
        .Size = Known.Size,
        .Start = uintptr_t(Start),
        .IsVariable = true};
    if (Size)
      *Size = Known.Size;
    if (Address)
      *Address = Start;
    return;
  }
  throw Refusal{ZE_RESULT_ERROR_INVALID_GLOBAL_NAME};
}

void giveBytes(std::string_view Bytes, size_t *Size, void *Out) {
  if (Out)
    std::memcpy(Out, Bytes.data(), std::min(*Size, Bytes.size()));
  else
    *Size = Bytes.size();
}

void getNativeBinary(ze_module_handle_t Handle, size_t *Size, uint8_t *Out) {
  giveBytes(nativeBinaryOf(driver().find<Module>(Handle)), Size, Out);
}

void getLog(ze_module_build_log_handle_t Handle, size_t *Size, char *Out) {
  giveBytes(driver().find<BuildLog>(Handle).Text + '\0', Size, Out);
}

void destroyLog(ze_module_build_log_handle_t Handle) {
  driver().destroy(driver().find<BuildLog>(Handle));
}

} // namespace
} // namespace fakeze

using namespace fakeze;

ze_result_t zeGetModuleProcAddrTable(ze_api_version_t,
                                     ze_module_dditable_t *Table) {
  FAKE_ZE_ENTRY(Module, Create, createModule);
  FAKE_ZE_ENTRY(Module, Destroy, destroyModule);
  FAKE_ZE_ENTRY(Module, GetKernelNames, getKernelNames);
  FAKE_ZE_ENTRY(Module, GetGlobalPointer, getGlobalPointer);
  FAKE_ZE_ENTRY(Module, GetNativeBinary, getNativeBinary);
  return ZE_RESULT_SUCCESS;
}

ze_result_t
zeGetModuleBuildLogProcAddrTable(ze_api_version_t,
                                 ze_module_build_log_dditable_t *Table) {
  FAKE_ZE_ENTRY(ModuleBuildLog, GetString, getLog);
  FAKE_ZE_ENTRY(ModuleBuildLog, Destroy, destroyLog);
  return ZE_RESULT_SUCCESS;
}
