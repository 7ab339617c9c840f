// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The drop-in for LLVM 24, whose API is the library's own.

#include "compat/Linkage.h"

#define FORWARD(Name, Params, Arguments)                                       \
  OFFLOAD_BIND(Name)                                                           \
  OFFLOAD_EXPORT(Name, Params) { return head_##Name Arguments; }

#include "api/Forwarders.inc"
