// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Ends the program with a message. A directive has no way to return an error.

#ifndef OFFLOAD_ADAPTERS_OPENMP_DIAGNOSTICS_H
#define OFFLOAD_ADAPTERS_OPENMP_DIAGNOSTICS_H

#include "CompilerABI.h"

#include <OffloadExt.h>

#include <string>

namespace offload::openmp {

/// \p Where may be null.
[[noreturn, gnu::format(printf, 2, 3)]] void fail(const SourceLocation *Where,
                                                  const char *Format, ...);

inline void check(ol_result_t Result, const SourceLocation *Where,
                  const char *Attempt) {
  if (Result != OL_SUCCESS) [[unlikely]]
    fail(Where, "%s: %s", Attempt, Result->Details);
}

/// The expression in a name of MapArrays, which may be null.
std::string expressionIn(const char *Name);

/// As in "'A[0:4]' (16 bytes, 0x1000 to 0x1010)".
std::string describeRange(const std::string &Expression, Address Begin,
                          Address End);

} // namespace offload::openmp

#endif // OFFLOAD_ADAPTERS_OPENMP_DIAGNOSTICS_H
