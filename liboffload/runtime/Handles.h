// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The process's handles, one table for each kind.

#ifndef OFFLOAD_RUNTIME_HANDLES_H
#define OFFLOAD_RUNTIME_HANDLES_H

#include "graph/Graph.h"
#include "runtime/Context.h"
#include "runtime/Platform.h"

namespace offload::handles {

// NOLINTBEGIN(bugprone-dynamic-static-initializers): they are constinit.
extern HandleTable<Platform *, ol_platform_handle_t, HandleKind::Platform>
    Platforms;
extern HandleTable<Device *, ol_device_handle_t, HandleKind::Device> Devices;
extern HandleTable<Ref<Context>, ol_context_handle_t, HandleKind::Context>
    Contexts;
extern HandleTable<QueueOwner, ol_queue_handle_t, HandleKind::Queue> Queues;
extern HandleTable<UserEvent, ol_event_handle_t, HandleKind::Event> Events;
extern HandleTable<ProgramUse, ol_program_handle_t, HandleKind::Program>
    Programs;
extern HandleTable<SymbolUse, ol_symbol_handle_t, HandleKind::Symbol> Symbols;
extern HandleTable<GraphOwner, olx_graph_handle_t, HandleKind::Graph> Graphs;
// NOLINTEND(bugprone-dynamic-static-initializers)

/// Ends the handles that a forked child inherited.
void abandonAll();

} // namespace offload::handles

#endif // OFFLOAD_RUNTIME_HANDLES_H
