// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Threads for tasks that may block.

#ifndef OFFLOAD_SUPPORT_WORKERPOOL_H
#define OFFLOAD_SUPPORT_WORKERPOOL_H

#include "support/Error.h"
#include "support/Mutex.h"
#include "support/Waiting.h"

#include "llvm/ADT/FunctionExtras.h"

#include <deque>
#include <pthread.h>
#include <vector>

namespace offload {

/// The stack of every thread that the library starts.
constexpr size_t ThreadStackSize = size_t(16) << 20;
/// Below it, so that few frames leap over.
constexpr size_t StackGuardSize = size_t(256) << 10;

/// Starts a joinable thread that takes none of the application's signals, and
/// may use all the process's cores. \p Name has 15 characters at most.
Expected<pthread_t> startThread(const char *Name,
                                llvm::unique_function<void()> Body);
/// Whether startThread made the calling thread.
bool isOwnThread();

/// Lets go of \p Lock and spins briefly for a task. Blocking on the lock would
/// cost the poster a system call to wake us.
template <typename LockT>
void spinUnlocked(LockT &Lock, const std::atomic<size_t> &NumTasks) {
  Lock.unlock();
  if (!spinUntil([&] {
        return NumTasks.load(std::memory_order_relaxed) != 0 && Lock.try_lock();
      }))
    Lock.lock();
}

/// Gives each task a thread at once, so that no task waits for another. Threads
/// start on need, are reused, and end after some idle seconds. If the system
/// has no more, tasks wait in order, and one thread stays free to try again.
class WorkerPool {
public:
  using Task = llvm::unique_function<void()>;

  explicit WorkerPool(const char *ThreadName) : ThreadName(ThreadName) {}
  /// Waits for every task.
  ~WorkerPool();

  /// A watching task may last until other tasks have run.
  enum class Span : uint8_t { Passing, Watching };
  /// Fails, dropping the task, only if no thread starts and all are watching.
  Error post(Task Work, Span Lasts = Span::Passing);

  /// Calls \p Body on this thread and on up to \p Helpers others, and waits for
  /// the calls that began. Body must share out its work by itself, since any of
  /// the helpers may never come.
  void share(unsigned Helpers, llvm::function_ref<void()> Body);

private:
  void serve();
  // These need the lock.
  bool awaitTask();
  bool mayTakeTask();
  /// Leaves 1 / \p Share of a limited address space to the application.
  Error addThread(unsigned Share);

  const char *const ThreadName;
  Mutex<Rank::Workers> Lock;
  Condition TaskPosted;
  Condition ThreadEnded;
  std::deque<std::pair<Task, Span>> Tasks;
  /// Tasks.size(), for threads that spin without the lock.
  std::atomic<size_t> NumTasks = 0;
  size_t NumThreads = 0;
  size_t NumRunningTasks = 0;
  /// Queued or running.
  size_t NumWatchers = 0;
  size_t NumSleeping = 0;
  bool Stopping = false;
  /// Whether the last attempt to start a thread failed.
  bool IsShort = false;
  /// During a shortage, when a task last started and left a thread free.
  Clock::time_point LastProgress;
  /// Each ending thread joins the one that ended before it.
  std::optional<pthread_t> LastEnded;
};

} // namespace offload

#endif // OFFLOAD_SUPPORT_WORKERPOOL_H
