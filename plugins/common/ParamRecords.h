// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Reads the records that ParamRecordsFormat.h describes.

#ifndef OFFLOAD_PLUGINS_COMMON_PARAMRECORDS_H
#define OFFLOAD_PLUGINS_COMMON_PARAMRECORDS_H

#include "common/DeviceInfo.h"
#include "common/Error.h"
#include "common/ParamRecordsFormat.h"

namespace offload {

/// Adds what untrusted \p Records say to the kernels, which \p Find gives by
/// name, or null.
Error readParamRecords(StringRef Records,
                       llvm::function_ref<KernelInfoTy *(StringRef)> Find);

} // namespace offload

#endif // OFFLOAD_PLUGINS_COMMON_PARAMRECORDS_H
