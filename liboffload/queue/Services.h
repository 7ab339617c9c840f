// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What all queues share.

#ifndef OFFLOAD_QUEUE_SERVICES_H
#define OFFLOAD_QUEUE_SERVICES_H

#include "command/Command.h"
#include "device/Poller.h"
#include "queue/BatchWatcher.h"
#include "queue/PendingWrites.h"
#include "queue/WaitGraph.h"

namespace offload {

struct QueueServices {
  Locator &Memory;
  /// Copies between any two memories, with queues of its own, and waits.
  llvm::unique_function<Error(const Copy &)> CopyBlocking;
  Poller Watcher;
  WaitGraph Waits;
  BatchWatcher Flusher;
  PendingWrites Writes = {};
};

} // namespace offload

#endif // OFFLOAD_QUEUE_SERVICES_H
