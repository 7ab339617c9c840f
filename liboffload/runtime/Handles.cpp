// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "runtime/Handles.h"

namespace offload {
namespace handles {

constinit decltype(Platforms) Platforms;
constinit decltype(Devices) Devices;
constinit decltype(Contexts) Contexts;
constinit decltype(Queues) Queues;
constinit decltype(Events) Events;
constinit decltype(Programs) Programs;
constinit decltype(Symbols) Symbols;
constinit decltype(Graphs) Graphs;

void abandonAll() {
  Platforms.abandonAll();
  Devices.abandonAll();
  Contexts.abandonAll();
  Queues.abandonAll();
  Events.abandonAll();
  Programs.abandonAll();
  Symbols.abandonAll();
  Graphs.abandonAll();
}

} // namespace handles
} // namespace offload
