// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "amdgpu/SharedRing.h"

#include "support/WorkerPool.h"

namespace offload::amdgpu {

Expected<Ring *> SharedRing::open() {
  std::lock_guard Guard(Lock);
  if (!Shared) {
    if (Error Err = Ring::create(GPU, OLX_PRIORITY_NORMAL).moveInto(Shared))
      return Err;
    Readers.resize(Shared->Native->size);
  }
  if (!Thread)
    if (Error Err =
            startThread("offload-amdgpu", [this] { serve(); }).moveInto(Thread))
      return Err;
  return Shared.get();
}

bool SharedRing::tryStart(Entry &Next) {
  for (const SlotRef &Earlier : Next.After)
    if (Earlier && !Earlier->isDone())
      return false;
  // Here a kernel may still be running when the ring comes round to its place.
  SlotRef &Reader = Readers[Shared->writeIndex() % Readers.size()];
  if (Reader && !Reader->isDone())
    return false;
  Next.Waiting.Kernel.header &= ~Packet::BarrierBit;
  if (!Shared->tryPush(Next.Waiting))
    return false;
  Reader = Next.ReadsItsPacket ? Next.Work : nullptr;
  return true;
}

void SharedRing::add(const void *Queue, Entry Next) {
  std::lock_guard Guard(Lock);
  if (!Queues.contains(Queue) && tryStart(Next))
    return;
  if (Queues.empty())
    Added.notifyOne();
  Queues[Queue].push_back(std::move(Next));
}

bool SharedRing::startReady() {
  bool Progressed = false;
  for (auto Queue = Queues.begin(); Queue != Queues.end();) {
    std::deque<Entry> &Waiting = Queue->second;
    if (Waiting.front().Work->doom()) {
      Waiting.clear();
    } else if (tryStart(Waiting.front())) {
      Waiting.pop_front();
      Progressed = true;
    }
    Queue = Waiting.empty() ? Queues.erase(Queue) : std::next(Queue);
  }
  return Progressed;
}

void SharedRing::serve() {
  for (PollingPace Pace;; Pace.pause()) {
    std::lock_guard Guard(Lock);
    bool WasIdle = Queues.empty();
    Added.wait(Lock, [&] { return IsClosed || !Queues.empty(); });
    if (IsClosed)
      return;
    if (startReady() || WasIdle)
      Pace = {};
  }
}

void SharedRing::forget(const void *Queue) {
  std::lock_guard Guard(Lock);
  Queues.erase(Queue);
}

void SharedRing::close() {
  {
    std::lock_guard Guard(Lock);
    IsClosed = true;
    Added.notifyOne();
  }
  if (Thread)
    pthread_join(*std::exchange(Thread, std::nullopt), nullptr);
  if (Shared)
    Shared->close();
}

} // namespace offload::amdgpu
