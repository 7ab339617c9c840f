// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Asynchronous errors.

#include "api/Implementations.h"
#include "device/ErrorStore.h"

namespace offload::api {

Result setErrorHandler(ol_context_handle_t Context,
                       olx_error_handler_cb_t Handler, void *UserData) {
  auto Found = handles::Contexts.find(Context);
  return Found ? (*Found)->Failures.setHandler(Handler, UserData)
               : Found.error();
}

Result deliverErrors(ol_context_handle_t Context) {
  auto Found = handles::Contexts.find(Context);
  if (!Found)
    return Found.error();
  FailureInbox &Inbox = (*Found)->Failures;
  (*Found)->lookForFailures();
  Inbox.deliver();
  return Inbox.unseen();
}

Result getErrorName(ol_errc_t Code, const char **Name) {
  const char *Found = nameOf(Code);
  if (!Found)
    return makeError(OL_ERRC_INVALID_ENUMERATION,
                     "{0} is not a value of ol_errc_t", unsigned(Code));
  *Name = Found;
  return Error::success();
}

} // namespace offload::api
