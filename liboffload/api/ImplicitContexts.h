// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The contexts that OLX_IMPLICIT_CONTEXT stands for.

#ifndef OFFLOAD_API_IMPLICITCONTEXTS_H
#define OFFLOAD_API_IMPLICITCONTEXTS_H

#include "runtime/Context.h"

namespace offload::api {

/// Makes the context if this is its first use.
Expected<ol_context_handle_t> implicitContextOf(ol_device_handle_t Handle);

bool isImplicit(const ContextBase &Asked);

} // namespace offload::api

#endif // OFFLOAD_API_IMPLICITCONTEXTS_H
