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

/// \section Reflection

/// How a parameter is passed.
typedef enum olx_param_kind_t {
  /// The image does not say.
  OLX_PARAM_KIND_UNKNOWN = 0,
  /// A number or a struct, which may hold pointers.
  OLX_PARAM_KIND_VALUE = 1,
  /// An address.
  OLX_PARAM_KIND_POINTER = 2,
  /// Group-local memory. Its argument is a null pointer with the size wanted.
  OLX_PARAM_KIND_GROUP_LOCAL = 3,
  OLX_PARAM_KIND_FORCE_UINT32 = 0x7fffffff
} olx_param_kind_t;

/// The memory that a pointer parameter points into.
typedef enum olx_address_space_t {
  /// The image does not say.
  OLX_ADDRESS_SPACE_UNKNOWN = 0,
  /// The work-item's own; also the answer for every value.
  OLX_ADDRESS_SPACE_PRIVATE = 1,
  /// Device, managed or host memory.
  OLX_ADDRESS_SPACE_GLOBAL = 2,
  /// Memory that does not change during the launch.
  OLX_ADDRESS_SPACE_CONSTANT = 3,
  /// The group's.
  OLX_ADDRESS_SPACE_LOCAL = 4,
  /// Any of them.
  OLX_ADDRESS_SPACE_GENERIC = 5,
  OLX_ADDRESS_SPACE_FORCE_UINT32 = 0x7fffffff
} olx_address_space_t;

/// A parameter's access qualifier.
typedef enum olx_access_t {
  /// The image does not say.
  OLX_ACCESS_UNKNOWN = 0,
  /// It has none, as no value has.
  OLX_ACCESS_NONE = 1,
  /// As for a pointer to `const`.
  OLX_ACCESS_READ_ONLY = 2,
  /// As OpenCL's `write_only`.
  OLX_ACCESS_WRITE_ONLY = 3,
  /// As for any other pointer.
  OLX_ACCESS_READ_WRITE = 4,
  OLX_ACCESS_FORCE_UINT32 = 0x7fffffff
} olx_access_t;

/// The qualifiers of a pointer parameter, as bits.
typedef enum olx_qualifier_t {
  /// It points to `const`.
  OLX_QUALIFIER_CONST = 1,
  /// It points to `volatile`.
  OLX_QUALIFIER_VOLATILE = 2,
  /// The pointer is `restrict`.
  OLX_QUALIFIER_RESTRICT = 4,
  OLX_QUALIFIER_FORCE_UINT32 = 0x7fffffff
} olx_qualifier_t;

/// \section Interoperation

/// Which queue's work a device starts first, when it has the choice.
typedef enum olx_priority_t {
  /// As that of `olCreateQueue`.
  OLX_PRIORITY_NORMAL = 0,
  /// After the others. On CUDA, which has nothing lower, as `NORMAL`.
  OLX_PRIORITY_LOW = 1,
  /// Before the others.
  OLX_PRIORITY_HIGH = 2,
  OLX_PRIORITY_FORCE_UINT32 = 0x7fffffff
} olx_priority_t;

#endif // OFFLOAD_OFFLOADEXT_H
