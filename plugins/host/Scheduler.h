// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The threads that all queues of the host device share.

#ifndef OFFLOAD_PLUGINS_HOST_SCHEDULER_H
#define OFFLOAD_PLUGINS_HOST_SCHEDULER_H

#include "OffloadExt.h"
#include "host/Pages.h"
#include "support/WorkerPool.h"

#include <functional>

namespace offload::host {

/// Starts tasks by urgency and then in the order of their posting, on a bounded
/// number of threads. So unlike those of a WorkerPool, tasks must not wait for
/// later ones.
class Scheduler {
public:
  using Task = std::function<void(Scratch &)>;

  /// Above every queue's, so that no task comes between such copies.
  static constexpr int Cooperative = 2;
  static int urgencyOf(olx_priority_t Priority) {
    return int(Priority == OLX_PRIORITY_HIGH) -
           int(Priority == OLX_PRIORITY_LOW);
  }

  explicit Scheduler(unsigned MaxThreads) : MaxThreads(MaxThreads) {}
  /// Waits for every task.
  ~Scheduler();

  /// Whether the calling thread is one of a scheduler's.
  static bool isWorker();

  /// Makes sure that this many threads exist from now on.
  Error reserve(unsigned Count);
  /// Posts copies with no other task between them. A thread has been reserved.
  void post(const Task &Work, int Urgency, unsigned Copies = 1);
  bool hasBacklog() const {
    return NumTasks.load(std::memory_order_relaxed) != 0;
  }

  /// Runs \p Work on this thread of the application's, if a worker could start
  /// it now, no other thread does so, and its stack has room.
  void runAsGuest(llvm::function_ref<void(Scratch &)> Work, int Urgency);

  const unsigned MaxThreads;

private:
  Error startThreads(size_t Count);
  bool awaitTask();
  void serve();
  bool couldStart(int Urgency);

  Mutex<Rank::SharedEngine> Lock;
  Condition TaskPosted;
  std::deque<std::pair<int, Task>> Tasks;
  std::vector<pthread_t> Threads;
  // The sizes of those two, for use without the lock.
  std::atomic<size_t> NumTasks = 0;
  std::atomic<size_t> NumThreads = 0;
  size_t NumBusy = 0;
  size_t NumSleeping = 0;
  bool Stopping = false;

  /// Whoever sets it may use the memory.
  std::atomic<bool> HasGuest = false;
  Scratch GuestMemory;
};

} // namespace offload::host

#endif // OFFLOAD_PLUGINS_HOST_SCHEDULER_H
