// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Programs and symbols.

#include "api/Answer.h"
#include "api/Implementations.h"
#include "core/ImageChoice.h"
#include "core/Launch.h"

namespace offload::api {
namespace {

StringRef asBytes(const void *Data, size_t Size) {
  return {static_cast<const char *>(Data), Size};
}

Expected<bool> suits(Device &Dev, StringRef Bytes) {
  Error Err = chooseImage(Dev, Bytes).takeError();
  if (Err && codeOf(Err) != OL_ERRC_INVALID_BINARY &&
      codeOf(Err) != OL_ERRC_HOST_TOOL_NOT_FOUND)
    return Err;
  return !llvm::errorToBool(std::move(Err));
}

Error describeProgram(ol_program_handle_t Handle, ol_program_info_t Query,
                      Answer Reply) {
  auto Found = handles::Programs.find(Handle);
  if (!Found)
    return Found.error();
  StringRef Image = (*Found)->image();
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
  auto Owner = handles::Contexts.find(Context);
  if (!Owner)
    return Owner.error();
  auto Dev = findDevice(Device);
  if (!Dev)
    return Dev.takeError();
  return Program::create(**Owner, *Dev, asBytes(ProgData, ProgDataSize))
      .moveInto(*Program);
}

Result destroyProgram(ol_program_handle_t Program) {
  return Program::destroy(Program);
}

Result isValidBinary(ol_device_handle_t Device, const void *ProgData,
                     size_t ProgDataSize, bool *Valid) {
  auto Dev = findDevice(Device);
  if (!Dev)
    return Dev.takeError();
  return suits(*Dev, asBytes(ProgData, ProgDataSize)).moveInto(*Valid);
}

Result iterateCompatibleDevices(const void *ProgData, size_t ProgDataSize,
                                ol_device_iterate_cb_t Callback,
                                void *UserData) {
  CallbackScope Scope;
  StringRef Bytes = asBytes(ProgData, ProgDataSize);
  for (const std::unique_ptr<Platform> &Backend : runtime().platforms()) {
    if (!holdsImageFor(*Backend->Plugin, Bytes))
      continue;
    for (const std::unique_ptr<Device> &Each : Backend->devices()) {
      Expected<bool> Suits = suits(*Each, Bytes);
      if (!Suits || (*Suits && !Callback(Each->Handle, UserData)))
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
  return Found ? (*Found)->findSymbol(Name, Kind).moveInto(*Symbol)
               : Found.error();
}

Result iterateSymbols(ol_program_handle_t Program, ol_symbol_kind_t Kind,
                      ol_symbol_iterate_cb_t Callback, void *UserData) {
  CallbackScope Scope;
  auto Found = handles::Programs.find(Program);
  if (!Found)
    return Found.error();
  Expected<std::vector<std::string>> Names = (*Found)->listSymbols(Kind);
  if (!Names)
    return Names.takeError();
  for (const std::string &Name : *Names) {
    Expected<ol_symbol_handle_t> Handle = (*Found)->findSymbol(Name, Kind);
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
  CallbackScope Scope;
  auto Images =
      describeImages(runtime().Config, asBytes(ProgData, ProgDataSize));
  if (!Images)
    return Images.takeError();
  for (const ImageInfoTy &Image : *Images)
    for (const auto &[Name, Info] : Image.Kernels)
      if (KernelReflection Kernel(Name, Image.Target, Info);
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
