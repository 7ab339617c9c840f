// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Hold a queue up until they are opened or destroyed.

#ifndef OFFLOAD_UNITTESTS_SUPPORT_GATE_H
#define OFFLOAD_UNITTESTS_SUPPORT_GATE_H

#include "support/Workspace.h"

#include <future>

namespace offload::test {

/// A host function that blocks. The library holds the work behind it.
class Gate {
public:
  Gate(Workspace &Space, ol_queue_handle_t Queue);
  Gate(const Gate &) = delete;
  ~Gate() { open(); }

  void waitUntilReached() { Reached.wait(); }
  void open();

private:
  std::future<void> Reached;
  std::optional<std::promise<void>> Opener;
};

/// A kernel that spins, so the work behind it is with the driver. Loading
/// programs, finding symbols and growing pools may wait for it. Where a launch
/// would wait for it too, a Gate holds it back instead.
class BusyKernel {
public:
  BusyKernel(Workspace &Space, ol_queue_handle_t Queue);
  BusyKernel(const BusyKernel &) = delete;
  ~BusyKernel() { open(); }

  void open();

private:
  uint32_t *Flag;
  std::optional<Gate> Closed;
};

} // namespace offload::test

#endif // OFFLOAD_UNITTESTS_SUPPORT_GATE_H
