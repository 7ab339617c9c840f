// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "timeline/BusySet.h"

namespace offload {
namespace {

/// Up to here, fencing a queue at each free costs less than listing it again.
constexpr size_t FewBusyQueues = 16;

bool isAtRest(const Timeline &Source) {
  return Source.Counts.isIdle() || Source.Counts.isSettled();
}

/// Calls \p MayGo, and unlists the timeline if it agrees, with no submission in
/// between. This goes against the order of locks, so it only tries.
bool tryUnlist(Timeline &Source, llvm::function_ref<bool()> MayGo) {
  std::unique_lock Guard(Source.Driver.Lock, std::try_to_lock);
  if (!Guard || !MayGo())
    return false;
  Source.IsListed = false;
  return true;
}

} // namespace

void BusySet::list(Timeline &Busy) {
  Busy.IsListed = true;
  {
    std::lock_guard Guard(Lock);
    Listed.emplace_back(&Busy);
    SetAside.erase(&Busy);
    count();
  }
  Failures.noteBusyQueue();
}

void BusySet::noteHeld(Timeline &Source, bool IsHolding) {
  std::lock_guard Guard(Lock);
  Holding.erase(Source.LastHeldNumber);
  if (IsHolding)
    Holding.emplace_hint(Holding.end(), Source.LastHeldNumber = ++NumHeld,
                         &Source);
}

std::vector<Point> BusySet::heldSince(uint64_t Count) {
  std::vector<Point> Ends;
  std::lock_guard Guard(Lock);
  for (auto [Number, Source] :
       llvm::make_range(Holding.upper_bound(Count), Holding.end()))
    Ends.push_back({Source, nullptr, Source->Counts.submitted()});
  return Ends;
}

void BusySet::unlistIdle(Dropped &Unlisted) {
  for (size_t Index = Listed.size(); Index-- > 0;) {
    Timeline &Source = *Listed[Index];
    if (!isAtRest(Source) ||
        !tryUnlist(Source, [&] { return isAtRest(Source); }))
      continue;
    Unlisted.push_back(std::move(Listed[Index]));
    Listed[Index].swap(Listed.back());
    Listed.pop_back();
  }
  count();
}

std::vector<Ref<Timeline>> BusySet::all() {
  Dropped Unlisted;
  std::lock_guard Guard(Lock);
  for (auto &[Key, Source] : llvm::make_early_inc_range(SetAside))
    if (isAtRest(*Source)) {
      Unlisted.push_back(std::move(Source));
      SetAside.erase(Key);
    }
  unlistIdle(Unlisted);
  std::vector<Ref<Timeline>> Busy = Listed;
  llvm::append_range(Busy, llvm::make_second_range(SetAside));
  return Busy;
}

void BusySet::fenceNewWork(FenceList &Fences, FenceList &Lasting) {
  Dropped Unlisted;
  std::lock_guard Guard(Lock);
  unlistIdle(Unlisted);
  if (LLVM_UNLIKELY(Listed.size() > FewBusyQueues))
    std::erase_if(Listed, [&](const Ref<Timeline> &Source) {
      return tryUnlist(*Source, [&] {
        // An exposed queue gets work without hearing of it.
        if (Source->Counts.isExposed())
          return false;
        SetAside.try_emplace(Source.get(), Source);
        Lasting.emplace_back(*Source);
        return true;
      });
    });
  for (const Ref<Timeline> &Source : Listed)
    if (!Source->Counts.isClearUpTo(Source->Counts.issued()))
      Fences.emplace_back(*Source);
}

void BusySet::forgetIfIdle(Timeline &Passed) {
  std::lock_guard Guard(Lock);
  if (isAtRest(Passed))
    SetAside.erase(&Passed);
  count();
}

void BusySet::clear() {
  decltype(Listed) Unlisted;
  decltype(SetAside) Forgotten;
  std::lock_guard Guard(Lock);
  Unlisted.swap(Listed);
  Forgotten.swap(SetAside);
  count();
}

} // namespace offload
