// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "support/BackgroundWork.h"

namespace offload {
namespace {

constexpr std::chrono::seconds ExitPatience(2);

thread_local bool InTask = false;

} // namespace

void BackgroundWork::enterTask() {
  InTask = true;
  ++NumInTasks;
}

void BackgroundWork::leaveTask() {
  InTask = false;
  --NumInTasks;
  if (Exiting)
    TaskLeft.notifyAll();
}

Error BackgroundWork::post(WorkerPool::Task Work, WorkerPool::Span Lasts) {
  return Workers->post(
      [this, Work = std::move(Work)]() mutable {
        enterTask();
        if (!Exiting)
          Work();
        leaveTask();
      },
      Lasts);
}

void BackgroundWork::callApplication(llvm::function_ref<void()> Code) {
  checkMayAwaitApplication();
  if (!InTask)
    return Code();
  leaveTask();
  Code();
  enterTask();
}

Error BackgroundWork::stoppedAtExit() {
  return makeError(OL_ERRC_UNINITIALIZED,
                   "the process is exiting, and the library has stopped");
}

void BackgroundWork::stopForExit() {
  Exiting = true;
  TaskLeft.waitFor(ExitPatience, [&] { return NumInTasks == 0; });
}

} // namespace offload
