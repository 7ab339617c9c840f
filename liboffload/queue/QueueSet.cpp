// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "queue/QueueSet.h"

namespace offload {
namespace {

constexpr size_t MaxFreeNatives = 256;
/// How many of the oldest and of the newest destroyed queues a new one polls.
constexpr size_t RetiringPolledPerEnd = 4;

/// Settles the queue if it is done. Nobody may submit to it any more.
bool trySettle(Queue &Q) {
  const std::optional<bool> Done = llvm::expectedToStdOptional(Q.isDone());
  if (Done ? !*Done : !Q.settleFailure(false))
    return false;
  Q.settle();
  Event Unused;
  std::lock_guard Guard(Q.Driver.Lock);
  Q.Spare.close(Unused);
  return true;
}

} // namespace

QueueOwner::~QueueOwner() {
  if (!Q)
    return;
  if (Q->Driver.IsBorrowed)
    QueueSet::handBack(*Q);
  Set.Memory.stopKeepingFor(*Q);
  Set.close(*Q);
}

Expected<std::shared_ptr<GenericQueueTy>>
QueueSet::takeNative(Device &Dev, const QueueOptions &Options) {
  if (!Options.Borrowed && Options.Priority == OLX_PRIORITY_NORMAL) {
    std::lock_guard Guard(Lock);
    auto Newest = std::find_if(FreeNatives.rbegin(), FreeNatives.rend(),
                               [&](auto &Free) { return Free.first == &Dev; });
    if (Newest != FreeNatives.rend()) {
      std::shared_ptr<GenericQueueTy> Reused = std::move(Newest->second);
      FreeNatives.erase(std::next(Newest).base());
      return Reused;
    }
  }
  return Dev.failDeviceIfFatal(Dev.Native->createQueue(*Ctx.Native, Options));
}

Expected<QueueOwner> QueueSet::open(DeviceResources &Resources,
                                    const QueueOptions &Options) {
  Device &Dev = Resources.Dev;
  if (Error Err = Dev.Fault.check())
    return Err;
  retireSome();
  std::shared_ptr<GenericQueueTy> Native;
  if (Error Err = takeNative(Dev, Options).moveInto(Native))
    return withContext(std::move(Err), "making a queue on {0}", Dev.Label);

  Ref<Queue> Opened(
      new Queue(Ctx, Resources, Busy, Services, std::move(Native), Options));
  {
    std::lock_guard Guard(Lock);
    if (IsCleared)
      return makeError(OL_ERRC_INVALID_CONTEXT,
                       "the context has been destroyed");
    All.try_emplace(Opened.get(), Opened);
  }
  if (Options.Borrowed)
    Opened->expose();
  // The device may have failed before it could know of this queue.
  Opened->catchUpWithDevice();
  return QueueOwner(*this, std::move(Opened));
}

void QueueSet::close(Queue &Closed) {
  if (tryRetire(Closed))
    return;
  std::lock_guard Guard(Lock);
  if (!IsCleared)
    Retiring.emplace_back(&Closed);
}

bool QueueSet::tryRetire(Queue &Closed) {
  if (!trySettle(Closed))
    return false;
  {
    std::lock_guard Guard(Lock);
    All.erase(&Closed);
    if (!IsCleared && Closed.IsOrdinary && !Closed.Counts.Fault.get() &&
        FreeNatives.size() < MaxFreeNatives)
      FreeNatives.emplace_back(&Closed.Dev, Closed.Driver.Native);
  }
  // Only a free prunes the busy set otherwise, and none may ever come.
  if (Busy.size() > 2 * MaxFreeNatives && Prunings.isDue(Busy.size()))
    Busy.all();
  return true;
}

void QueueSet::retireSome() {
  llvm::SmallVector<Ref<Queue>, 2 * RetiringPolledPerEnd> Polled;
  {
    std::lock_guard Guard(Lock);
    for (; !Retiring.empty() && Polled.size() < RetiringPolledPerEnd;
         Retiring.pop_front())
      Polled.push_back(std::move(Retiring.front()));
    auto Newest =
        Retiring.end() - std::min(Retiring.size(), RetiringPolledPerEnd);
    Polled.append(Newest, Retiring.end());
    Retiring.erase(Newest, Retiring.end());
  }
  // Those that are not done go to the back, so that each gets its turn.
  for (const Ref<Queue> &Q : Polled)
    close(*Q);
}

std::vector<Ref<Queue>> QueueSet::all() {
  std::lock_guard Guard(Lock);
  auto Queues = llvm::make_second_range(All);
  return {Queues.begin(), Queues.end()};
}

void QueueSet::finish(Queue &Q) {
  llvm::consumeError(Q.sync());
  if (!Q.Counts.Fault.get())
    return;
  Q.Counts.Announced.waitUntil([&] { return !Q.Counts.isHolding(); });
  Q.settleFailure(true);
}

void QueueSet::handBack(Queue &Q) {
  finish(Q);
  Q.settle();
  Q.Driver.handBack();
}

bool QueueSet::finishAll() {
  bool FoundWork = false;
  for (const Ref<Queue> &Q : all()) {
    FoundWork |= !Q->Counts.hasCompleted(Q->Counts.submitted()) &&
                 !Q->Counts.isSettled();
    finish(*Q);
  }
  return FoundWork;
}

void QueueSet::clear() {
  // They outlive the lock, since letting go of a queue calls its driver.
  const std::vector<Ref<Queue>> Queues = all();
  for (const Ref<Queue> &Q : Queues)
    trySettle(*Q);
  decltype(FreeNatives) Natives;
  std::lock_guard Guard(Lock);
  IsCleared = true;
  All.clear();
  Retiring.clear();
  Natives.swap(FreeNatives);
}

} // namespace offload
