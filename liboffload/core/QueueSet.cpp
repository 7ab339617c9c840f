// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "core/QueueSet.h"

#include "core/Context.h"

namespace offload {
namespace {

constexpr size_t MaxSpareQueues = 256;
/// How many of the oldest and of the newest destroyed queues a new one polls.
constexpr size_t RetiringPolledPerEnd = 4;
/// Up to here, fencing a queue at each free costs less than listing it again.
constexpr size_t FewBusyQueues = 16;

} // namespace

Expected<std::shared_ptr<GenericQueueTy>>
QueueSet::takeNative(Device &Dev, const QueueOptions &Options) {
  if (Options.Borrowed)
    return Dev.Native->wrapQueue(*Owner.Native, *Options.Borrowed);
  if (Options.Priority != OLX_PRIORITY_NORMAL)
    return Dev.Native->createQueueWithPriority(*Owner.Native, Options.Priority);
  std::unique_lock Guard(Lock);
  auto Newest = std::find_if(Spare.rbegin(), Spare.rend(),
                             [&](auto &Each) { return Each.first == &Dev; });
  if (Newest == Spare.rend()) {
    Guard.unlock();
    return Dev.Native->createQueue(*Owner.Native);
  }
  std::shared_ptr<GenericQueueTy> Reused = std::move(Newest->second);
  Spare.erase(std::next(Newest).base());
  return Reused;
}

Expected<OpenQueue> QueueSet::open(DeviceResources &Resources,
                                   const QueueOptions &Options) {
  Device &Dev = Resources.Dev;
  if (Error Err = Dev.Fault.check())
    return Err;
  retireSome();

  std::shared_ptr<GenericQueueTy> Native;
  if (Error Err = Dev.escalate(takeNative(Dev, Options)).moveInto(Native))
    return withContext(std::move(Err), "making a queue on {0}", Dev.Label);
  std::unique_lock Guard(Lock);
  if (Cleared)
    return makeError(OL_ERRC_INVALID_CONTEXT, "the context has been destroyed");
  Ref<Queue> Opened(new Queue(Owner, Resources, std::move(Native), Options));
  All.try_emplace(Opened.get(), Opened);
  Guard.unlock();

  if (Options.Borrowed)
    Opened->expose();
  // The device may have failed before it could know of this queue.
  Opened->catchUpWithDevice();
  return OpenQueue(std::move(Opened));
}

void QueueSet::close(Queue &Closed) {
  if (tryRetire(Closed))
    return;
  std::lock_guard Guard(Lock);
  if (!Cleared)
    Retiring.emplace_back(&Closed);
}

bool QueueSet::tryRetire(Queue &Closed) {
  if (!Closed.tryRetire())
    return false;
  {
    std::lock_guard Guard(Lock);
    All.erase(&Closed);
    if (!Cleared && Closed.IsOrdinary && !Closed.Fault.get() &&
        Spare.size() < MaxSpareQueues)
      Spare.emplace_back(&Closed.Dev, Closed.Native);
  }
  // Only a free prunes the busy list otherwise, and none may ever come.
  if (NumBusy > 2 * MaxSpareQueues && ++NumRetired > NumBusy / 2) {
    NumRetired = 0;
    FenceList Unused;
    fenceBusyQueues(Unused);
  }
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
  for (const Ref<Queue> &Each : Polled)
    close(*Each);
}

void QueueSet::listAsBusy(Queue &Added) {
  {
    std::lock_guard Guard(BusyLock);
    Busy.emplace_back(&Added);
    SetAside.erase(&Added);
    countBusy();
  }
  Owner.Failures.noteBusyQueue();
}

/// Dropping the last reference calls the driver, so the caller keeps \p
/// Unlisted until it has unlocked.
void QueueSet::fenceListed(FenceList &Fences, Dropped &Unlisted) {
  for (size_t Index = Busy.size(); Index-- > 0;) {
    if (!Busy[Index]->tryUnlist()) {
      Fences.emplace_back(*Busy[Index]);
      continue;
    }
    Unlisted.push_back(std::move(Busy[Index]));
    Busy[Index].swap(Busy.back());
    Busy.pop_back();
  }
  countBusy();
}

void QueueSet::fenceBusyQueues(FenceList &Fences) {
  Dropped Unlisted;
  std::lock_guard Guard(BusyLock);
  for (auto &[Key, Each] : llvm::make_early_inc_range(SetAside)) {
    if (!Each->isIdle() && !Each->isSettled()) {
      Fences.emplace_back(*Each);
      continue;
    }
    Unlisted.push_back(std::move(Each));
    SetAside.erase(Key);
  }
  fenceListed(Fences, Unlisted);
}

void QueueSet::fenceNewWork(FenceList &Fences, FenceList &Lasting) {
  Dropped Unlisted;
  std::lock_guard Guard(BusyLock);
  if (LLVM_UNLIKELY(Busy.size() > FewBusyQueues))
    std::erase_if(Busy, [&](const Ref<Queue> &Each) {
      std::optional<Fence> Last = Each->trySetAside();
      if (!Last)
        return false;
      SetAside.try_emplace(Each.get(), Each);
      Lasting.push_back(std::move(*Last));
      return true;
    });
  fenceListed(Fences, Unlisted);
}

void QueueSet::forgetIfIdle(Queue &Passed) {
  std::lock_guard Guard(BusyLock);
  if (Passed.isIdle() || Passed.isSettled())
    SetAside.erase(&Passed);
  countBusy();
}

std::vector<Ref<Queue>> QueueSet::all() {
  std::lock_guard Guard(Lock);
  auto Queues = llvm::make_second_range(All);
  return {Queues.begin(), Queues.end()};
}

bool QueueSet::finishAll() {
  bool FoundWork = false;
  for (const Ref<Queue> &Each : all()) {
    FoundWork |= !Each->hasCompleted(Each->submitted()) && !Each->isSettled();
    Each->finish();
  }
  return FoundWork;
}

void QueueSet::clear() {
  for (const Ref<Queue> &Each : all())
    Each->tryRetire();
  std::scoped_lock Guard(Lock);
  Cleared = true;
  All.clear();
  Retiring.clear();
  Spare.clear();
  std::vector<Ref<Queue>> Unlisted;
  decltype(SetAside) Forgotten;
  std::lock_guard BusyGuard(BusyLock);
  Unlisted.swap(Busy);
  Forgotten.swap(SetAside);
  NumBusy = 0;
}

} // namespace offload
