// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "core/BackgroundWork.h"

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

Error BackgroundWork::post(WorkerPool::Task Work) {
  return Workers->post([this, Work = std::move(Work)]() mutable {
    enterTask();
    if (!Exiting)
      Work();
    leaveTask();
  });
}

void BackgroundWork::callApplication(llvm::function_ref<void()> Code) {
  if (!InTask)
    return Code();
  leaveTask();
  Code();
  enterTask();
}

void BackgroundWork::stopForExit() {
  Exiting = true;
  TaskLeft.waitFor(ExitPatience, [&] { return NumInTasks == 0; });
}

} // namespace offload
