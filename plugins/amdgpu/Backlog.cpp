// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "amdgpu/Backlog.h"

#include "amdgpu/System.h"
#include "common/WorkerPool.h"

namespace offload::amdgpu {

Expected<Ring *> Backlog::open() {
  std::lock_guard Guard(Lock);
  if (!Shared) {
    if (Error Err = Ring::create(Home, Home.RingSize, OLX_PRIORITY_NORMAL)
                        .moveInto(Shared))
      return Err;
    Readers.resize(Shared->Native->size);
  }
  if (!Thread)
    if (Error Err =
            startThread("offload-amdgpu", [this] { serve(); }).moveInto(Thread))
      return Err;
  return Shared.get();
}

bool Backlog::tryStart(Entry &Next) {
  for (const SlotRef &Each : Next.After)
    if (Each && !Each->isDone())
      return false;
  // Here a kernel may still be running when the ring comes round to its place.
  SlotRef &Reader = Readers[Shared->writeIndex() % Readers.size()];
  if (Reader && !Reader->isDone())
    return false;
  Next.Waiting.Kernel.header &= ~Packet::BarrierBit;
  if (!Shared->tryPush(Next.Waiting))
    return false;
  Reader = Next.ReadsItsPacket ? Next.Own : nullptr;
  return true;
}

void Backlog::add(const void *Queue, Entry Next) {
  std::lock_guard Guard(Lock);
  if (!Queues.contains(Queue) && tryStart(Next))
    return;
  if (Queues.empty())
    Added.notify_one();
  Queues[Queue].push_back(std::move(Next));
}

bool Backlog::startReady() {
  bool Progressed = false;
  for (auto Each = Queues.begin(); Each != Queues.end();) {
    std::deque<Entry> &Waiting = Each->second;
    if (Waiting.front().Own->doom()) {
      Waiting.clear();
    } else if (tryStart(Waiting.front())) {
      Waiting.pop_front();
      Progressed = true;
    }
    Each = Waiting.empty() ? Queues.erase(Each) : std::next(Each);
  }
  return Progressed;
}

void Backlog::serve() {
  for (PollingPace Pace;; Pace.pause()) {
    std::unique_lock Guard(Lock);
    bool WasIdle = Queues.empty();
    Added.wait(Guard, [&] { return IsClosed || !Queues.empty(); });
    if (IsClosed)
      return;
    if (startReady() || WasIdle)
      Pace = {};
  }
}

void Backlog::forget(const void *Queue) {
  std::lock_guard Guard(Lock);
  Queues.erase(Queue);
}

void Backlog::close() {
  {
    std::lock_guard Guard(Lock);
    IsClosed = true;
    Added.notify_one();
  }
  if (Thread)
    pthread_join(*std::exchange(Thread, std::nullopt), nullptr);
  if (Shared)
    Shared->close();
}

} // namespace offload::amdgpu
