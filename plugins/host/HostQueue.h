// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The host device's queues and markers.

#ifndef OFFLOAD_PLUGINS_HOST_HOSTQUEUE_H
#define OFFLOAD_PLUGINS_HOST_HOSTQUEUE_H

#include "common/PluginInterface.h"
#include "host/Scheduler.h"

namespace offload::host {

std::unique_ptr<GenericQueueTy> createHostQueue(Scheduler &Workers,
                                                olx_priority_t Priority);
std::unique_ptr<GenericMarkerTy> createHostMarker(bool Timed);

} // namespace offload::host

#endif // OFFLOAD_PLUGINS_HOST_HOSTQUEUE_H
