// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// One thread that watches for all the steps that wait for a device.

#ifndef OFFLOAD_DEVICE_POLLER_H
#define OFFLOAD_DEVICE_POLLER_H

#include "support/BackgroundWork.h"

#include <vector>

namespace offload {

/// Drivers cannot wake us, and a thread for each waiting queue would be too
/// many. The thread exists only while something waits.
class Poller {
public:
  enum class Answer : uint8_t { NotYet, Ready, Obsolete };

  struct Task {
    /// Does not block.
    llvm::unique_function<Answer()> Poll;
    /// May block. It gets an error if there was no thread for it.
    llvm::unique_function<void(Error)> Run;
  };

  explicit Poller(BackgroundWork &Background) : Background(Background) {}

  void add(Task Added);

private:
  void poll();
  /// Gives false, and ends the polling, if nothing is left.
  bool takeArrivals(std::vector<Task> &Waiting, PollingPace &Pace);

  BackgroundWork &Background;
  Mutex<Rank::Table> Lock;
  Condition HasArrived;
  std::vector<Task> Arrivals;
  bool IsPolling = false;
};

} // namespace offload

#endif // OFFLOAD_DEVICE_POLLER_H
