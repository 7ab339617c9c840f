// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The core's threads, and how they stop when the process exits.

#ifndef OFFLOAD_CORE_BACKGROUNDWORK_H
#define OFFLOAD_CORE_BACKGROUNDWORK_H

#include "common/WorkerPool.h"

namespace offload {

class BackgroundWork {
public:
  BackgroundWork() { Workers.emplace("offload-worker"); }

  /// As WorkerPool::post, but a task never starts once the process is exiting.
  Error post(WorkerPool::Task Work);
  /// As WorkerPool::share.
  void share(unsigned Helpers, llvm::function_ref<void()> Body) {
    Workers->share(Helpers, Body);
  }
  /// Calls the application's code, which exit must not wait for.
  void callApplication(llvm::function_ref<void()> Code);

  /// Tasks check this between calls to a driver.
  bool isExiting() const { return Exiting; }
  /// Gives running tasks a moment to leave their driver, which is about to go.
  void stopForExit();
  /// Waits for every task and thread.
  void join() { Workers.reset(); }

private:
  void enterTask();
  void leaveTask();

  std::atomic<bool> Exiting = false;
  std::atomic<unsigned> NumInTasks = 0;
  Signal TaskLeft;
  std::optional<WorkerPool> Workers;
};

} // namespace offload

#endif // OFFLOAD_CORE_BACKGROUNDWORK_H
