// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "support/Gate.h"

#include "support/Backends.h"

#include <atomic>
#include <utility>

namespace offload::test {

Gate::Gate(Workspace &Space, ol_queue_handle_t Queue) : Opener(std::in_place) {
  auto Arrival = std::make_shared<std::promise<void>>();
  Reached = Arrival->get_future();
  Space.onHost(Queue, [Arrival, Opened = Opener->get_future().share()] {
    Arrival->set_value();
    Opened.wait();
  });
}

void Gate::open() {
  if (Opener)
    Opener->set_value();
  Opener.reset();
}

BusyKernel::BusyKernel(Workspace &Space, ol_queue_handle_t Queue)
    : Flag(Space.shared()) {
  if (!backendWithKind(backendOf(Space.Device))
           .can(Ability::LaunchingWithoutWaiting))
    Closed.emplace(Space, Queue);
  must(Space.launch(Queue, Space.kernel("waitForFlag"), OneItem, Flag));
}

void BusyKernel::open() {
  if (Flag)
    std::atomic_ref(*std::exchange(Flag, nullptr)).store(1);
  Closed.reset();
}

} // namespace offload::test
