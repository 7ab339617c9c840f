// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// OFFLOAD_TRACE, and the code locations that it shows.

#ifndef OFFLOAD_API_TRACE_H
#define OFFLOAD_API_TRACE_H

#include "OffloadAPI.h"

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/raw_ostream.h"

namespace offload::api {

/// Makes the call and, if tracing is on, writes it to standard error.
/// \p PrintParams is told whether the call failed.
ol_result_t
traceCall(const char *Function, llvm::function_ref<ol_result_t()> Call,
          llvm::function_ref<void(llvm::raw_ostream &, bool)> PrintParams);

/// Tells the trace where the call in progress on this thread came from.
class CodeLocationScope {
public:
  explicit CodeLocationScope(const ol_code_location_t *Location);
  ~CodeLocationScope();

private:
  const ol_code_location_t *Outer;
};

} // namespace offload::api

#endif // OFFLOAD_API_TRACE_H
