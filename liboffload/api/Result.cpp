// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "api/Result.h"

#include "device/ErrorStore.h"
#include "device/Failure.h"

namespace offload::api {

ol_result_t Result::publishError(const char *Function, Error Err) {
  if (Ref<Failure> Sticky = extractFailure(Err))
    return Sticky->report();
  OffloadError Details = takeDetails(std::move(Err));
  return storeError(Details.Code, Function + (": " + Details.Text),
                    Details.Scope);
}

} // namespace offload::api
