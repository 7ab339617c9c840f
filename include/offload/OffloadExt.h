// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What this implementation adds to the liboffload API. Its enumeration values
// start at 0x4f580000, far from any that LLVM will take.

#ifndef OFFLOAD_OFFLOADEXT_H
#define OFFLOAD_OFFLOADEXT_H

#include "OffloadAPI.h"

/// \section Extensions

/// [char[]] For `olGetPlatformInfo`: why the platform has no devices, or an
/// empty string if it has some. Asking starts the platform.
#define OLX_PLATFORM_INFO_NO_DEVICES_REASON ((ol_platform_info_t)0x4f580000)

#endif // OFFLOAD_OFFLOADEXT_H
