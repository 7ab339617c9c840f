// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// An image that asks for device-to-host calls, as LLVM's GPU libc does.

#include "Kernel.h"

extern "C" {
// NOLINTNEXTLINE(readability-identifier-naming)
EXPORTED uint64_t __llvm_rpc_client[4];
}

KERNEL readClient(uint64_t *Out) { *Out = __llvm_rpc_client[0]; }
