// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "amdgpu/HSA.h"

#include "support/VendorLibrary.h"

namespace offload::amdgpu {
namespace {

ol_errc_t codeFor(hsa_status_t Status) {
  switch (Status) {
  case HSA_STATUS_ERROR_OUT_OF_RESOURCES:
  case HSA_STATUS_ERROR_INVALID_ALLOCATION:
    return OL_ERRC_OUT_OF_RESOURCES;
  case HSA_STATUS_ERROR_INVALID_ARGUMENT:
    return OL_ERRC_INVALID_ARGUMENT;
  case HSA_STATUS_ERROR_INVALID_AGENT:
    return OL_ERRC_INVALID_DEVICE;
  case HSA_STATUS_ERROR_INVALID_QUEUE:
    return OL_ERRC_INVALID_QUEUE;
  case HSA_STATUS_ERROR_NOT_INITIALIZED:
    return OL_ERRC_UNINITIALIZED;
  case HSA_STATUS_ERROR_INCOMPATIBLE_ARGUMENTS:
  case HSA_STATUS_ERROR_INVALID_CODE_OBJECT:
  case HSA_STATUS_ERROR_INVALID_ISA:
  case HSA_STATUS_ERROR_INVALID_ISA_NAME:
  case HSA_STATUS_ERROR_INVALID_SYMBOL_NAME:
  case HSA_STATUS_ERROR_VARIABLE_ALREADY_DEFINED:
  case HSA_STATUS_ERROR_VARIABLE_UNDEFINED:
    return OL_ERRC_INVALID_BINARY;
  default:
    return OL_ERRC_UNKNOWN;
  }
}

Expected<VendorLibrary> openROCr() {
  Expected<VendorLibrary> Library =
      VendorLibrary::open("libhsa-runtime64.so.1");
  if (Library)
    return Library;
  // Not every package of ROCm tells the dynamic loader of its folder.
  Expected<VendorLibrary> InROCm =
      VendorLibrary::open("/opt/rocm/lib/libhsa-runtime64.so.1");
  llvm::consumeError((InROCm ? Library : InROCm).takeError());
  return InROCm ? std::move(InROCm) : std::move(Library);
}

} // namespace

Error HSA::load() {
  Expected<VendorLibrary> Library = openROCr();
  if (!Library)
    return Library.takeError();
#define OFFLOAD_BIND(Name)                                                     \
  if (Error Err = Library->bind(Name, #Name))                                  \
    return Err;
  OFFLOAD_HSA_FUNCTIONS(OFFLOAD_BIND)
#undef OFFLOAD_BIND
  return Error::success();
}

Error HSA::describe(hsa_status_t Status, const char *Subject) const {
  const char *Meaning = nullptr;
  if (hsa_status_string(Status, &Meaning) != HSA_STATUS_SUCCESS)
    return makeError(codeFor(Status), "{0}: HSA status {1:x}", Subject,
                     static_cast<unsigned>(Status));
  return makeError(codeFor(Status), "{0}: {1}", Subject,
                   StringRef(Meaning).rtrim(". "));
}

hsa_status_t HSA::askSystem(unsigned Attribute, void *Answer) const {
  return hsa_system_get_info(static_cast<hsa_system_info_t>(Attribute), Answer);
}

hsa_status_t HSA::askAgent(hsa_agent_t Agent, unsigned Attribute,
                           void *Answer) const {
  return hsa_agent_get_info(Agent, static_cast<hsa_agent_info_t>(Attribute),
                            Answer);
}

} // namespace offload::amdgpu
