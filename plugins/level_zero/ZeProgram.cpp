// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "level_zero/ZeProgram.h"

#include "level_zero/KernelABI.h"
#include "level_zero/ZeKernel.h"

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

} // namespace

Expected<std::unique_ptr<GenericProgramTy>>
ZeProgramTy::load(ZeContextTy &Context, ZeDeviceTy &Device,
                  const ImageTy &Image) {
  Expected<ZeImage> Read = ZeImage::read(Image.Bytes);
  if (!Read)
    return Read.takeError();
  std::unique_ptr<ZeProgramTy> Made(
      new ZeProgramTy(Context, Device, std::move(*Read)));
  if (Error Err = Made->build(Image))
    return Err;
  if (Error Err = Made->listKernels())
    return Err;
  return Made;
}

ZeProgramTy::~ZeProgramTy() {
  for (void *Address : llvm::make_first_range(Found))
    Device.Driver.removeVariable(Address);
  if (Handle && Context.mayDestroy())
    Ze.zeModuleDestroy(Handle);
}

Error ZeProgramTy::build(const ImageTy &Image) {
  // Any pointer may lead into an allocation that large, now or later. A native
  // binary gets the options too, since a driver may rebuild it from its SPIR-V.
  std::string Options = "-ze-opt-greater-than-4GB-buffer-required";
  // Intel's compiler would otherwise keep no addresses of variables.
  if (!Read.Variables.empty())
    Options += " -ze-take-global-address";
  if (!Image.BuildOptions.empty())
    Options += " " + Image.BuildOptions.str();
  ze_module_desc_t Input = {.stype = ZE_STRUCTURE_TYPE_MODULE_DESC,
                            .format = Read.IsNative ? ZE_MODULE_FORMAT_NATIVE
                                                    : ZE_MODULE_FORMAT_IL_SPIRV,
                            .inputSize = Image.Bytes.size(),
                            .pInputModule = Image.Bytes.bytes_begin(),
                            .pBuildFlags = Options.c_str()};
  ze_module_handle_t Built = nullptr;
  ze_module_build_log_handle_t Log = nullptr;
  Error Err = ZE_CALL_ON(Device, zeModuleCreate, Context.Handle, Device.Handle,
                         &Input, &Built, &Log);
  BuildLog = takeLog(Ze, Log);
  if (Err)
    return withLog(std::move(Err));
  Handle = Built;
  return Error::success();
}

Error ZeProgramTy::withLog(Error Err) const {
  OffloadError Details = takeDetails(std::move(Err));
  if (!BuildLog.empty())
    Details.Text += "; the compiler says: " + BuildLog;
  return llvm::make_error<OffloadError>(std::move(Details));
}

Error ZeProgramTy::listKernels() {
  auto Names =
      listOf<const char *>(nullptr, [&](uint32_t *Count, const char **Items) {
        return ZE_CALL_ON(Device, zeModuleGetKernelNames, Handle, Count, Items);
      });
  if (!Names)
    return Names.takeError();
  // Intel's compiler adds one that only holds a table of symbols.
  for (StringRef Name : *Names)
    if (Read.Source ? Read.Source->Kernels.contains(Name)
                    : Name != "Intel_Symbol_Table_Void_Program")
      Kernels.emplace(Name);
  return Error::success();
}

std::vector<std::string> ZeProgramTy::listSymbols(ol_symbol_kind_t Kind) {
  std::vector<std::string> Names;
  if (Kind == OL_SYMBOL_KIND_KERNEL)
    llvm::copy_if(Kernels, std::back_inserter(Names),
                  std::not_fn(ZeImage::isCompilersOwn));
  else
    llvm::append_range(Names, llvm::make_first_range(Read.Variables));
  return Names;
}

Expected<std::unique_ptr<GenericKernelTy>>
ZeProgramTy::createKernel(StringRef Name) {
  auto Made = ZeKernelTy::create(
      Context, Device, Handle, Name,
      Read.Source ? &Read.Source->Kernels.find(Name)->second : nullptr);
  if (Made)
    return Made;
  // A module with undefined symbols builds, and its log names them.
  Error Err = Made.takeError();
  if (codeOf(Err) == OL_ERRC_INVALID_BINARY)
    Err = withLog(std::move(Err));
  return withContext(std::move(Err), "loading kernel '{0}'", Name);
}

Expected<std::unique_ptr<GenericKernelTy>>
ZeProgramTy::findKernel(StringRef Name) {
  if (!Kernels.contains(Name) || ZeImage::isCompilersOwn(Name))
    return makeError(OL_ERRC_NOT_FOUND, "the program has no kernel '{0}'",
                     Name);
  return createKernel(Name);
}

Expected<GlobalTy> ZeProgramTy::findGlobal(StringRef Name) {
  auto Described = Read.Variables.find(Name);
  if (Described == Read.Variables.end())
    return makeError(OL_ERRC_NOT_FOUND, "the program has no variable '{0}'",
                     Name);
  GlobalTy Global;
  if (Error Err =
          ZE_CALL_ON(Device, zeModuleGetGlobalPointer, Handle,
                     Described->first.c_str(), &Global.Size, &Global.Address))
    return withContext(std::move(Err), "finding variable '{0}'", Name);

  std::lock_guard Guard(Lock);
  auto [Initial, IsNew] = Found.try_emplace(Global.Address);
  if (IsNew && Read.Source)
    Initial->second = Read.Source->Types.bytesOf(Described->second.Initializer);
  if (Initial->second.size() == Global.Size)
    Global.InitialValue = Initial->second.data();
  Device.Driver.addVariable(Global.Address, Global.Size, Context);
  return Global;
}

Error ZeProgramTy::runIfPresent(GenericQueueTy &Queue, StringRef Name) {
  if (!Kernels.contains(Name))
    return Error::success();
  auto Kernel = createKernel(Name);
  if (!Kernel)
    return Kernel.takeError();
  Error Err = Queue.launch(**Kernel, {{1, 1, 1}, {1, 1, 1}});
  keepFirst(Err, Queue.finish());
  return withContext(std::move(Err), "kernel '{0}'", Name);
}

Error ZeProgramTy::runConstructors(GenericQueueTy &Queue) {
  return runIfPresent(Queue, spirv::ConstructorKernel);
}

Error ZeProgramTy::runDestructors(GenericQueueTy &Queue) {
  return runIfPresent(Queue, spirv::DestructorKernel);
}

} // namespace offload
