// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The exported functions, which are generated from the API's headers.

#include "OffloadExt.h"
#include "OffloadPrint.hpp"
#include "api/Implementations.h"
#include "api/ImplicitContexts.h"
#include "api/Trace.h"

using namespace offload;
using namespace offload::api;

static ol_result_t answerWhileDown(const char *Function, bool Releases) {
  // Exit handlers and forked children let go of what they can no longer use.
  if (Releases && libraryState() != LibraryState::Down)
    return OL_SUCCESS;
  return Result(libraryIsDown()).publish(Function);
}

#include "api/EntryPoints.inc"
