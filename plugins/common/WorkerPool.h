// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Threads for tasks that may block.

#ifndef OFFLOAD_PLUGINS_COMMON_WORKERPOOL_H
#define OFFLOAD_PLUGINS_COMMON_WORKERPOOL_H

#include "common/Error.h"
#include "common/Waiting.h"

#include "llvm/ADT/FunctionExtras.h"

#include <deque>
#include <pthread.h>
#include <vector>

namespace offload {

/// The stack of every thread that the library starts.
constexpr size_t ThreadStackSize = size_t(16) << 20;

/// Starts a joinable thread that takes none of the application's signals.
/// \p Name has 15 characters at most.
Expected<pthread_t> startThread(const char *Name,
                                llvm::unique_function<void()> Body);
/// Whether startThread made the calling thread.
bool isOwnThread();

/// Gives each task a thread at once, so that no task waits for another. Threads
/// start on need, are reused, and end after some idle seconds.
class WorkerPool {
public:
  using Task = llvm::unique_function<void()>;

  explicit WorkerPool(const char *ThreadName) : ThreadName(ThreadName) {}
  /// Waits for every task.
  ~WorkerPool();

  /// Fails, dropping the task, only if a thread was needed and did not start.
  Error post(Task Work);

  /// Calls \p Body on this thread and on up to \p Helpers others, and waits for
  /// the calls that began. Body must share out its work by itself, since any of
  /// the helpers may never come.
  void share(unsigned Helpers, llvm::function_ref<void()> Body);

private:
  void serve();
  bool awaitTask(std::unique_lock<std::mutex> &Guard);

  const char *const ThreadName;
  std::mutex Lock;
  std::condition_variable TaskPosted;
  std::condition_variable ThreadEnded;
  std::deque<Task> Tasks;
  /// Tasks.size(), for threads that spin without the lock.
  std::atomic<size_t> NumTasks = 0;
  size_t NumThreads = 0;
  size_t NumRunningTasks = 0;
  size_t NumSleeping = 0;
  bool Stopping = false;
  /// Each ending thread joins the one that ended before it.
  std::optional<pthread_t> LastEnded;
};

} // namespace offload

#endif // OFFLOAD_PLUGINS_COMMON_WORKERPOOL_H
