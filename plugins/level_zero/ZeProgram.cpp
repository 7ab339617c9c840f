// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "level_zero/ZeProgram.h"

#include "common/PluginHelpers.h"
#include "image/IntelImage.h"
#include "image/SPIRVKernelABI.h"
#include "level_zero/ZeKernel.h"

#include <set>

namespace offload {
namespace {

constexpr size_t MaxLogSize = size_t(16) << 10;

std::string takeLog(const ZeLoader &Ze, ze_module_build_log_handle_t Log) {
  if (!Log)
    return "";
  size_t Size = 0;
  std::string Text;
  if (Ze.zeModuleBuildLogGetString(Log, &Size, nullptr) == ZE_RESULT_SUCCESS) {
    Text.resize(Size);
    if (Size != 0)
      Ze.zeModuleBuildLogGetString(Log, &Size, Text.data());
  }
  Ze.zeModuleBuildLogDestroy(Log);
  return StringRef(Text).split('\0').first.trim().take_front(MaxLogSize).str();
}

class ZeProgramTy final : public GenericProgramTy {
public:
  ZeProgramTy(ZeContextTy &Context, ZeDeviceTy &Device, const IntelImage &Code)
      : Ze(Context.Ze), Context(Context), Device(Device), Code(Code) {}

  ~ZeProgramTy() override {
    for (void *Address : llvm::make_first_range(Found))
      Device.Driver.removeVariable(Address);
    if (Handle && Context.mayDestroy())
      Ze.zeModuleDestroy(Handle);
  }

  Error build() {
    // Any pointer may lead into an allocation that large, now or later. A
    // native binary gets the options too, since a driver may rebuild it from
    // its SPIR-V.
    std::string Options = "-ze-opt-greater-than-4GB-buffer-required";
    // As on the other GPUs. Level Zero promises only approximations.
    Options += " -ze-fp32-correctly-rounded-divide-sqrt";
    // One double would fail the whole module.
    if (Device.Info.DoubleConfig == 0)
      Options += " -ze-fp64-gen-emu";
    // Intel's compiler would otherwise keep no addresses of variables.
    if (!Code.Variables.empty())
      Options += " -ze-take-global-address";
    if (!Code.BuildOptions.empty())
      Options += " " + Code.BuildOptions;
    ze_module_desc_t Input = {.stype = ZE_STRUCTURE_TYPE_MODULE_DESC,
                              .format = Code.IsNative
                                            ? ZE_MODULE_FORMAT_NATIVE
                                            : ZE_MODULE_FORMAT_IL_SPIRV,
                              .inputSize = Code.Code.size(),
                              .pInputModule = Code.Code.bytes_begin(),
                              .pBuildFlags = Options.c_str()};
    ze_module_handle_t Built = nullptr;
    ze_module_build_log_handle_t Log = nullptr;
    Error Err = ZE_CALL_ON(Device, zeModuleCreate, Context.Memory.Handle,
                           Device.Handle, &Input, &Built, &Log);
    BuildLog = takeLog(Ze, Log);
    if (Err)
      return withCompilerLog(std::move(Err), BuildLog);
    Handle = Built;
    return listKernels();
  }

  Expected<std::unique_ptr<GenericKernelTy>>
  findKernel(StringRef Name) override {
    if (!Kernels.contains(Name) || IntelImage::isCompilersOwn(Name))
      return missingSymbol("kernel", Name);
    return createKernel(Name);
  }

  Expected<GlobalTy> findGlobal(StringRef Name) override {
    auto Described = findSymbol(Code.VariablesByName, "variable", Name);
    if (!Described)
      return Described.takeError();
    GlobalTy Global;
    if (Error Err =
            ZE_CALL_ON(Device, zeModuleGetGlobalPointer, Handle,
                       Name.str().c_str(), &Global.Size, &Global.Address))
      return withContext(std::move(Err), "finding variable '{0}'", Name);

    std::lock_guard Guard(Lock);
    auto [Initial, IsNew] = Found.try_emplace(Global.Address);
    if (IsNew && Code.Source)
      Initial->second = Code.Source->Types.bytesOf(Described->Initializer);
    if (Initial->second.size() == Global.Size)
      Global.InitialValue = Initial->second.data();
    Device.Driver.addVariable(
        Global.Address,
        {{ForeignMemoryTy::Device, &Context}, Device.Handle, Global.Size});
    return Global;
  }

  Error run(LifeStage Stage, GenericQueueTy &Queue) override {
    const StringRef Name = Stage == LifeStage::Constructors
                               ? spirv::ConstructorKernel
                               : spirv::DestructorKernel;
    return Kernels.contains(Name) ? runAlone(Queue, Name, createKernel(Name))
                                  : Error::success();
  }

private:
  Error listKernels() {
    auto Names = listOf<const char *>(nullptr, [&](uint32_t *Count,
                                                   const char **Items) {
      return ZE_CALL_ON(Device, zeModuleGetKernelNames, Handle, Count, Items);
    });
    if (!Names)
      return Names.takeError();
    // Intel's compiler adds one that only holds a table of symbols.
    for (StringRef Name : *Names)
      if (Code.Source ? Code.Source->Kernels.contains(Name)
                      : Name != "Intel_Symbol_Table_Void_Program")
        Kernels.emplace(Name);
    if (!Code.Source)
      llvm::copy_if(Kernels, std::back_inserter(UnlistedKernels),
                    std::not_fn(IntelImage::isCompilersOwn));
    return Error::success();
  }

  Expected<std::unique_ptr<GenericKernelTy>> createKernel(StringRef Name) {
    auto Kernel = ZeKernelTy::create(
        Context, Device, Handle, Name,
        Code.Source ? &Code.Source->Kernels.find(Name)->second : nullptr);
    if (Kernel)
      return Kernel;
    // A module with undefined symbols builds, and its log names them.
    Error Err = Kernel.takeError();
    if (codeOf(Err) == OL_ERRC_INVALID_BINARY)
      Err = withCompilerLog(std::move(Err), BuildLog);
    return withContext(std::move(Err), "loading kernel '{0}'", Name);
  }

  const ZeLoader &Ze;
  ZeContextTy &Context;
  ZeDeviceTy &Device;
  const IntelImage &Code;
  ze_module_handle_t Handle = nullptr;
  std::string BuildLog;
  /// Those that the driver has.
  std::set<std::string, std::less<>> Kernels;
  Mutex<Rank::PluginSetup> Lock;
  /// The initial bytes of the variables that were found, by their addresses.
  std::map<void *, std::vector<uint8_t>> Found;
};

} // namespace

Expected<std::unique_ptr<GenericProgramTy>>
loadZeProgram(ZeContextTy &Context, ZeDeviceTy &Device, const Image &Code) {
  auto Program = std::make_unique<ZeProgramTy>(
      Context, Device, static_cast<const IntelImage &>(Code));
  if (Error Err = Program->build())
    return Err;
  return Program;
}

} // namespace offload
