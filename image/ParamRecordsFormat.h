// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// OpenCL's kernel_arg_* metadata, in image formats that have no place for it.
//
// offload-compile stores it in a variable, as strings that each end in a NUL:
// the format's number; then for each kernel its name, its number of parameters,
// and for each of those an entry of each of ParamRecordKinds.

#ifndef OFFLOAD_IMAGE_PARAMRECORDSFORMAT_H
#define OFFLOAD_IMAGE_PARAMRECORDSFORMAT_H

#include "llvm/ADT/StringRef.h"

namespace offload {

constexpr llvm::StringRef ParamRecordsVariable = "__offload_kernel_args";
/// Records of a newer format are left unread.
constexpr unsigned ParamRecordsFormat = 1;
constexpr llvm::StringRef ParamRecordKinds[] = {
    "kernel_arg_name", "kernel_arg_type", "kernel_arg_addr_space",
    "kernel_arg_access_qual", "kernel_arg_type_qual"};

} // namespace offload

#endif // OFFLOAD_IMAGE_PARAMRECORDSFORMAT_H
