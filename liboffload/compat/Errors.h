// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Errors with the codes of LLVM 22 and 23.

#ifndef OFFLOAD_COMPAT_ERRORS_H
#define OFFLOAD_COMPAT_ERRORS_H

#include "OffloadAPI.h"

namespace offload::compat {

/// The same lasting copy each time, or if memory is out, \p Error itself.
[[gnu::cold]] ol_result_t copyWithCode(ol_result_t Error, ol_errc_t Code);

inline ol_result_t recode(ol_result_t Result, ol_errc_t From, ol_errc_t To) {
  if (Result && Result->Code == From) [[unlikely]]
    return copyWithCode(Result, To);
  return Result;
}

/// INVALID_CONTEXT is new, and has pushed SYMBOL_KIND up by one.
inline ol_result_t translateResult(ol_result_t Result) {
  constexpr auto OldSymbolKind = static_cast<ol_errc_t>(24);
  Result = recode(Result, OL_ERRC_INVALID_CONTEXT, OL_ERRC_INVALID_ARGUMENT);
  return recode(Result, OL_ERRC_SYMBOL_KIND, OldSymbolKind);
}

} // namespace offload::compat

#endif // OFFLOAD_COMPAT_ERRORS_H
