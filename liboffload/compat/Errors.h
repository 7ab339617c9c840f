// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Errors with the codes of LLVM 22 and 23.

#ifndef OFFLOAD_COMPAT_ERRORS_H
#define OFFLOAD_COMPAT_ERRORS_H

#include "OffloadAPI.h"

namespace offload::compat {

/// Gives the same lasting copy each time.
[[gnu::cold]] ol_result_t renumberError(ol_result_t Error);

inline ol_result_t translateResult(ol_result_t Result) {
  // The codes below this one never changed.
  if (Result && Result->Code >= OL_ERRC_INVALID_CONTEXT) [[unlikely]]
    return renumberError(Result);
  return Result;
}

} // namespace offload::compat

#endif // OFFLOAD_COMPAT_ERRORS_H
