// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Every lock of the library has one of these ranks. A thread takes locks only
// in this order, and never two of one rank. Debug and sanitizer builds check
// that, and the two rules below.

#ifndef OFFLOAD_SUPPORT_LOCKORDER_H
#define OFFLOAD_SUPPORT_LOCKORDER_H

#include <cstdint>

namespace offload {

enum class Rank : uint8_t {
  /// The last olShutDown, while it waits for work.
  Shutdown,

  // The application's code neither runs nor is waited for under what follows.
  /// The count of references, and the library's state.
  Lifecycle,
  /// A backend, while it starts.
  Platform,
  /// Pinning and unpinning host memory.
  Registration,
  /// A program, while it is asked or unloaded.
  Program,
  /// A queue that records a graph or is traced.
  Recorder,
  Graph,
  /// A memory pool, while it gives memory back to the driver.
  PoolRelease,

  // Work on a device is not waited for under what follows. A plugin may wait
  // for room in its driver's queue, and the Batcher polls for a few
  // milliseconds.
  Tracer,
  /// Who waits for whom, among host functions and error handlers.
  WaitGraph,
  DeferredFrees,
  /// A queue's order of submissions, and its driver's queue.
  Submission,
  /// A wrapped queue, while the driver is asked about it.
  Borrowed,
  BusySet,
  Staging,
  /// The native batches of a context and a device, while one is used.
  KeptBatches,

  // Plugins' own.
  /// A device, while it starts; and a change of pinned memory or of a program.
  PluginSetup,
  /// The native queues of a driver or a context, while each is visited.
  NativeQueues,
  NativeQueue,
  /// A kernel's arguments, or the order of a GPU's cooperative launches.
  NativeLaunch,
  /// What queues share: rings, copy engines, events and the host's threads.
  SharedEngine,
  /// Signals and memory that a plugin keeps for itself, and a driver's tables.
  PluginPool,
  /// What a driver's call or callback reports of a device.
  DeviceHealth,

  // Nothing that may call a driver is done or destroyed under what follows.
  Inbox,
  /// A list or map that is locked for a few instructions.
  Table,
  Workers,
  Signal,
  /// A device's kernel services, and one of them, while their text is printed.
  Outputs,
  Output,
  ErrorStore,
};

} // namespace offload

#endif // OFFLOAD_SUPPORT_LOCKORDER_H
