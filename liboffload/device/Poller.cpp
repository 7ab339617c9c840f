// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "device/Poller.h"

namespace offload {

void Poller::add(Task Added) {
  std::unique_lock Guard(Lock);
  if (IsPolling) {
    HasArrived.notifyOne();
  } else if (Error Err = Background.post([this] { poll(); },
                                         WorkerPool::Span::Watching)) {
    Guard.unlock();
    return Added.Run(std::move(Err));
  }
  IsPolling = true;
  Arrivals.push_back(std::move(Added));
}

bool Poller::takeArrivals(std::vector<Task> &Waiting, PollingPace &Pace) {
  std::lock_guard Guard(Lock);
  if (Pace.isSleeping() && !Waiting.empty())
    HasArrived.waitFor(Lock, Pace.sleepTime(),
                       [&] { return !Arrivals.empty(); });
  if (!Arrivals.empty())
    Pace = {};
  llvm::move(Arrivals, std::back_inserter(Waiting));
  Arrivals.clear();
  return IsPolling = !Waiting.empty();
}

void Poller::poll() {
  std::vector<Task> Waiting;
  for (PollingPace Pace;
       !Background.isExiting() && takeArrivals(Waiting, Pace);) {
    std::vector<Task> Ready;
    llvm::erase_if(Waiting, [&](Task &Polled) {
      const Answer Now = Polled.Poll();
      if (Now == Answer::Ready)
        Ready.push_back(std::move(Polled));
      return Now != Answer::NotYet;
    });
    for (Task &Next : Ready) {
      // The last one runs here, which saves waking a thread.
      if (&Next == &Ready.back() && Waiting.empty() &&
          !takeArrivals(Waiting, Pace))
        return Next.Run(Error::success());
      auto Shared = std::make_shared<Task>(std::move(Next));
      if (Error Err =
              Background.post([Shared] { Shared->Run(Error::success()); }))
        Shared->Run(std::move(Err));
    }
    if (!Pace.isSleeping())
      Pace.pause();
  }
}

} // namespace offload
