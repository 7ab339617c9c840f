// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Keeps the errors that callers receive, for the life of the process.

#ifndef OFFLOAD_DEVICE_ERRORSTORE_H
#define OFFLOAD_DEVICE_ERRORSTORE_H

#include "support/Error.h"
#include "support/Mutex.h"

#include <mutex>

namespace offload {

/// Gives the one stored error with this code and text. Once the store is full
/// it gives a fixed error with the same code; failures of devices and queues
/// have room of their own.
ol_result_t storeError(ol_errc_t Code, StringRef Text, ErrorScope Scope);

/// Held across fork, so that the child's store is consistent.
Mutex<Rank::ErrorStore> &errorStoreLock();

/// Null for a value that is no code.
const char *nameOf(ol_errc_t Code);

} // namespace offload

#endif // OFFLOAD_DEVICE_ERRORSTORE_H
