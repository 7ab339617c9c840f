// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The core's threads, and how they stop when the process exits.

#ifndef OFFLOAD_SUPPORT_BACKGROUNDWORK_H
#define OFFLOAD_SUPPORT_BACKGROUNDWORK_H

#include "support/WorkerPool.h"

namespace offload {

/// Marks this thread as being in the application's code, called by the library.
class CallbackScope {
public:
  enum Kind : uint8_t { HostFunction, Other };

  explicit CallbackScope(Kind Entered) : Entered(Entered) { ++Depths[Entered]; }
  CallbackScope(const CallbackScope &) = delete;
  ~CallbackScope() { --Depths[Entered]; }

  static bool isIn(Kind Asked) { return Depths[Asked] != 0; }

private:
  static inline constinit thread_local unsigned Depths[2] = {};
  const Kind Entered;
};

class BackgroundWork {
public:
  BackgroundWork() { Workers.emplace("offload-worker"); }

  /// As WorkerPool::post, but a task never starts once the process is exiting.
  Error post(WorkerPool::Task Work,
             WorkerPool::Span Lasts = WorkerPool::Span::Passing);
  /// As WorkerPool::share.
  void share(unsigned Helpers, llvm::function_ref<void()> Body) {
    Workers->share(Helpers, Body);
  }
  /// Calls the application's code, which exit must not wait for.
  void callApplication(llvm::function_ref<void()> Code);

  /// Tasks check this between calls to a driver.
  bool isExiting() const { return Exiting; }
  Error checkNotExiting() const {
    return Exiting ? stoppedAtExit() : Error::success();
  }
  static Error stoppedAtExit();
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

#endif // OFFLOAD_SUPPORT_BACKGROUNDWORK_H
