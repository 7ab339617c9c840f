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

/// Stands for a context in the calls that also take a device or an address. The
/// library keeps one such context for each group of devices that can share one,
/// from its first use to the last `olShutDown`. The drop-ins for LLVM 22 and 23
/// work in these contexts.
#define OLX_IMPLICIT_CONTEXT ((ol_context_handle_t)0x4f580000)

/// [ol_device_handle_t] For `olGetMemInfo`: the device that was named when the
/// memory was allocated. Unlike `OL_MEM_INFO_DEVICE`, host memory has one.
#define OLX_MEM_INFO_ALLOCATING_DEVICE ((ol_mem_info_t)0x4f580000)

/// A launch property whose `data` points at a `bool`: whether the launch's one
/// argument is a block of all the kernel's arguments, laid out as in a struct.
/// Bytes after the last one are ignored. A plain `void kernel(void **)` on the
/// host gets the block as its only argument.
#define OLX_KERNEL_LAUNCH_PROP_TYPE_IS_PACKED                                  \
  ((ol_kernel_launch_prop_type_t)0x4f580000)

#endif // OFFLOAD_OFFLOADEXT_H
