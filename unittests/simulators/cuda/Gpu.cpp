// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Gpu.h"

#include "Driver.h"

#include <algorithm>

namespace fakecuda {
namespace {

/// The streams of one GPU that run at once.
constexpr size_t MaxWorkers = 8;

thread_local bool InCallback = false;

} // namespace

bool isInCallback() { return InCallback; }

Point Gpu::submit(Stream &Line, Work Item) {
  if (Line.Blocking)
    Item.After.push_back(DefaultStream->end());
  if (&Line == DefaultStream.get())
    for (const auto &Other : BusyStreams)
      if (Other->Blocking)
        Item.After.push_back(Other->end());
  if (Line.Pending.empty())
    BusyStreams.push_back(Line.shared_from_this());
  Line.Pending.push_back(std::move(Item));
  schedule();
  return Line.end();
}

bool Gpu::canStart(const Stream &Line) const {
  const Work &Next = Line.Pending.front();
  if (Line.Running || (Next.IsCallback && driver().CallbackRunning))
    return false;
  return Failure != CUDA_SUCCESS ||
         (!Paused && std::ranges::all_of(Next.After, &Point::isReached));
}

void Gpu::schedule() {
  const size_t Startable = std::ranges::count_if(
      BusyStreams, [&](const auto &Line) { return canStart(*Line); });
  while (!Stopping &&
         Workers.size() < std::min(BusyWorkers + Startable, MaxWorkers))
    Workers.emplace_back(&Gpu::serve, this);
  for (size_t Woken = 0; Woken < std::min(Startable, MaxWorkers); ++Woken)
    WorkArrived.notify_one();
}

void Gpu::runNext(Lock &Held, const std::shared_ptr<Stream> &Line) {
  const Work Item = std::move(Line->Pending.front());
  if (Item.Run && (Failure == CUDA_SUCCESS || Item.RunsAfterFailure)) {
    Line->Running = true;
    ++BusyWorkers;
    InCallback = Item.IsCallback;
    driver().CallbackRunning |= InCallback;
    Held.unlock();
    const CUresult Result = Item.Run();
    Held.lock();
    driver().CallbackRunning &= !InCallback;
    InCallback = false;
    --BusyWorkers;
    Line->Running = false;
    if (Failure == CUDA_SUCCESS)
      Failure = Result;
  }
  Line->Pending.pop_front();
  ++Line->Completed;
  // To the back, so that no stream starves the others.
  BusyStreams.remove(Line);
  if (!Line->Pending.empty())
    BusyStreams.push_back(Line);
}

void Gpu::serve() {
  Driver &State = driver();
  Lock Held(State.Mutex);
  while (!Stopping) {
    auto Next = std::ranges::find_if(
        BusyStreams, [&](const auto &Line) { return canStart(*Line); });
    if (Next == BusyStreams.end()) {
      WorkArrived.wait(Held);
      continue;
    }
    runNext(Held, std::shared_ptr(*Next));
    State.Progress.notify_all();
    for (Gpu &Each : State.Gpus)
      Each.schedule();
  }
}

void Gpu::drain(Lock &Held) {
  std::vector<Point> Ends;
  for (const auto &Line : BusyStreams)
    Ends.push_back(Line->end());
  driver().Progress.wait(
      Held, [&] { return std::ranges::all_of(Ends, &Point::isReached); });
}

void Gpu::stopWorkers(Lock &Held) {
  Stopping = true;
  WorkArrived.notify_all();
  std::vector<std::thread> Leaving = std::move(Workers);
  Held.unlock();
  std::ranges::for_each(Leaving, &std::thread::join);
  Held.lock();
  Stopping = false;
  schedule();
}

} // namespace fakecuda
