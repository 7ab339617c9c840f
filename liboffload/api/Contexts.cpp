// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "api/Answer.h"
#include "api/Implementations.h"
#include "runtime/Teardown.h"

namespace offload::api {
namespace {

Error describeContext(ol_context_handle_t Handle, ol_context_info_t Query,
                      Answer Reply) {
  auto Found = handles::Contexts.find(Handle);
  if (!Found)
    return Found.error();
  Context &Described = **Found;
  switch (Query) {
  case OL_CONTEXT_INFO_NUM_DEVICES:
    return Reply.is<size_t>(Described.Devices.size());
  case OL_CONTEXT_INFO_DEVICES: {
    std::vector<ol_device_handle_t> Handles(Described.Devices.size());
    llvm::transform(Described.Devices, Handles.begin(),
                    [](Device *Dev) { return Dev->Handle; });
    return Reply.bytes(Handles.data(),
                       Handles.size() * sizeof(ol_device_handle_t));
  }
  case OL_CONTEXT_INFO_PLATFORM:
    return Reply.is<ol_platform_handle_t>(
        runtime().platformOf(Described.Plugin).Handle);
  case OL_CONTEXT_INFO_NATIVE_HANDLE: {
    Expected<void *> Native = Reply.wantsValue()
                                  ? Described.exposeNativeHandle()
                                  : Described.Native->nativeHandle();
    return Native ? Reply.is<void *>(*Native) : Native.takeError();
  }
  default:
    return unknownQuery(Query, "ol_context_info_t");
  }
}

} // namespace

Result createContext(size_t DevicesCount, const ol_device_handle_t *Devices,
                     ol_context_handle_t *Context) {
  llvm::SmallVector<Device *> Members;
  for (size_t I = 0; I < DevicesCount; ++I) {
    Expected<Device &> Member = findDevice(Devices[I]);
    if (!Member)
      return withContext(Member.takeError(), "Devices[{0}]", I);
    Members.push_back(&*Member);
  }
  auto Created = Context::create(runtime().Shared, Members);
  if (!Created)
    return Created.takeError();
  if (Error Err =
          handles::Contexts.add(*Created).moveInto((*Created)->Handle)) {
    keepFirst(Err, (*Created)->release());
    return Err;
  }
  *Context = (*Created)->Handle;
  return Error::success();
}

Result destroyContext(ol_context_handle_t Context) {
  Ref<offload::Context> Ctx;
  if (auto Found = handles::Contexts.find(Context))
    Ctx = *Found;
  else
    return Found.error();
  // The handles stay valid meanwhile, for the host functions still to run.
  if (Error Err = Ctx->finishWork())
    return Err;
  // The handler's data may be freed once this returns.
  if (Error Err = Ctx->Failures.retireHandler(
          [&] { return handles::Contexts.remove(Context); }))
    return Err;
  return closeContext(runtime().Shared, *Ctx);
}

Result getContextInfo(ol_context_handle_t Context, ol_context_info_t PropName,
                      size_t PropSize, void *PropValue) {
  return describeContext(Context, PropName, {PropSize, PropValue});
}

Result getContextInfoSize(ol_context_handle_t Context,
                          ol_context_info_t PropName, size_t *PropSizeRet) {
  return describeContext(Context, PropName, Answer(PropSizeRet));
}

} // namespace offload::api
