// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Programs and symbols.

#include "api/Answer.h"
#include "api/Implementations.h"
#include "command/Launch.h"
#include "program/ImageChoice.h"
#include "runtime/Teardown.h"

namespace offload::api {
namespace {

StringRef asBytes(const void *Data, size_t Size) {
  return {static_cast<const char *>(Data), Size};
}

Error publishSymbol(Symbol &Found) {
  return handles::Symbols.add(SymbolUse{Found, ProgramUse(Found.Prog)})
      .moveInto(Found.Handle);
}

Error describeProgram(ol_program_handle_t Handle, ol_program_info_t Query,
                      Answer Reply) {
  auto Found = handles::Programs.find(Handle);
  if (!Found)
    return Found.error();
  StringRef Image = (*Found)->bytes();
  switch (Query) {
  case OL_PROGRAM_INFO_IMAGE_BASE:
    return Reply.is<const void *>(Image.bytes_begin());
  case OL_PROGRAM_INFO_IMAGE_SIZE:
    return Reply.is<size_t>(Image.size());
  default:
    return unknownQuery(Query, "ol_program_info_t");
  }
}

Error describeSymbol(ol_symbol_handle_t Handle, ol_symbol_info_t Query,
                     Answer Reply) {
  auto Found = handles::Symbols.find(Handle);
  if (!Found)
    return Found.error();
  const Symbol &Described = Found->Target;
  const GenericKernelTy *Kernel = Described.Kernel.get();
  const GlobalTy *Global = Kernel ? nullptr : &Described.Global;
  auto WrongKind = [&] {
    return makeError(
        OL_ERRC_SYMBOL_KIND, "'{0}' is a {1}, and query {2} is not for those",
        *Described.Name, Kernel ? "kernel" : "variable", unsigned(Query));
  };

  switch (Query) {
  case OL_SYMBOL_INFO_KIND:
    return Reply.is<ol_symbol_kind_t>(Described.Kind);
  case OL_SYMBOL_INFO_NAME:
    return Reply.text(*Described.Name);
  case OL_SYMBOL_INFO_GLOBAL_VARIABLE_ADDRESS:
    return Global ? Reply.is<void *>(Global->Address) : WrongKind();
  case OL_SYMBOL_INFO_GLOBAL_VARIABLE_SIZE:
    return Global ? Reply.is<size_t>(Global->Size) : WrongKind();
  case OL_SYMBOL_INFO_GLOBAL_VARIABLE_HOST_ADDRESS:
    return Global ? Reply.is<const void *>(Global->InitialValue) : WrongKind();
  case OL_SYMBOL_INFO_KERNEL_STATIC_BLOCK_MEM_SIZE:
    return Kernel ? Reply.is<uint32_t>(Kernel->Info.StaticGroupMemory)
                  : WrongKind();
  case OL_SYMBOL_INFO_KERNEL_MAX_THREADS:
    return Kernel ? Reply.is<uint32_t>(Kernel->Info.MaxGroupSize) : WrongKind();
  default:
    return unknownQuery(Query, "ol_symbol_info_t");
  }
}

} // namespace

Result createProgram(ol_context_handle_t Context, ol_device_handle_t Device,
                     const void *ProgData, size_t ProgDataSize,
                     ol_program_handle_t *Program) {
  auto Ctx = handles::Contexts.find(Context);
  if (!Ctx)
    return Ctx.error();
  auto Dev = findDevice(Device);
  if (!Dev)
    return Dev.takeError();
  if (Error Err = (*Ctx)->resourcesFor(*Dev).takeError())
    return Err;
  Expected<ProgramUse> Use =
      Program::load(**Ctx, *Dev, runtime().Shared.Memory.Programs,
                    asBytes(ProgData, ProgDataSize));
  if (!Use)
    return Use.takeError();
  if (Error Err = handles::Programs.add(**Use).moveInto((*Use)->Handle))
    return Err;
  *Program = (*Use)->Handle;
  return Error::success();
}

Result destroyProgram(ol_program_handle_t Program) {
  std::optional<ProgramUse> Use;
  if (auto Found = handles::Programs.find(Program))
    Use.emplace(**Found);
  else
    return Found.error();
  return closeProgram(runtime().Shared, std::move(*Use));
}

Result isValidBinary(ol_device_handle_t Device, const void *ProgData,
                     size_t ProgDataSize, bool *Valid) {
  auto Dev = findDevice(Device);
  if (!Dev)
    return Dev.takeError();
  return hasSuitableImage(asBytes(ProgData, ProgDataSize), Dev->Info.Target)
      .moveInto(*Valid);
}

Result iterateCompatibleDevices(const void *ProgData, size_t ProgDataSize,
                                ol_device_iterate_cb_t Callback,
                                void *UserData) {
  CallbackScope Scope(CallbackScope::Other);
  StringRef Bytes = asBytes(ProgData, ProgDataSize);
  for (const std::unique_ptr<Platform> &Backend : runtime().platforms()) {
    if (!holdsImageFor(Bytes, Backend->Plugin->Info.Family))
      continue;
    for (const std::unique_ptr<Device> &Dev : Backend->devices()) {
      Expected<bool> Suits = hasSuitableImage(Bytes, Dev->Info.Target);
      if (!Suits || (*Suits && !Callback(Dev->Handle, UserData)))
        return Suits.takeError();
    }
  }
  return Error::success();
}

Result getProgramInfo(ol_program_handle_t Program, ol_program_info_t PropName,
                      size_t PropSize, void *PropValue) {
  return describeProgram(Program, PropName, {PropSize, PropValue});
}

Result getProgramInfoSize(ol_program_handle_t Program,
                          ol_program_info_t PropName, size_t *PropSizeRet) {
  return describeProgram(Program, PropName, Answer(PropSizeRet));
}

Result getSymbol(ol_program_handle_t Program, const char *Name,
                 ol_symbol_kind_t Kind, ol_symbol_handle_t *Symbol) {
  auto Found = handles::Programs.find(Program);
  return Found
             ? (*Found)->findSymbol(Name, Kind, publishSymbol).moveInto(*Symbol)
             : Found.error();
}

Result iterateSymbols(ol_program_handle_t Program, ol_symbol_kind_t Kind,
                      ol_symbol_iterate_cb_t Callback, void *UserData) {
  CallbackScope Scope(CallbackScope::Other);
  auto Found = handles::Programs.find(Program);
  if (!Found)
    return Found.error();
  Expected<std::vector<std::string>> Names = (*Found)->listSymbols(Kind);
  if (!Names)
    return Names.takeError();
  for (const std::string &Name : *Names) {
    Expected<ol_symbol_handle_t> Handle =
        (*Found)->findSymbol(Name, Kind, publishSymbol);
    if (!Handle || !Callback(*Handle, UserData))
      return Handle.takeError();
  }
  return Error::success();
}

Result getKernelInfo(ol_symbol_handle_t Kernel,
                     const olx_kernel_info_t **Info) {
  auto Found = handles::Symbols.find(Kernel);
  if (!Found)
    return Found.error();
  const Symbol &Described = Found->Target;
  if (Error Err = checkIsKernelOf(Described, Described.Dev))
    return Err;
  *Info = &Described.Reflection->Public;
  return Error::success();
}

Result iterateImageKernels(const void *ProgData, size_t ProgDataSize,
                           olx_kernel_iterate_cb_t Callback, void *UserData) {
  CallbackScope Scope(CallbackScope::Other);
  auto Images = describeImages(runtime().Shared.Env.Config,
                               asBytes(ProgData, ProgDataSize));
  if (!Images)
    return Images.takeError();
  for (const std::unique_ptr<Image> &Read : *Images)
    for (const auto &[Name, Info] : Read->Kernels)
      if (KernelReflection Kernel(Name, Read->Target, Info);
          !Callback(&Kernel.Public, UserData))
        return Error::success();
  return Error::success();
}

Result getSymbolInfo(ol_symbol_handle_t Symbol, ol_symbol_info_t PropName,
                     size_t PropSize, void *PropValue) {
  return describeSymbol(Symbol, PropName, {PropSize, PropValue});
}

Result getSymbolInfoSize(ol_symbol_handle_t Symbol, ol_symbol_info_t PropName,
                         size_t *PropSizeRet) {
  return describeSymbol(Symbol, PropName, Answer(PropSizeRet));
}

} // namespace offload::api
