// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Reads the records that ParamRecordsFormat.h describes.

#ifndef OFFLOAD_IMAGE_PARAMRECORDS_H
#define OFFLOAD_IMAGE_PARAMRECORDS_H

#include "image/Image.h"
#include "image/ParamRecordsFormat.h"

namespace offload {

/// Adds what untrusted \p Records, which may be empty, say to the kernels. \p
/// Find gives one by name, or null.
Error readParamRecords(StringRef Records,
                       llvm::function_ref<KernelInfoTy *(StringRef)> Find);

template <typename KernelT>
Error readParamRecords(StringRef Records, NameMap<KernelT> &Kernels) {
  return readParamRecords(Records, [&](StringRef Name) {
    auto Found = Kernels.find(std::string_view(Name));
    return Found == Kernels.end() ? nullptr : &Found->second.Info;
  });
}

/// The bits of olx_qualifier_t that OpenCL's kernel_arg_type_qual names.
uint32_t qualifiersOf(StringRef Words);

} // namespace offload

#endif // OFFLOAD_IMAGE_PARAMRECORDS_H
